package check

import (
	"errors"
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/nabla-go/nabla/interp/internal/bundle"
	"github.com/nabla-go/nabla/interp/internal/pasted"
	"github.com/nabla-go/nabla/interp/internal/source"
)

// note takes an error from the type checker.
func (u *Unit) note(err error) {
	e, _ := errors.AsType[types.Error](err)
	message := pasted.Restore(madeUp.Replace(e.Msg))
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
		if obj.Pkg() == nil || IsOurs(obj) || obj.Pkg().Scope().Lookup(obj.Name()) != obj || HasSource(obj) || IsImported(obj) {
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
	"runtime.Caller":  needsCompiledFrames,
	"runtime.Callers": needsCompiledFrames,
	"syscall.Exec":    "it would end the kernel",
}

func unsupported(obj types.Object) string {
	switch obj := obj.(type) {
	case *types.Func:
		if obj.Signature().TypeParams().Len() > 0 {
			if _, isErased := bundle.Value(obj.Pkg().Path(), obj.Name()); isErased {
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
