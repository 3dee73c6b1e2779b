package check

import (
	"errors"
	"fmt"
	"go/ast"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/nabla-go/nabla/internal/transform"
	"github.com/nabla-go/nabla/interp/internal/bundle"
	"github.com/nabla-go/nabla/interp/internal/source"
)

// note takes an error from the type checker.
func (u *Unit) note(err error) {
	e, _ := errors.AsType[types.Error](err)
	message := madeUp.Replace(e.Msg)
	switch n := len(u.errors); {
	case strings.Contains(message, "declared and not used") && !strings.HasPrefix(message, "label"):
	case message == "no new variables on left side of :=" && u.atTopLevel(e):
	case strings.HasSuffix(message, "is not used") && u.isTimed(e):
	case strings.HasPrefix(message, "\t") && n > 0:
		if at, ok := u.ns.Sources.Locate(e.Pos); ok {
			u.errors[n-1].Message += fmt.Sprintf("\n\t%v: %s", at, strings.TrimSpace(message))
		}
	default:
		u.errors = append(u.errors, source.Error{Pos: e.Pos, Message: message})
	}
}

var madeUp = strings.NewReplacer(
	bodySuffix, "", tensorName, "tensor",
	" in argument to "+ShowName, "", "in call to "+ShowName+", ", "",
	`"`+tensorPath+`".`, "tensor.",
)

// statements returns the cell's own statements, if the unit has them.
func (u *Unit) statements() []ast.Stmt {
	if main, ok := u.File.Decls[0].(*ast.FuncDecl); ok && strings.HasPrefix(main.Name.Name, source.Mark) {
		return main.Body.List
	}
	return nil
}

// atTopLevel reports whether e is at an assignment among the cell's own statements.
func (u *Unit) atTopLevel(e types.Error) bool {
	return slices.ContainsFunc(u.statements(), func(stmt ast.Stmt) bool {
		assign, ok := stmt.(*ast.AssignStmt)
		return ok && assign.TokPos == e.Pos
	})
}

// isTimed reports whether e is within a %timeit.
func (u *Unit) isTimed(e types.Error) bool {
	return slices.ContainsFunc(u.statements(), func(stmt ast.Stmt) bool {
		_, times := mentions(stmt)[source.TimeitName]
		return times && stmt.Pos() <= e.Pos && e.Pos < stmt.End()
	})
}

// refuseUnsupported reports each use of a bundled function or variable that cannot run in a cell.
func (u *Unit) refuseUnsupported() {
	for _, decl := range u.File.Decls {
		if f, ok := decl.(*ast.FuncDecl); ok && f.Body == nil {
			u.errors = append(u.errors, source.Error{Pos: f.Name.Pos(), Message: "missing function body"})
		}
	}
	for e, value := range u.Info.Types {
		if c, ok := e.(*ast.CallExpr); ok && value.Value == nil {
			if x, ok := c.Fun.(*ast.SelectorExpr); ok && u.Info.Uses[x.Sel] == types.Unsafe.Scope().Lookup("Offsetof") {
				u.errors = append(u.errors, source.Error{Pos: c.Pos(), Message: "unsafe.Offsetof is not supported in a cell where it depends on a type parameter"})
			}
		}
	}
	u.eachUse(u.File, func(id *ast.Ident, obj types.Object) {
		if obj.Pkg() == nil || IsOurs(obj) || obj.Pkg().Scope().Lookup(obj.Name()) != obj || HasSource(obj) {
			return
		}
		if why := unsupported(obj); why != "" {
			u.errors = append(u.errors, source.Error{
				Pos: id.Pos(), Message: fmt.Sprintf("%s.%s is not supported in a cell: %s", obj.Pkg().Name(), obj.Name(), why),
			})
		}
	})
}

const needsCompiledFrames = "interpreted functions have no program counters"

var refusals = map[string]string{
	"runtime.Caller":     needsCompiledFrames,
	"runtime.Callers":    needsCompiledFrames,
	"runtime.Breakpoint": "it would end the kernel",
	"syscall.Exec":       "it would end the kernel",
}

func unsupported(obj types.Object) string {
	switch obj := obj.(type) {
	case *types.Func:
		if obj.Signature().TypeParams().Len() > 0 {
			if obj.Pkg().Path() == AutodiffPath && transform.Entry(obj.Name()) != nil {
				return ""
			}
			return "it is generic, and needs the Go compiler"
		}
	case *types.Var:
	default:
		return ""
	}
	if _, ok := bundle.Value(obj.Pkg().Path(), obj.Name()); !ok {
		return "it is not built into nabla on this system"
	}
	return refusals[obj.Pkg().Path()+"."+obj.Name()]
}

var (
	inferenceError = regexp.MustCompile(`^in call to (?:autodiff\.)?(\w+), type func\(.*,.*\) .* does not match func\(X\) Y`)
	missingMethod  = regexp.MustCompile(`\(type \*?(\w+)\S* has no field or method (\w+)|(\w+) does not implement .*\(missing method (\w+)\)`)
)

// advised returns the unit's errors in order, with advice where nabla knows more than Go.
func (u *Unit) advised() source.Errors {
	slices.SortStableFunc(u.errors, func(a, b source.Error) int { return int(a.Pos - b.Pos) })
	for i, e := range u.errors {
		u.errors[i].Advice = u.advice(e.Message)
	}
	return u.errors
}

func (u *Unit) advice(message string) string {
	if m := inferenceError.FindStringSubmatch(message); m != nil {
		return fmt.Sprintf("%s takes a function of one argument. For one of several float64s use %[1]s(Pack(f)), or put them in a struct.", m[1])
	}
	if m := missingMethod.FindStringSubmatch(message); m != nil {
		if d := u.ns.Lookup(m[1] + m[3]); d != nil && d.replaced != nil && d.replaced.Methods[m[2]+m[4]] != nil {
			method := d.replaced.Methods[m[2]+m[4]]
			return fmt.Sprintf("%s has been redefined since it got that method. Run %s again.", d.Name, u.ns.Sources.CellOf(method.Object.Pos()))
		}
	}
	switch name, undefined := strings.CutPrefix(message, "undefined: "); {
	case strings.Contains(message, " defined it)"):
		return "That type has been redefined. Run the cells that use it again."
	case strings.Contains(message, "non-boolean condition") && u.mentionsTensors():
		return "A comparison of tensors is a tensor. Use tensor.Where, or (cond).Bool() for one element."
	case undefined && !strings.Contains(name, "."):
		if path, ok := bundle.Default(name); ok {
			return fmt.Sprintf("If you mean the package %s, name one of its members.", path)
		}
	}
	return ""
}

func (u *Unit) mentionsTensors() bool { return u.Package.Scope().Lookup(tensorName) != nil }
