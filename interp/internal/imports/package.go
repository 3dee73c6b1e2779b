// Package imports reads and checks the Go packages that a notebook imports from source.
// It is not safe for concurrent use.
package imports

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ast/astutil"

	"github.com/nabla-go/nabla/interp/internal/source"
)

// A Package is one version of a package's source, checked.
type Package struct {
	Types  *types.Package
	Files  []*ast.File
	Info   *types.Info
	Embeds []Embed
	Dir    string
	// IsUnderstudy marks the source of a package that is also compiled.
	IsUnderstudy bool
	// Ready is set once its initialisation has run.
	Ready bool
	// Linked is the linker's state for this version, which lives as long as the version does.
	Linked any
	// Shapes caches a digest of each named type's structure.
	Shapes map[*types.Named]string

	imports []*Package // those that are not bundled
	digest  string     // of all that was read
}

// Path returns the import path.
func (p *Package) Path() string { return p.Types.Path() }

// An old version must live for just as long as some value has one of its types.
// So each is kept by its own types.Package, as the type of a hidden constant.
const holderName = source.Mark + "source"

type holder struct{ *Package }

func (h holder) Underlying() types.Type { return types.Typ[types.Bool] }
func (h holder) String() string         { return h.Path() }

func newPackage(checked *types.Package, files []*ast.File, info *types.Info) *Package {
	p := &Package{Types: checked, Files: files, Info: info, Shapes: map[*types.Named]string{}}
	checked.Scope().Insert(types.NewConst(token.NoPos, checked, holderName, holder{p}, constant.MakeBool(true)))
	return p
}

// Of returns the package that was checked as pkg, or nil if pkg is bundled, a cell's or nil.
func Of(pkg *types.Package) *Package {
	if pkg == nil {
		return nil
	}
	if hidden := pkg.Scope().Lookup(holderName); hidden != nil {
		return hidden.Type().(holder).Package
	}
	return nil
}

// Doc returns the doc comment of an object of the package, or of the package itself if obj is nil.
func (p *Package) Doc(obj types.Object) string {
	for _, file := range p.Files {
		if obj == nil && file.Doc != nil {
			return file.Doc.Text()
		}
		if obj != nil && file.FileStart <= obj.Pos() && obj.Pos() < file.FileEnd {
			around, _ := astutil.PathEnclosingInterval(file, obj.Pos(), obj.Pos())
			return nearestDoc(around)
		}
	}
	return ""
}

func nearestDoc(around []ast.Node) string {
	for _, n := range around {
		text := ""
		switch n := n.(type) {
		case *ast.Field:
			return n.Doc.Text() + n.Comment.Text()
		case *ast.FuncDecl:
			return n.Doc.Text()
		case *ast.GenDecl:
			return n.Doc.Text()
		case *ast.ValueSpec:
			text = n.Doc.Text() + n.Comment.Text()
		case *ast.TypeSpec:
			text = n.Doc.Text()
		}
		if text != "" {
			return text
		}
	}
	return ""
}
