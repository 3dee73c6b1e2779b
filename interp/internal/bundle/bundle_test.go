package bundle

import (
	"go/constant"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/ssa"
)

func mustImport(t testing.TB, path string) *types.Package {
	t.Helper()
	pkg, err := Import(path)
	if err != nil {
		t.Fatal(err)
	}
	return pkg
}

func isGeneric(obj types.Object) bool {
	generic, ok := obj.Type().(interface{ TypeParams() *types.TypeParamList })
	_, isVariable := obj.(*types.Var)
	return ok && !isVariable && generic.TypeParams().Len() > 0
}

// exported calls visit on every exported object of every bundled package.
func exported(t *testing.T, visit func(path string, obj types.Object)) {
	t.Helper()
	for _, path := range slices.DeleteFunc(Paths(), func(p string) bool { return p == "unsafe" }) {
		scope := mustImport(t, path).Scope()
		for _, name := range scope.Names() {
			if token.IsExported(name) {
				visit(path, scope.Lookup(name))
			}
		}
	}
}

func TestEveryNameHasItsSymbol(t *testing.T) {
	exported(t, func(path string, obj types.Object) {
		if isGeneric(obj) {
			return
		}
		value, isValue := Value(path, obj.Name())
		ok := true
		switch obj.(type) {
		case *types.Func:
			ok = isValue && value.Type().NumIn() == obj.Type().(*types.Signature).Params().Len()
		case *types.Var:
			ok = isValue && value.CanSet()
		case *types.TypeName:
			_, ok = Type(path, obj.Name())
			ok = ok && !isValue || path == "cmp"
		}
		if !ok {
			t.Errorf("%v has no symbol, or a wrong one", obj)
		}
	})
}

func TestGenericsHaveBodiesAndTheirSignatures(t *testing.T) {
	var bodiless []string
	exported(t, func(path string, obj types.Object) {
		if !isGeneric(obj) {
			return
		}
		if f, isErased := Value(path, obj.Name()); isErased {
			if hidesErased(f.Type()) {
				t.Errorf("%v has a type parameter inside another type, which package erased cannot restore", obj)
			}
			return
		}
		if files, _ := Generics(obj.Pkg()); files == nil {
			bodiless = append(bodiless, path+"."+obj.Name())
			return
		}
		original := compiled[path].Scope().Lookup(obj.Name())
		if ours, theirs := declaration(obj), declaration(original); ours != theirs {
			t.Errorf("declared as\n%s\nand not as\n%s", ours, theirs)
		}
	})
	want := []string{
		"crypto/hkdf.Expand", "crypto/hkdf.Extract", "crypto/hkdf.Key", "crypto/pbkdf2.Key",
		"hash/maphash.Comparable", "hash/maphash.WriteComparable", "iter.Seq", "iter.Seq2",
		"runtime.AddCleanup", "weak.Make", "weak.Pointer",
	}
	if !slices.Equal(bodiless, want) {
		t.Errorf("generics with no body: %v; want %v", bodiless, want)
	}
}

// hidesErased reports whether t mentions erased.T other than as a whole parameter or result.
func hidesErased(t reflect.Type) bool {
	if t.Kind() == reflect.Func {
		return slices.ContainsFunc(slices.AppendSeq(slices.Collect(t.Ins()), t.Outs()), hidesErased)
	}
	return t.String() != "erased.T" && strings.Contains(t.String(), "erased.T")
}

// declaration prints a function, or the exported methods of a type.
func declaration(obj types.Object) string {
	named, ok := obj.Type().(*types.Named)
	if !ok {
		return obj.String()
	}
	var methods []string
	for method := range named.Methods() {
		if method.Exported() {
			methods = append(methods, method.String())
		}
	}
	slices.Sort(methods)
	return strings.Join(methods, "\n")
}

func TestGenericsBuildAsSSA(t *testing.T) {
	for _, path := range withBodies {
		mustImport(t, path)
	}
	program := ssa.NewProgram(Files, ssa.InstantiateGenerics|ssa.SanityCheckFunctions)
	var create func(pkg *types.Package)
	create = func(pkg *types.Package) {
		if program.Package(pkg) == nil {
			files, info := Generics(pkg)
			program.CreatePackage(pkg, files, info, false)
			for _, dependency := range pkg.Imports() {
				create(dependency)
			}
		}
	}
	for pkg := range sources {
		create(pkg)
	}
	program.Build()
	sort := program.FuncValue(mustImport(t, "slices").Scope().Lookup("SortFunc").(*types.Func))
	if len(sort.Blocks) == 0 {
		t.Error("slices.SortFunc has no body")
	}
}

func TestTypesReachedOnlyThroughOthers(t *testing.T) {
	for _, c := range []struct{ through, path, name string }{
		{"encoding/binary", "encoding/binary", "littleEndian"},
		{"os/exec", "syscall", "SysProcAttr"},
		{"sync", "internal/sync", "Mutex"},
		{"gonum.org/v1/gonum/mat", "gonum.org/v1/gonum/blas/cblas128", "General"},
	} {
		mustImport(t, c.through)
		if mustImport(t, c.path).Scope().Lookup(c.name) == nil {
			t.Errorf("%s lacks %s", c.path, c.name)
		}
		if typ, ok := Type(c.path, c.name); !ok || typ.Name() != c.name {
			t.Errorf("Type(%q, %q) = %v", c.path, c.name, typ)
		}
	}
	if _, err := Import("example.com/nowhere"); err == nil || Has("syscall") {
		t.Error("a package that is not bundled was found")
	}
	if typ, _ := Type("os", "FileMode"); typ != reflect.TypeFor[os.FileMode]() {
		t.Errorf("os.FileMode is %v", typ)
	}
}

func TestConstantsAreThisPlatforms(t *testing.T) {
	// A table made for another platform must win over the export data.
	table := symbols("os")
	defer func() { table["O_CREATE"] = os.O_CREATE }()
	table["O_CREATE"] = 0x200
	mustImport(t, "os")
	other := view(compiled["os"], platformConstants(compiled["os"]))

	for c, want := range map[types.Object]any{
		other.Scope().Lookup("O_CREATE"):                           int64(0x200),
		mustImport(t, "path/filepath").Scope().Lookup("Separator"): int64(filepath.Separator),
		mustImport(t, "runtime").Scope().Lookup("GOOS"):            runtime.GOOS,
	} {
		if got := constant.Val(c.(*types.Const).Val()); got != want {
			t.Errorf("%v is %v, not %v", c, got, want)
		}
	}
}

func TestDefaults(t *testing.T) {
	var shared []string
	for _, path := range Paths() {
		name := mustImport(t, path).Name()
		chosen, _ := Default(name)
		if !Has(chosen) {
			t.Errorf("%s means %q", name, chosen)
		}
		if chosen != path {
			shared = append(shared, name)
		}
	}
	slices.Sort(shared)
	shared = slices.Compact(shared)
	// Those for which no choice is written down mean the standard library's package, or else gonum's first.
	want := []string{
		"ast", "constant", "dot", "draw", "encoding", "gonum", "palette", "path", "rand", "scanner", "template", "transform",
	}
	if !slices.Equal(shared, want) {
		t.Errorf("packages share the names %v, and not %v", shared, want)
	}
	if path, _ := Default("path"); path != "path" {
		t.Errorf("path means %s", path)
	}
	if path, _ := Default("rand"); path != "math/rand/v2" || !slices.Contains(Defaults(), "mat") {
		t.Errorf("rand means %s among %v", path, Defaults())
	}
}

func TestDoc(t *testing.T) {
	for _, c := range [][3]string{
		{"math", "", "Package math"},
		{"math", "Sin", "sine"},
		{"math", "Pi", "constants"},
		{"slices", "Sort", "ascending"},
		{"strings", "NewReader", "NewReader returns"},
		{"strings", "Builder.Len", "number of accumulated bytes"},
		{"sort", "Interface.Swap", "swaps"},
		{"gonum.org/v1/gonum/optimize", "Problem.Grad", "gradient"},
	} {
		if got := Doc(c[0], c[1]); !strings.Contains(got, c[2]) {
			t.Errorf("Doc(%q, %q) = %q", c[0], c[1], got)
		}
	}
}

func BenchmarkImport(b *testing.B) {
	for _, path := range []string{"fmt", "math", "slices", "net/http", "gonum.org/v1/plot/plotter"} {
		b.Run(packageName(path), func(b *testing.B) {
			for b.Loop() {
				for _, cache := range []map[string]*types.Package{compiled, imported} {
					clear(cache)
					cache["unsafe"] = types.Unsafe
				}
				clear(tables)
				mustImport(b, path)
			}
		})
	}
}
