package vm

import (
	"go/types"
	"strings"
	"testing"

	"github.com/nabla-go/nabla/interp/internal/bundle"
)

// membersOf returns the exported functions of a bundled package, and its methods as Type.Name.
func membersOf(t *testing.T, path string) (names []string) {
	t.Helper()
	pkg, err := bundle.Import(path)
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range pkg.Scope().Names() {
		switch obj := pkg.Scope().Lookup(name).(type) {
		case *types.Func:
			names = append(names, name)
		case *types.TypeName:
			for method := range types.NewMethodSet(types.NewPointer(obj.Type())).Methods() {
				if obj.Exported() && method.Obj().Exported() {
					names = append(names, name+"."+method.Obj().Name())
				}
			}
		}
	}
	return names
}

func TestAllOfNablaHasADeclaredPurity(t *testing.T) {
	for _, path := range bundle.Paths() {
		if !strings.HasPrefix(path, modulePrefix) {
			continue
		}
		for _, name := range membersOf(t, path) {
			if _, isDeclared := declaredPurity(path, "pkg."+name); !isDeclared {
				t.Errorf("%s.%s is opaque only by default: declare it in purity.go", path, name)
			}
		}
	}
}

func TestPurityIsFoundUnderEveryFormOfAName(t *testing.T) {
	for _, c := range []struct {
		path, name string
		want       purity
	}{
		{"unicode/utf8", "utf8.EncodeRune", writesFirst},
		{"strings", "(*strings.Builder).WriteString", writesFirst},
		{"strings", "strings.(*Builder).Len", isPure},
		{"strings", "(*strings.Replacer).WriteString", isOpaque},
		{"gonum.org/v1/gonum/stat/distuv", "(distuv.Normal).Rand", hasEffects},
		{modulePrefix + "autodiff", "autodiff.Flatten[...].func1", isPure},
		{modulePrefix + "tensor", "tensor.NotYetWritten", isOpaque},
	} {
		if got, _ := declaredPurity(c.path, c.name); got != c.want {
			t.Errorf("%s is %v, not %v", c.name, got, c.want)
		}
	}
}
