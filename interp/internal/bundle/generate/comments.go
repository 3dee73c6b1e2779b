package main

import (
	"cmp"
	"go/ast"
	"go/doc"
	"go/format"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

// A manual collects a package's doc comments as plain text, by name.
type manual struct {
	files    *token.FileSet
	pkg      *doc.Package
	comments map[string]string
}

func docComments(pkg *packages.Package) (map[string]string, error) {
	names := pkg.GoFiles
	if strings.HasPrefix(pkg.PkgPath, module) {
		examples, err := filepath.Glob(filepath.Join(pkg.Dir, "example*_test.go"))
		if err != nil {
			return nil, err
		}
		names = slices.Concat(names, examples)
	}
	m := manual{files: token.NewFileSet(), comments: map[string]string{}}
	files := make([]*ast.File, len(names))
	var err error
	for i, name := range names {
		if files[i], err = parser.ParseFile(m.files, name, nil, parser.ParseComments); err != nil {
			return nil, err
		}
	}
	if m.pkg, err = doc.NewFromFiles(m.files, files, pkg.PkgPath, doc.AllDecls|doc.AllMethods); err != nil {
		return nil, err
	}
	m.add("", m.pkg.Doc, m.pkg.Examples)
	m.addValues(m.pkg.Consts, m.pkg.Vars)
	m.addFuncs("", m.pkg.Funcs)
	for _, t := range m.pkg.Types {
		m.addType(t)
	}
	return m.comments, nil
}

func (m manual) add(name, comment string, examples []*doc.Example) {
	last := name[strings.LastIndex(name, ".")+1:]
	if comment == "" || name != "" && !token.IsExported(last) {
		return
	}
	var text strings.Builder
	text.Write(m.pkg.Text(comment))
	for _, example := range examples {
		var code strings.Builder
		if format.Node(&code, m.files, example.Code) != nil {
			continue
		}
		text.WriteString("\nExample:\n\n" + strings.Trim(code.String(), "{}\n") + "\n")
		for line := range strings.Lines(example.Output) {
			text.WriteString("\t// " + line)
		}
	}
	m.comments[name] = strings.TrimSpace(text.String())
}

func (m manual) addFuncs(prefix string, funcs []*doc.Func) {
	for _, f := range funcs {
		m.add(prefix+f.Name, f.Doc, f.Examples)
	}
}

// addValues falls back on the comment of a name's whole declaration.
func (m manual) addValues(consts, vars []*doc.Value) {
	for _, value := range slices.Concat(consts, vars) {
		for _, spec := range value.Decl.Specs {
			spec := spec.(*ast.ValueSpec)
			comment := strings.TrimSpace(cmp.Or(spec.Doc.Text(), value.Doc) + "\n" + spec.Comment.Text())
			for _, name := range spec.Names {
				m.add(name.Name, comment, nil)
			}
		}
	}
}

func (m manual) addType(t *doc.Type) {
	m.add(t.Name, t.Doc, t.Examples)
	m.addValues(t.Consts, t.Vars)
	m.addFuncs("", t.Funcs)
	m.addFuncs(t.Name+".", t.Methods)
	var members []*ast.Field
	switch definition := t.Decl.Specs[0].(*ast.TypeSpec).Type.(type) {
	case *ast.StructType:
		members = definition.Fields.List
	case *ast.InterfaceType:
		members = definition.Methods.List
	}
	for _, member := range members {
		for _, name := range member.Names {
			m.add(t.Name+"."+name.Name, member.Doc.Text()+member.Comment.Text(), nil)
		}
	}
}
