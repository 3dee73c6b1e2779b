package notebook

import (
	"encoding/json"
	"strings"

	"github.com/nabla-go/nabla/internal/jupyter/frontend"
)

// An output is one entry under a cell.
type output struct {
	kind   string
	fields map[string]any
	// stream and text belong to an output of the kind "stream".
	stream string
	text   strings.Builder
}

func (o *output) encode() map[string]any {
	if o.kind == "stream" {
		o.fields = map[string]any{"name": o.stream, "text": lines(o.text.String())}
	}
	o.fields["output_type"] = o.kind
	return o.fields
}

// bundleFields encodes b now, since the cell may go on to change what it refers to.
func bundleFields(b frontend.Bundle) (map[string]any, error) {
	data := map[string]any{}
	for mime, value := range b.Data {
		data[mime] = value
		if text, isText := value.(string); isText && !strings.HasSuffix(mime, "json") {
			data[mime] = lines(text)
		}
	}
	encodedData, err := marshal(data)
	if err != nil {
		return nil, err
	}
	metadata := json.RawMessage("{}")
	if b.Metadata != nil {
		metadata, err = marshal(b.Metadata)
	}
	return map[string]any{"data": encodedData, "metadata": metadata}, err
}
