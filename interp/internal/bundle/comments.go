package bundle

import "encoding/json"

var docs = map[string]map[string]string{}

// Doc returns a doc comment as plain text, or "" if there is none. The name is
// "" for the package, or of the form "Sin", "Builder.Len" or "Point.X".
func Doc(path, name string) string {
	if g := groupOf(path); g != nil && docs[path] == nil {
		var comments map[string]string
		data, err := g.read(path + ".docs")
		if err != nil || json.Unmarshal(data, &comments) != nil {
			return ""
		}
		docs[path] = comments
	}
	return docs[path][name]
}
