package assist

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/nabla-go/nabla/interp/internal/check"
)

// describeResult describes the function that a call such as Grad(f) returns, if src[:end] ends with one.
func describeResult(ns *check.Namespace, src string, end int) (text string) {
	// The first name of Grad(f) or of make(a)[i](b) is the way into the syntax.
	nameEnd := end
	for strings.HasSuffix(src[:nameEnd], ")") || strings.HasSuffix(src[:nameEnd], "]") {
		open := openBrackets(src[:nameEnd-1])
		if len(open) == 0 || end-nameEnd > maxChain {
			return ""
		}
		nameEnd = open[len(open)-1].Start
	}
	start := nameStart(src, nameEnd)
	if nameEnd == end || start == nameEnd {
		return ""
	}
	probe(ns, src, start, end, func(s spot) bool {
		for _, n := range slices.Backward(s.path) {
			called, ok := n.(ast.Expr)
			if !ok || int(n.End()-s.ident.Pos()) != end-start {
				continue
			}
			if t := s.unit.Info.TypeOf(called); t != nil && isFunction(t) {
				text = shortened(src[start:end]) + " is a " + check.TypeString(t.Underlying())
				text += "\n\n" + describe(ns, s)
			}
			break
		}
		return text != ""
	})
	return text
}

// maxChain bounds the bytes of the brackets that follow the first, each of which takes a scan.
const maxChain = 4 << 10

func isFunction(t types.Type) bool {
	_, ok := t.Underlying().(*types.Signature)
	return ok
}

// shortened leaves out arguments that do not fit a line.
func shortened(call string) string {
	if len(call) <= 60 && !strings.Contains(call, "\n") {
		return call
	}
	return call[:strings.IndexAny(call, "([")] + "(…)"
}
