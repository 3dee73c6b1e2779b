package check

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
)

// declarations checks and defines the cell's constants, types and functions,
// and finds the types of its leading variables.
func (c *cellChecker) declarations() {
	c.takeLeadingVariables()
	c.declared = declaredNames(append(slices.Clone(c.syntax.Decls), c.leadingDecl()))
	decls := c.withoutRepeats(c.syntax.Decls)
	if len(decls) == 0 && len(c.leading) == 0 {
		return
	}
	if c.prepareMethods(decls); len(c.errors) > 0 {
		return
	}
	u := c.checkUnit(append(decls, c.leadingDecl()), false)
	if c.accept(u); len(c.errors) > 0 && !c.probing {
		return
	}
	specs := map[*Definition]ast.Node{}
	for _, decl := range decls {
		if group, ok := decl.(*ast.GenDecl); ok {
			for _, spec := range group.Specs {
				for _, id := range specNames(spec) {
					d := c.define(u, id, docOf(group, spec))
					specs[d] = spelled(group, spec)
					d.spelling = c.spelling(specs[d])
				}
			}
		}
	}
	for _, decl := range decls {
		if f, ok := decl.(*ast.FuncDecl); ok {
			c.defineFunction(u, f)
		}
	}
	for _, spec := range c.leading {
		step := Step{Zeroed: len(spec.Values) == 0}
		for _, id := range spec.Names {
			if obj := u.Info.Defs[id]; id.Name != "_" && obj != nil {
				d := &Definition{Name: id.Name, Object: obj, Doc: spec.Doc.Text()}
				c.variables[id.Name], u.origins[obj], step.Variables = d, d, append(step.Variables, d)
			}
		}
		c.Steps = append(c.Steps, step)
	}
	uses := map[ast.Node]map[string]*Definition{} // the constants of a group share theirs
	for d, spec := range specs {
		if uses[spec] == nil {
			uses[spec] = u.Uses(spec)
		}
		d.Uses = uses[spec]
	}
	for _, decl := range decls {
		if group, ok := decl.(*ast.GenDecl); ok && group.Tok == token.CONST {
			c.noteDerivations(u, group)
		}
	}
	c.refuseEarlyLengths(u)
}

// takeLeadingVariables moves the var declarations at the start of the statements
// to the package level, where Go lets them stand in any order.
func (c *cellChecker) takeLeadingVariables() {
	body := c.syntax.Main.Body
	body.List = oneSpecEach(body.List)
	for len(body.List) > 0 {
		spec := varSpec(body.List[0])
		if spec == nil || c.usesEarlierSelf(spec) {
			return
		}
		c.leading, body.List = append(c.leading, spec), body.List[1:]
	}
}

// usesEarlierSelf is true of var x = x + 1.
func (c *cellChecker) usesEarlierSelf(spec *ast.ValueSpec) bool {
	return slices.ContainsFunc(spec.Names, func(id *ast.Ident) bool {
		return c.ns.Lookup(id.Name) != nil && slices.ContainsFunc(spec.Values, func(value ast.Expr) bool {
			_, isFunc := value.(*ast.FuncLit)
			_, mentioned := mentions(value)[id.Name]
			return mentioned && !isFunc
		})
	})
}

func (c *cellChecker) leadingDecl() ast.Decl {
	decl := &ast.GenDecl{Tok: token.VAR, Rparen: c.syntax.Main.Pos()} // an empty group needs an end
	for _, spec := range c.leading {
		decl.Specs = append(decl.Specs, spec)
	}
	return decl
}

// spelled returns the syntax that decides what a spec means. With iota, that is its whole group.
func spelled(group *ast.GenDecl, spec ast.Spec) ast.Node {
	if group.Tok == token.CONST {
		return group
	}
	return spec
}

// spelling remembers its answers, since each constant of a group asks for the group's.
func (c *cellChecker) spelling(n ast.Node) string {
	if c.spellings[n] == "" {
		c.spellings[n] = c.ns.Sources.Spelling(n)
	}
	return c.spellings[n]
}

func docOf(group *ast.GenDecl, spec ast.Spec) string {
	switch spec := spec.(type) {
	case *ast.TypeSpec:
		if spec.Doc != nil {
			return spec.Doc.Text()
		}
	case *ast.ValueSpec:
		if spec.Doc != nil || spec.Comment != nil {
			return spec.Doc.Text() + spec.Comment.Text()
		}
	}
	return group.Doc.Text()
}

// withoutRepeats drops the types and constants that would mean just what they
// mean now. So a cell can be run again, and its types keep their values and methods.
func (c *cellChecker) withoutRepeats(decls []ast.Decl) (kept []ast.Decl) {
	repeats := c.repeatedNames(decls)
	isRepeat := func(spec ast.Spec) bool {
		return !slices.ContainsFunc(specNames(spec), func(id *ast.Ident) bool { return id.Name != "_" && !repeats[id.Name] })
	}
	for _, decl := range decls {
		group, ok := decl.(*ast.GenDecl)
		if !ok {
			kept = append(kept, decl)
			continue
		}
		rest := *group
		if len(declaredNames([]ast.Decl{decl})) > 0 {
			rest.Specs = slices.DeleteFunc(slices.Clone(group.Specs), isRepeat)
		}
		switch {
		case len(rest.Specs) > 0 && group.Tok == token.CONST:
			kept = append(kept, group)
		case len(rest.Specs) > 0:
			kept = append(kept, &rest)
		}
	}
	return kept
}

func (c *cellChecker) repeatedNames(decls []ast.Decl) map[string]bool {
	repeats, counts := map[string]bool{}, map[string]int{}
	for _, decl := range decls {
		for name := range declaredNames([]ast.Decl{decl}) {
			counts[name]++
		}
		if group, ok := decl.(*ast.GenDecl); ok {
			for _, spec := range group.Specs {
				for _, id := range specNames(spec) {
					if old := c.ns.Lookup(id.Name); old != nil && old.spelling == c.spelling(spelled(group, spec)) {
						repeats[id.Name] = true
						old.Doc = docOf(group, spec)
					}
				}
			}
		}
	}
	for before := -1; before != len(repeats); {
		before = len(repeats)
		maps.DeleteFunc(repeats, func(name string, _ bool) bool {
			for used, was := range c.ns.Lookup(name).Uses {
				if c.declared[used] != nil && !repeats[used] || !sameMeaning(used, was, c.ns.Lookup(used)) {
					return true
				}
			}
			return counts[name] > 1
		})
	}
	return repeats
}

// prepareMethods has each receiver name its base type itself, and hides the
// earlier methods that the cell replaces.
func (c *cellChecker) prepareMethods(decls []ast.Decl) {
	own := map[string]*ast.TypeSpec{}
	for _, decl := range decls {
		for n := range ast.Preorder(decl) {
			if _, isFunc := n.(*ast.FuncDecl); isFunc {
				break
			} else if spec, ok := n.(*ast.TypeSpec); ok {
				own[spec.Name.Name] = spec
			}
		}
	}
	for _, decl := range decls {
		name := receiverName(decl)
		if name == nil {
			continue
		}
		for range len(own) { // which ends a cycle of aliases
			spec := own[name.Name]
			if spec == nil || !spec.Assign.IsValid() {
				break
			}
			target, ok := spec.Type.(*ast.Ident)
			if !ok {
				break
			}
			name.Name = target.Name
		}
		if d := c.ns.Lookup(name.Name); d != nil && own[name.Name] == nil {
			c.extend(d, name, decl.(*ast.FuncDecl).Name.Name)
		}
	}
}

func (c *cellChecker) extend(d *Definition, receiver *ast.Ident, method string) {
	if _, isType := d.Object.(*types.TypeName); !isType {
		return
	}
	named, _ := types.Unalias(d.Object.Type()).(*types.Named)
	if named == nil || c.ns.TypeOf(named) == nil || c.ns.TypeOf(named) != c.ns.Lookup(c.ns.TypeOf(named).Name) {
		c.fail(receiver, "cannot define new methods on non-local type "+receiver.Name, "")
		return
	}
	d = c.ns.TypeOf(named)
	receiver.Name = d.Name
	if old := d.Methods[method]; old != nil {
		set(c.ns, d.Methods, method, nil)
		delete(d.Methods, method)
		c.replacedMethods[methodName{d, method}] = old
	}
}

func (c *cellChecker) define(u *Unit, id *ast.Ident, doc string) *Definition {
	d := &Definition{Name: id.Name, Object: u.Info.Defs[id], Doc: doc}
	if id.Name == "_" || d.Object == nil || u.Package.Scope().Lookup(id.Name) != d.Object {
		return d
	}
	if named, ok := d.Object.Type().(*types.Named); ok && named.Obj() == d.Object {
		d.Methods = map[string]*Definition{}
		if old := c.ns.Lookup(d.Name); old != nil && old.Methods != nil {
			d.replaced, old.replaced = old, nil
		}
		set(c.ns, c.ns.types, id.Pos(), d)
	}
	u.origins[d.Object] = d
	c.setName(d)
	return d
}

// maxMethods bounds the methods of one type, since each is compiled against a copy of them all.
const maxMethods = 500

func (c *cellChecker) defineFunction(u *Unit, decl *ast.FuncDecl) {
	if decl.Recv == nil && decl.Name.Name == "init" {
		c.inits = append(c.inits, decl)
		return
	}
	name := receiverName(decl)
	if name == nil {
		d := c.define(u, decl.Name, decl.Doc.Text())
		d.decl, c.functions = decl, append(c.functions, d)
		return
	}
	d := &Definition{Name: decl.Name.Name, Object: u.Info.Defs[decl.Name], Doc: decl.Doc.Text(), decl: decl, Receiver: c.ns.Lookup(name.Name)}
	if d.Receiver == nil || d.Receiver.Methods == nil || d.Object == nil || d.Object.Type().(*types.Signature).Recv() == nil {
		c.fail(name, "invalid receiver type "+name.Name, "")
		return
	}
	if c.functions = append(c.functions, d); d.Name == "_" {
		return
	}
	set(c.ns, d.Receiver.Methods, d.Name, d)
	if len(d.Receiver.Methods) == maxMethods+1 {
		c.fail(decl.Name, fmt.Sprintf("%s has more than %d methods, which is the limit in cells", name.Name, maxMethods),
			"Put the type in a package, and import that.")
	}
	isNewType := d.Receiver.Object.Pkg() == u.Package
	old := c.replacedMethods[methodName{d.Receiver, d.Name}]
	sameType := old != nil && c.ns.ObjectKey(old) == c.ns.ObjectKey(d)
	if !isNewType && !sameType && !slices.Contains(c.Remethoded, d.Receiver) {
		c.Remethoded = append(c.Remethoded, d.Receiver)
	}
}
