package main

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/packages"
)

// An understudy is the source of a package of gonum as it runs when a traced value reaches it. It is
// gonum's own code without assembly, in one file, changed in two ways so that its derivatives are right:
//
//   - A declaration in _rules/NAME.go takes the place of gonum's, which it can call as originalName.
//   - Each == of floats says what it means for a traced value: see comparisons.go.
//
// What the understudy's roots do not lead to is left out. A function with no understudy refuses traced values.

const gonum = "gonum.org/v1/gonum/"

var understudied = strings.Fields(`
	blas/blas64 blas/gonum cmplxs cmplxs/cscalar
	dsp/fourier dsp/fourier/internal/fftpack dsp/transform dsp/window floats floats/scalar
	integrate integrate/quad internal/asm/c128 internal/asm/f64 interp lapack/gonum lapack/lapack64
	mat mathext mathext/internal/cephes mathext/internal/gonum num/quat optimize/functions
	spatial/barneshut spatial/kdtree spatial/r2 spatial/r3 spatial/transform spatial/vptree
	stat stat/combin stat/distmat stat/distmv stat/distuv stat/mds stat/spatial`)

// onlyRoots limits the exported functions of some packages. LAPACK's iterations stop when
// values have converged, as they have at once for a diagonal matrix, but derivatives have not.
var onlyRoots = map[string]*regexp.Regexp{
	"blas/gonum":              regexp.MustCompile(`^(D[^s]|Ds[^d]|Idamax)`),
	"mathext/internal/cephes": regexp.MustCompile(`^Zeta$`),
	"lapack/gonum": regexp.MustCompile(`^D(getr[fsi]|potr[fsi]|pbtr[fs]|pstrf|ge(qr|lq)f|or[gm](qr|lq)|trtr[is]|tbtrs|` +
		`gtsv|lagtm|lan(ge|gb|gt|sb|sy|tr|tb)|lapm[rt])$`),
}

func writeUnderstudies(z *zip.Writer) error {
	var paths []string
	for _, name := range understudied {
		paths = append(paths, gonum+name)
	}
	pkgs, err := packages.Load(&packages.Config{
		Mode:       packages.NeedName | packages.NeedSyntax | packages.NeedTypes | packages.NeedTypesInfo,
		Env:        platform(),
		BuildFlags: []string{"-tags=noasm"},
	}, paths...)
	if err != nil {
		return err
	}
	if packages.PrintErrors(pkgs) > 0 {
		return errors.New("its packages do not compile")
	}
	slices.SortFunc(pkgs, byPath)
	for _, pkg := range pkgs {
		text, err := understudyOf(pkg)
		if err != nil {
			return fmt.Errorf("the understudy of %s: %w", pkg.PkgPath, err)
		}
		if err := add(z, pkg.PkgPath+".go", text); err != nil {
			return err
		}
	}
	digest, err := rulesDigest()
	if err != nil {
		return err
	}
	return add(z, digestName, digest)
}

// An understudy is being put together.
type understudy struct {
	*packages.Package
	name    string            // the path within gonum
	imports map[string]string // paths, by name
	decls   []ast.Decl
}

func understudyOf(pkg *packages.Package) ([]byte, error) {
	t := &understudy{Package: pkg, name: strings.TrimPrefix(pkg.PkgPath, gonum), imports: map[string]string{}}
	for _, file := range pkg.Syntax {
		if isForFloat32(file) {
			file.Imports = nil // they call another package math, and no root leads to them
		}
		if err := t.take(file); err != nil {
			return nil, err
		}
	}
	if err := t.rewriteComparisons(); err != nil {
		return nil, err
	}
	for _, name := range []string{"all", strings.ReplaceAll(t.name, "/", "_")} {
		file, err := parser.ParseFile(pkg.Fset, filepath.Join(rulesDir, name+".go"), nil, parser.SkipObjectResolution)
		if errors.Is(err, os.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		t.giveWay(file)
		if err := t.take(file); err != nil {
			return nil, err
		}
	}
	return t.text()
}

// isForFloat32 reports whether a file has routines that no traced value can reach.
func isForFloat32(file *ast.File) bool {
	return slices.ContainsFunc(file.Imports, func(spec *ast.ImportSpec) bool {
		return strings.Contains(spec.Path.Value, "internal/math32") || strings.Contains(spec.Path.Value, "internal/cmplx64")
	})
}

// take adds a file's declarations, with one variable in each, and without their comments.
func (t *understudy) take(file *ast.File) error {
	for _, spec := range file.Imports {
		importPath, _ := strconv.Unquote(spec.Path.Value)
		name := path.Base(strings.TrimSuffix(importPath, "/v2"))
		if spec.Name != nil {
			name = spec.Name.Name
		}
		if other := t.imports[name]; other != "" && other != importPath {
			return fmt.Errorf("%s names both %s and %s", name, other, importPath)
		}
		t.imports[name] = importPath
	}
	dropComments(file)
	for _, decl := range file.Decls {
		group, isGroup := decl.(*ast.GenDecl)
		switch {
		case isGroup && group.Tok == token.VAR:
			for _, spec := range group.Specs {
				t.decls = append(t.decls, &ast.GenDecl{Tok: token.VAR, Specs: []ast.Spec{spec}})
			}
		case !isGroup || group.Tok != token.IMPORT:
			t.decls = append(t.decls, decl)
		}
	}
	return nil
}

func dropComments(file *ast.File) {
	for n := range ast.Preorder(file) {
		switch n := n.(type) {
		case *ast.FuncDecl:
			n.Doc = nil
		case *ast.GenDecl:
			n.Doc = nil
		case *ast.Field:
			n.Doc, n.Comment = nil, nil
		case *ast.ValueSpec:
			n.Doc, n.Comment = nil, nil
		case *ast.TypeSpec:
			n.Doc, n.Comment = nil, nil
		}
	}
}

// names returns the identifiers that a function or a var declaration declares, and none for any other.
func names(decl ast.Decl) (ids []*ast.Ident) {
	if f, ok := decl.(*ast.FuncDecl); ok {
		return []*ast.Ident{f.Name}
	}
	if group := decl.(*ast.GenDecl); group.Tok == token.VAR {
		for _, spec := range group.Specs {
			ids = append(ids, spec.(*ast.ValueSpec).Names...)
		}
	}
	return ids
}

// fullName returns a name such as Dense.Mul.
func fullName(decl ast.Decl, id *ast.Ident) string {
	if f, ok := decl.(*ast.FuncDecl); ok && f.Recv != nil {
		for n := range ast.Preorder(f.Recv.List[0].Type) {
			if receiver, ok := n.(*ast.Ident); ok {
				return receiver.Name + "." + id.Name
			}
		}
	}
	return id.Name
}

// giveWay renames what the rules declare again.
func (t *understudy) giveWay(rules *ast.File) {
	replaced := map[string]bool{}
	for _, decl := range rules.Decls {
		for _, id := range names(decl) {
			replaced[fullName(decl, id)] = true
		}
	}
	for _, decl := range t.decls {
		for _, id := range names(decl) {
			if replaced[fullName(decl, id)] {
				id.Name = "original" + strings.ToUpper(id.Name[:1]) + id.Name[1:]
			}
		}
	}
}

// reached returns the declarations that the roots lead to, going by names alone.
func (t *understudy) reached() []ast.Decl {
	mentioned := map[string]bool{"init": true}
	isWanted := func(id *ast.Ident) bool {
		only := onlyRoots[t.name]
		return id.Name != "_" && mentioned[id.Name] || id.IsExported() && (only == nil || only.MatchString(id.Name))
	}
	isKept := map[ast.Decl]bool{}
	for before := -1; before != len(isKept); {
		before = len(isKept)
		for _, decl := range t.decls {
			if ids := names(decl); isKept[decl] || len(ids) > 0 && !slices.ContainsFunc(ids, isWanted) {
				continue
			}
			isKept[decl] = true
			for n := range ast.Preorder(decl) {
				if id, ok := n.(*ast.Ident); ok {
					mentioned[id.Name] = true
				}
			}
		}
	}
	return slices.DeleteFunc(t.decls, func(decl ast.Decl) bool { return !isKept[decl] })
}

func (t *understudy) text() ([]byte, error) {
	qualifiers := map[string]bool{}
	var body bytes.Buffer
	for _, decl := range t.reached() {
		for n := range ast.Preorder(decl) {
			if x, ok := n.(*ast.SelectorExpr); ok {
				if id, ok := x.X.(*ast.Ident); ok && (t.TypesInfo.Uses[id] == nil || isPackage(t.TypesInfo.Uses[id])) {
					qualifiers[id.Name] = true
				}
			}
		}
		if err := format.Node(&body, t.Fset, decl); err != nil {
			return nil, err
		}
		body.WriteString("\n")
	}
	text := fmt.Appendf(nil, "// Made from %s, under the licences of that module.\n\npackage %s\n", t.PkgPath, t.Name)
	for _, name := range slices.Sorted(maps.Keys(t.imports)) {
		if qualifiers[name] {
			text = fmt.Appendf(text, "import %s %q\n", name, t.imports[name])
		}
	}
	return append(text, body.Bytes()...), nil
}

func isPackage(obj types.Object) bool {
	_, ok := obj.(*types.PkgName)
	return ok
}

// digestName is the entry of the archive by which a test tells that the understudies are up to date.
const digestName = "rules.sha256"

// rulesDir is where the rules are, from the folder that go generate runs in.
const rulesDir = "generate/_rules"

func rulesDigest() ([]byte, error) {
	files, err := filepath.Glob(filepath.Join(rulesDir, "*.go"))
	hash := sha256.New()
	for _, name := range append(files, "generate/understudies.go", "generate/comparisons.go") {
		text, readErr := os.ReadFile(name)
		err = errors.Join(err, readErr)
		hash.Write(bytes.ReplaceAll(text, []byte("\r"), nil))
	}
	return hash.Sum(nil), err
}
