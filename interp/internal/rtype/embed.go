package rtype

import (
	"cmp"
	"embed"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"
)

// EmbedFS returns the file system that the compiler would make of some files, given by their names.
func EmbedFS(files map[string]string) (tree embed.FS) {
	entries := maps.Clone(files)
	for name := range files {
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			entries[dir+"/"] = ""
		}
	}
	// Package embed searches a list that is sorted by folder, and then by name.
	names := slices.SortedFunc(maps.Keys(entries), func(a, b string) int {
		a, b = strings.TrimSuffix(a, "/"), strings.TrimSuffix(b, "/")
		return cmp.Or(cmp.Compare(path.Dir(a), path.Dir(b)), cmp.Compare(path.Base(a), path.Base(b)))
	})
	settable := func(v reflect.Value, name string) reflect.Value {
		field := v.FieldByName(name)
		return At(field.Type(), field.Addr().UnsafePointer())
	}
	pointer := settable(reflect.ValueOf(&tree).Elem(), "files")
	pointer.Set(reflect.New(pointer.Type().Elem()))
	list := reflect.MakeSlice(pointer.Type().Elem(), len(names), len(names))
	for i, name := range names {
		settable(list.Index(i), "name").SetString(name)
		settable(list.Index(i), "data").SetString(entries[name])
	}
	pointer.Elem().Set(list)
	return tree
}
