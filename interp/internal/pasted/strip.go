package pasted

import (
	"encoding/base64"
	"encoding/binary"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strconv"
)

// A sampleSet has one of each kind of expression in a literal whose meaning strip must
// be told: the types of inner literals, and the names true, false and nil.
type sampleSet map[string]ast.Expr

// samplesOf returns a literal's samples. They are not its own nodes, and are to be checked where it stands.
func samplesOf(literal *ast.CompositeLit) sampleSet {
	samples := sampleSet{}
	for n := range ast.Preorder(literal) {
		switch n := n.(type) {
		case *ast.CompositeLit:
			if text := typeText(n); text != "" && samples[text] == nil {
				samples[text] = &ast.CompositeLit{Type: n.Type, Lbrace: n.Lbrace, Rbrace: n.Rbrace}
			}
		case *ast.Ident:
			if (n.Name == "true" || n.Name == "false" || n.Name == "nil") && samples[n.Name] == nil {
				samples[n.Name] = &ast.Ident{NamePos: n.NamePos, Name: n.Name}
			}
		}
	}
	return samples
}

func typeText(literal *ast.CompositeLit) string {
	if literal.Type == nil {
		return ""
	}
	return types.ExprString(literal.Type) + "{}"
}

// strip takes the plain data out of a literal, and returns it as text for Fill.
// If the result is "", the literal is as it was.
func strip(literal *ast.CompositeLit, e *encoder) string {
	t := e.info.TypeOf(e.samples[typeText(literal)])
	if t == nil {
		return ""
	}
	if table, isMap := t.Underlying().(*types.Map); isMap {
		e.stripMap(literal, table)
	} else if isSequence(literal, t) {
		e.stripSequence(literal, t)
	}
	return base64.RawStdEncoding.EncodeToString(e.data)
}

type encoder struct {
	samples sampleSet
	info    *types.Info // what the samples mean
	pkgPath string      // of the code
	data    []byte
}

func (e *encoder) count(n int) { e.data = binary.AppendUvarint(e.data, uint64(n)) }

func hasKey(element ast.Expr) bool {
	_, ok := element.(*ast.KeyValueExpr)
	return ok
}

// isSequence reports whether a literal is of a slice or an array, with no indices.
func isSequence(literal *ast.CompositeLit, t types.Type) bool {
	switch t.Underlying().(type) {
	case *types.Slice, *types.Array:
		return !slices.ContainsFunc(literal.Elts, hasKey)
	}
	return false
}

func elementOf(t types.Type) types.Type {
	return t.Underlying().(interface{ Elem() types.Type }).Elem()
}

// stripSequence leaves the elements that are not plain, under their indices. The last one stays for the length.
func (e *encoder) stripSequence(literal *ast.CompositeLit, t types.Type) {
	elementType := elementOf(t)
	var kept []ast.Expr
	touched := 0
	for i, element := range literal.Elts {
		start := len(e.data)
		e.count(whole)
		e.count(i - touched)
		if e.value(element, elementType) {
			touched = i
			if i < len(literal.Elts)-1 {
				continue
			}
			element = emptied(element)
		} else if row, ok := element.(*ast.CompositeLit); ok && row.Type == nil && isSequence(row, elementType) {
			e.data = e.data[:start]
			e.count(partly)
			e.count(i - touched)
			e.stripSequence(row, elementType)
			touched = i
		} else {
			e.data = e.data[:start]
		}
		index := &ast.BasicLit{ValuePos: element.Pos(), Kind: token.INT, Value: strconv.Itoa(i)}
		kept = append(kept, &ast.KeyValueExpr{Key: index, Colon: element.Pos(), Value: element})
	}
	e.count(end)
	literal.Elts = kept
}

// emptied returns a small expression with the type of a plain one.
func emptied(plain ast.Expr) ast.Expr {
	switch x := ast.Unparen(plain).(type) {
	case *ast.CompositeLit:
		x.Elts = nil
	case *ast.UnaryExpr:
		emptied(x.X)
	}
	return plain
}

// stripMap needs every key to be plain, or it could not tell which entries are for the same one.
func (e *encoder) stripMap(literal *ast.CompositeLit, t *types.Map) {
	var kept []ast.Expr
	keys := map[string]ast.Expr{}
	for _, element := range literal.Elts {
		start := len(e.data)
		key, ok := e.key(element, t)
		if !ok {
			e.data = nil
			return
		}
		if first := keys[key]; first != nil {
			// Two equal constants are an error, which is all that Go needs to see.
			literal.Elts = []ast.Expr{first, element}
			e.data = nil
			return
		}
		keys[key] = element
		if !e.value(element.(*ast.KeyValueExpr).Value, t.Elem()) {
			e.data = e.data[:start]
			kept = append(kept, element)
		}
	}
	literal.Elts = kept
}

// key encodes the key of an entry, if that is a plain constant, and returns its encoding.
func (e *encoder) key(element ast.Expr, t *types.Map) (string, bool) {
	start := len(e.data)
	entry, ok := element.(*ast.KeyValueExpr)
	basic, isBasic := t.Key().Underlying().(*types.Basic)
	if !ok || !isBasic || !e.scalar(entry.Key, basic) {
		return "", false
	}
	return string(e.data[start:]), true
}

// value encodes x as a t, and reports whether it is plain. If not, it has left some data behind.
func (e *encoder) value(x ast.Expr, t types.Type) bool {
	if basic, ok := t.Underlying().(*types.Basic); ok {
		return e.scalar(x, basic)
	}
	pointer, isPointer := t.Underlying().(*types.Pointer)
	switch x := x.(type) {
	case *ast.Ident:
		e.count(0)
		return x.Name == "nil" && e.isPredeclared(x) && takesNil(t)
	case *ast.UnaryExpr:
		literal, ok := x.X.(*ast.CompositeLit)
		e.count(1)
		return ok && isPointer && x.Op == token.AND && e.composite(literal, pointer.Elem())
	case *ast.CompositeLit:
		if isPointer && x.Type == nil {
			e.count(1)
			return e.composite(x, pointer.Elem())
		}
		return e.composite(x, t)
	}
	return false
}

func takesNil(t types.Type) bool {
	switch t.Underlying().(type) {
	case *types.Pointer, *types.Slice, *types.Map:
		return true
	}
	return false
}

func (e *encoder) isPredeclared(id *ast.Ident) bool {
	sample, ok := e.samples[id.Name].(*ast.Ident)
	return ok && e.info.Uses[sample] == types.Universe.Lookup(id.Name)
}

func (e *encoder) composite(literal *ast.CompositeLit, t types.Type) bool {
	if literal.Type != nil {
		written := e.info.TypeOf(e.samples[typeText(literal)])
		if written == nil || !types.Identical(written, t) {
			return false
		}
	}
	switch u := t.Underlying().(type) {
	case *types.Slice:
		e.count(len(literal.Elts) + 1)
		return e.values(literal.Elts, u.Elem())
	case *types.Array:
		e.count(len(literal.Elts))
		return int64(len(literal.Elts)) <= u.Len() && e.values(literal.Elts, u.Elem())
	case *types.Map:
		e.count(len(literal.Elts) + 1)
		return e.entries(literal.Elts, u)
	case *types.Struct:
		e.count(len(literal.Elts))
		return e.fields(literal.Elts, u)
	}
	return false
}

func (e *encoder) values(list []ast.Expr, t types.Type) bool {
	return !slices.ContainsFunc(list, func(x ast.Expr) bool { return !e.value(x, t) })
}

func (e *encoder) entries(list []ast.Expr, t *types.Map) bool {
	seen := map[string]bool{}
	for _, element := range list {
		key, ok := e.key(element, t)
		if !ok || seen[key] || !e.value(element.(*ast.KeyValueExpr).Value, t.Elem()) {
			return false
		}
		seen[key] = true
	}
	return true
}

func (e *encoder) fields(list []ast.Expr, t *types.Struct) bool {
	keyed := len(list) == 0 || hasKey(list[0])
	if !keyed && len(list) != t.NumFields() {
		return false
	}
	var given []int
	for i, x := range list {
		if keyed {
			i, x = fieldOf(x, t)
		}
		if i < 0 || slices.Contains(given, i) || !e.isSettable(t.Field(i)) {
			return false
		}
		// Only the elements of a slice, an array or a map may leave out their type.
		if inner, ok := x.(*ast.CompositeLit); ok && inner.Type == nil {
			return false
		}
		given = append(given, i)
		e.count(i)
		if !e.value(x, t.Field(i).Type()) {
			return false
		}
	}
	return true
}

func (e *encoder) isSettable(field *types.Var) bool {
	return field.Name() != "_" && (field.Exported() || field.Pkg().Path() == e.pkgPath)
}

// fieldOf returns the index and value of an element such as X: 1. The index is -1 if it names no field.
func fieldOf(element ast.Expr, t *types.Struct) (int, ast.Expr) {
	pair, ok := element.(*ast.KeyValueExpr)
	if !ok {
		return -1, nil
	}
	name, ok := pair.Key.(*ast.Ident)
	for i := range t.NumFields() {
		if ok && t.Field(i).Name() == name.Name {
			return i, pair.Value
		}
	}
	return -1, nil
}
