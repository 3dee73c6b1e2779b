package interp

import (
	"cmp"
	"fmt"
	"go/types"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/nabla-go/nabla/interp/internal/check"
	"github.com/nabla-go/nabla/interp/internal/imports"
	"github.com/nabla-go/nabla/interp/internal/source"
	"github.com/nabla-go/nabla/interp/internal/testing"
	"github.com/nabla-go/nabla/interp/internal/vm"
)

// runTests carries out a cell's %test, after its code wherever it stands.
func (e *execution) runTests(magics []source.Magic) (err error) {
	for _, m := range magics {
		switch {
		case err != nil || m.Name != "%test":
		case m.Argument == "":
			err = e.test(m, func() (objects []types.Object) {
				for name := range e.names.Names() {
					objects = append(objects, e.names.Lookup(name).Object)
				}
				return slices.DeleteFunc(objects, func(obj types.Object) bool { return !check.IsOurs(obj) })
			})
		default:
			err = e.testPackage(m)
		}
	}
	return err
}

// testPackage loads a package with its test files for as long as they run, in its folder.
func (e *execution) testPackage(m source.Magic) error {
	var tested []*imports.Package
	change, err := e.load(func(l *imports.Library) (change *imports.Change, err error) {
		path := strings.Trim(m.Argument, `"`)
		if d := e.names.Lookup(path); d != nil {
			if name, ok := d.Object.(*types.PkgName); ok {
				path = name.Imported().Path()
			}
		}
		change, tested, err = l.LoadTests(e.ctx, path, m.Pos)
		return change, err
	})
	if err != nil {
		return err
	}
	defer e.undo(change)

	here, err := os.Getwd()
	if err != nil {
		return err
	}
	if err := os.Chdir(tested[0].Dir); err != nil {
		return err
	}
	defer func() { _ = os.Chdir(here) }() // if a test has removed it, there is no better place
	return e.test(m, func() (objects []types.Object) {
		for _, pkg := range tested {
			for _, name := range pkg.Types.Scope().Names() {
				objects = append(objects, pkg.Types.Scope().Lookup(name))
			}
		}
		return objects
	})
}

var testName = regexp.MustCompile(`^Test($|\P{Ll})`)

// test runs those of the candidates that are tests, in the order of their declarations.
func (e *execution) test(m source.Magic, candidates func() []types.Object) error {
	var tests []testing.Test
	err := e.locked(func() error {
		objects := candidates()
		slices.SortFunc(objects, func(a, b types.Object) int { return cmp.Compare(a.Pos(), b.Pos()) })
		for _, obj := range objects {
			f, isFunc := obj.(*types.Func)
			if !isFunc || !testName.MatchString(f.Name()) {
				continue
			}
			run, err := e.testFunction(f)
			if err != nil {
				return err
			}
			if run != nil {
				tests = append(tests, testing.Test{Name: f.Name(), Run: run})
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	if len(tests) == 0 {
		return source.Errors{{Pos: m.Pos, Message: "there are no tests to run", Advice: "A test is a func TestName(t *testing.T)."}}
	}

	var failed []string
	if err := e.run(callback(func() { failed = testing.RunAll(e.ctx, tests) })); err != nil {
		return err
	}
	if len(failed) > 0 {
		return vm.NewMistake(fmt.Sprintf("%d of %s failed: %s", len(failed), count(len(tests), "test"), strings.Join(failed, ", ")), "")
	}
	e.streams.Flush()
	e.out.Stream("stdout", "PASS\n")
	return nil
}

// testFunction returns nil for a function that only has a name like a test's.
func (e *execution) testFunction(f *types.Func) (func(*testing.T), error) {
	if strings.Contains(check.TypeString(f.Type()), "*testing.M") {
		return nil, source.Errors{{Pos: f.Pos(), Message: "%test cannot run a TestMain", Advice: "Use %%sh and go test."}}
	}
	if f.Signature().TypeParams().Len() > 0 {
		return nil, nil
	}
	run, ok := e.linker.FuncValue(f).Interface().(func(*testing.T))
	if !ok && strings.Contains(check.TypeString(f.Type()), "testing.") {
		return nil, source.Errors{{Pos: f.Pos(), Message: "wrong signature for " + f.Name(), Advice: "A test is a func TestName(t *testing.T)."}}
	}
	return run, nil
}
