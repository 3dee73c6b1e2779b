package explain

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/inspect/naming"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// An expression is what the user wrote for an operation. Its operands are nil unless they are the operation's own.
type expression struct {
	text     string
	operands []string
}

func (c *Call) written(r ir.Ref) expression {
	source := naming.Source(c.Mark(r).Site)
	spelling := c.Nodes[r].Op.Entry().Go
	isOwn := strings.Contains(source.Text, spelling.Name+"(")
	if spelling.Operator.IsOperator() && source.Arguments == nil {
		isOwn = strings.Contains(source.Text, spelling.Operator.String())
	}
	at := strings.LastIndex(source.Text, "."+spelling.Name+"(")
	if at > 0 && len(source.Operands) == len(c.Operands(r))-1 {
		source.Operands = append([]string{source.Text[:at]}, source.Operands...) // a method's receiver
	}
	if !isOwn || len(source.Operands) != len(c.Operands(r)) || strings.Contains(source.Text, "…") {
		return expression{text: source.Text}
	}
	return expression{source.Text, source.Operands}
}

// operand is "" if it is not known.
func (e expression) operand(i int) string {
	if i < len(e.operands) {
		return e.operands[i]
	}
	return ""
}

// isPlain reports whether a node was written with float64s, and not with tensors.
func (c *Call) isPlain(r ir.Ref) bool {
	return c.Type(r).Equal(ir.Type{}) && !strings.HasPrefix(c.written(r).text, "tensor.")
}

// A repair writes an operation anew with one operand changed, in the dtype and the words of the user's code.
type repair struct {
	expression
	op      ir.Op
	isPlain bool
	// margin does not vanish beside 1, and tiny is near the least number.
	margin, tiny string
}

func (c *Call) repairOf(r ir.Ref) repair {
	fix := repair{c.written(r), c.Nodes[r].Op, c.isPlain(r), "1e-12", "1e-300"}
	if c.Type(r).DType.RealPart() == array.Float32 {
		fix.margin, fix.tiny = "1e-6", "1e-30"
	}
	return fix
}

// with puts the i-th operand into a format.
func (r repair) with(i int, format string) string {
	if !r.isPlain {
		forTensors := strings.NewReplacer("max(", "tensor.Maximum(", "min(", "tensor.Minimum(", "math.", "tensor.")
		format = forTensors.Replace(format)
	}
	text, operand := r.text, r.operand(i)
	if operand == "" {
		operand, text = "s", r.unwritten()
	}
	at := strings.LastIndex(text, operand)
	if call := strings.Index(text, "("+operand); i == 0 && call >= 0 {
		at = call + 1
	}
	return text[:at] + fmt.Sprintf(format, operand) + text[at+len(operand):]
}

// unwritten returns the operation on an s, for code that is not known.
func (r repair) unwritten() string {
	library := "tensor."
	if r.isPlain {
		library = "math."
	}
	operands := map[ir.Op]string{ir.OpPow: "(s, p)", ir.OpMod: "(a, s)", ir.OpRemainder: "(a, s)"}[r.op]
	if r.op == ir.OpDiv {
		return "a / s"
	}
	return library + naming.Function(r.op) + cmp.Or(operands, "(s)")
}

func (r repair) shifted(i int) string {
	if r.op == ir.OpDiv {
		return r.with(i, "(%s + "+r.margin+")")
	}
	return r.with(i, "%s + "+r.margin)
}

func (r repair) atLeast(bound string) string { return r.with(0, "max(%s, "+bound+")") }

func (r repair) clamped() string { return r.with(0, "max(-1+"+r.margin+", min(%s, 1-"+r.margin+"))") }
