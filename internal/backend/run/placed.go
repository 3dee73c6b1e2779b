package run

import (
	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/backend"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// route runs p, which is simplified and in which a device has a part, on concrete inputs.
//
// Each operation runs where it would by itself. Those on a device are gathered
// into one program, which ends only where the host needs one of its results.
// If there was just one, it also returns the shortcut for later calls.
func route(p *ir.Program, inputs []ir.Value) (outputs []ir.Value, again *shortcut) {
	array.Reserve(len(p.Nodes), 64)
	r := router{p: p, nodes: make([]routed, len(p.Nodes)), lastUses: p.LastUses(nil)}
	for i, input := range p.Inputs {
		r.set(input, inputs[i].Concrete())
	}
	end := ir.Ref(len(p.Nodes))
	for ; r.now < end; r.now++ {
		ir.Pace(r.now)
		r.visit()
	}
	r.flush()
	for _, output := range p.Outputs {
		outputs = append(outputs, r.numbers(output))
	}
	return outputs, r.shortcut(inputs)
}

type router struct {
	p        *ir.Program
	nodes    []routed
	lastUses []ir.Ref
	now      ir.Ref
	open     *backend.Stretch
	pending  []ir.Ref

	// These say whether there can be a shortcut.
	stretches   int
	last        backend.Compiled
	lastResults []ir.Ref
	constants   []backend.Buffer
	// hostWorked says that the host has done an operation whose result may differ in another call.
	hostWorked bool
}

type routed struct {
	value   ir.Value // symbolic while it is pending
	device  ir.Device
	pending bool
	// stretched marks a Broadcast on the host, which is not done if only a device reads it.
	stretched bool
}

func (r *router) set(at ir.Ref, v ir.Value) {
	n := &r.nodes[at]
	n.value, n.device, n.pending, n.stretched = v, v.Device(), false, false
}

func (r *router) visit() {
	in, operands := r.p.Instr(r.now), r.p.Operands(r.now)
	var device ir.Device
	for _, x := range operands {
		device = ir.Meet(in.Op.String(), device, r.nodes[x].device)
	}
	switch {
	case in.Op == ir.OpInput:
	case r.p.HasResults(r.now):
		r.visitSeveral(&in, operands, device)
	case in.Op == ir.OpResult: // seen to with its operation
	case in.Op == ir.OpConst:
		r.set(r.now, r.p.Const(r.now))
		if v := r.p.Const(r.now); v.Remote() != nil {
			r.constants = append(r.constants, bufferOf(v))
		}
	case in.Op == ir.OpMove && in.Params.To != nil && (device == nil || device == in.Params.To):
		r.gather(in.Params.To, func() ir.Value { return r.operand(operands[0]) })
	case device != nil && in.Op != ir.OpMove:
		r.gather(device, func() ir.Value { return in.Apply(each(operands, r.operand)...) })
	case in.Op == ir.OpBroadcast:
		r.nodes[r.now].stretched = true
	default:
		r.hostWorked = r.hostWorked || device != nil || in.Op == ir.OpCall
		r.set(r.now, ir.Evaluate(&in, each(operands, r.numbers)))
	}
}

// visitSeveral sees to an operation that has several results, and to those.
func (r *router) visitSeveral(in *ir.Instr, operands []ir.Ref, device ir.Device) {
	results := r.p.Results(r.now)
	if device == nil || !in.Op.Entry().Device.Planned {
		// The host steers a loop, and runs its body where the values are.
		r.hostWorked = true
		for i, v := range in.ApplyAll(each(operands, r.numbers)...) {
			r.set(results[i], v)
		}
		return
	}
	r.openOn(device)
	for i, v := range in.ApplyAll(each(operands, r.operand)...) {
		r.await(results[i], v, device)
	}
}

func each(refs []ir.Ref, f func(ir.Ref) ir.Value) []ir.Value {
	values := make([]ir.Value, len(refs))
	for i, x := range refs {
		values[i] = f(x)
	}
	return values
}

// gather adds the present node to the program that is open for a device.
func (r *router) gather(device ir.Device, add func() ir.Value) {
	r.openOn(device)
	r.await(r.now, add(), device)
}

func (r *router) openOn(device ir.Device) {
	if r.open == nil || ir.Device(r.open.Device) != device {
		r.flush()
		r.open = device.(*backend.Accelerator).NewStretch()
	}
}

// await notes that a node is a value of the open program.
func (r *router) await(at ir.Ref, v ir.Value, device ir.Device) {
	n := &r.nodes[at]
	n.value, n.device, n.pending = v, device, true
	r.pending = append(r.pending, at)
}

// operand returns a node as the open program sees it.
func (r *router) operand(x ir.Ref) ir.Value {
	switch n := &r.nodes[x]; {
	case n.pending:
		return n.value
	case n.stretched:
		return r.operand(r.p.Operands(x)[0]).Broadcast(r.p.Type(x).Shape...)
	default:
		return r.open.Take(n.value)
	}
}

// numbers returns the concrete value of a node.
func (r *router) numbers(x ir.Ref) ir.Value {
	switch n := &r.nodes[x]; {
	case n.pending:
		r.flush()
	case n.stretched:
		r.set(x, r.numbers(r.p.Operands(x)[0]).Broadcast(r.p.Type(x).Shape...))
	}
	return r.nodes[x].value
}

// flush runs the open program, for the nodes that are still to be read.
func (r *router) flush() {
	if r.open == nil {
		return
	}
	var live []ir.Ref
	for _, x := range r.pending {
		if r.lastUses[x] >= r.now {
			live = append(live, x)
		}
	}
	r.last, r.lastResults = r.open.Compile(each(live, r.operand)), live
	r.stretches++
	for i, v := range r.last.Run() {
		r.set(live[i], v)
	}
	r.open, r.pending = nil, r.pending[:0]
}
