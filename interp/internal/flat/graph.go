package flat

import (
	"cmp"
	"go/token"
	"reflect"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/traefik/yaegi/interp"
)

// This file holds all that nabla knows of yaegi's insides. A test compares
// Frame and node with the real types.

// A Frame starts as yaegi's frame does.
type Frame struct {
	_    uint64
	_    [3]unsafe.Pointer
	data []reflect.Value
	_    sync.RWMutex
	_    [][]reflect.Value
	_    any
	_    reflect.SelectCase

	ops       []Op
	diversion Step
}

// Divert has the frame go on with a step, once the Op that is running has returned.
func (f *Frame) Divert(to Step) { f.diversion = to }

// A node is laid out as the start of yaegi's node.
type node struct {
	_            unsafe.Pointer
	child        []*node
	anc          *node
	_            []unsafe.Pointer
	start        *node
	tnext, fnext *node
	_            unsafe.Pointer
	_            int64
	_            [5]int
	pos          token.Pos
	_            [3]unsafe.Pointer
	types        []reflect.Type
	_            unsafe.Pointer
	_            uint
	exec         Step
	gen          func(*node)
	_            any
	_            reflect.Value
	ident        string
}

// A graph is yaegi's control-flow graph of a function.
type graph struct {
	function *node
	files    *token.FileSet
	lines    []Line
	idle     map[*node]bool   // nodes that only pass control on
	targets  map[string]*node // where each label leads
	hosts    map[int]*node    // each host() call, by its line
	opSteps  map[int]Step     // by line
}

func newGraph(p *interp.Program, files *token.FileSet, lines []Line) *graph {
	root := (*node)(reflect.ValueOf(p).Elem().FieldByName("root").UnsafePointer())
	return &graph{
		function: root.child[len(root.child)-1],
		files:    files,
		lines:    lines,
		idle:     map[*node]bool{},
		targets:  map[string]*node{},
		hosts:    map[int]*node{},
		opSteps:  map[int]Step{},
	}
}

func (g *graph) slots() []reflect.Type { return g.function.types }

// prepare puts each Op in place of its host() call, routes control around
// idle nodes, and arranges for the line of every step to be noted.
func (g *graph) prepare(lineOf map[unsafe.Pointer]int) {
	body := g.function.child[len(g.function.child)-1]
	idleCode := reflect.ValueOf(body.gen).Pointer()
	var nodes []*node
	var visit func(n *node)
	visit = func(n *node) {
		nodes = append(nodes, n)
		for _, c := range n.child {
			visit(c)
		}
	}
	visit(body)

	for _, n := range nodes {
		index := g.files.Position(n.pos).Line - firstLine
		g.idle[n] = n.fnext == nil && reflect.ValueOf(n.gen).Pointer() == idleCode
		if index < 0 || index >= len(g.lines) {
			continue
		}
		generate := n.gen
		if line := g.lines[index]; len(n.child) == 1 && n.child[0].ident == "host" {
			g.hosts[index] = n
			generate = body.gen
			ops := g.opsFrom(index)
			if g.idle[n] = len(ops) == 0; len(ops) > 0 {
				index, generate = ops[0], g.hostSteps(ops, lineOf)
			}
			if line.Label != "" {
				g.targets[line.Label] = n
			}
		}
		n.gen = func(n *node) {
			// On a back edge, yaegi has left a forwarding step here.
			before := identity(n.exec)
			generate(n)
			if text := g.lines[index].Text; n.exec == nil && strings.Contains(text, "return") {
				// With no step here, a second edge to this node would forward to itself.
				n.exec = func(*Frame) Step { return nil }
			} else if identity(n.exec) == before {
				panic("no step for " + text)
			}
			lineOf[before] = index
			lineOf[identity(n.exec)] = index
		}
	}
	for _, n := range nodes {
		n.tnext, n.fnext = g.skipIdle(n.tnext), g.skipIdle(n.fnext)
	}
}

// opsFrom returns the lines with an Op that the host() call at index stands for.
func (g *graph) opsFrom(index int) (ops []int) {
	for i := index; i == index || continuesHost(g.lines, i); i++ {
		if g.lines[i].Op != nil {
			ops = append(ops, i)
		}
	}
	return ops
}

func (g *graph) hostSteps(ops []int, lineOf map[unsafe.Pointer]int) func(*node) {
	return func(n *node) {
		step := n.tnext.exec
		for _, index := range slices.Backward(ops) {
			step = hostStep(index, g.lines[index].Diverts, step)
			g.opSteps[index] = step
			lineOf[identity(step)] = index
		}
		n.exec = step
	}
}

func hostStep(index int, diverts bool, next Step) Step {
	if !diverts {
		return func(f *Frame) Step {
			f.ops[index](f)
			return next
		}
	}
	return func(f *Frame) Step {
		f.ops[index](f)
		to := f.diversion
		if to == nil {
			return next
		}
		f.diversion = nil
		return to
	}
}

// starts returns the first step of each line that control can reach.
func (g *graph) starts() []Step {
	starts := make([]Step, len(g.lines))
	g.statementStarts(g.function.child[len(g.function.child)-1], starts)
	var call *node
	for i, line := range g.lines {
		call = cmp.Or(g.hosts[i], call)
		switch {
		case line.Text != "":
		case line.Op != nil:
			starts[i] = g.opSteps[i]
		case call.tnext != nil:
			starts[i] = g.skipIdle(call.tnext).exec
		}
	}
	// A line with no Op may share its host() call with later ones that have one.
	for i := len(g.lines) - 2; i >= 0; i-- {
		if g.lines[i].Op == nil && continuesHost(g.lines, i+1) {
			starts[i] = starts[i+1]
		}
	}
	return starts
}

// statementStarts notes the first step of each statement in a list, in which yaegi nests those after a label.
func (g *graph) statementStarts(list *node, starts []Step) {
	for _, statement := range list.child {
		index := g.files.Position(statement.pos).Line - firstLine
		switch {
		case index < 0 || index >= len(g.lines) || statement.ident != "":
		case g.lines[index].Label != "":
			g.statementStarts(statement, starts)
		case g.lines[index].Text != "":
			starts[index] = g.skipIdle(statement.start).exec
		}
	}
}

// skipIdle returns the first node from n on that does something. In an empty
// loop there is none, so one node is kept to spin on.
func (g *graph) skipIdle(n *node) *node {
	var passed []*node
	for n != nil && g.idle[n] && n.tnext != nil {
		g.idle[n] = false
		passed = append(passed, n)
		n = n.tnext
	}
	for _, p := range passed {
		if p != n {
			g.idle[p], p.tnext = true, n
		}
	}
	return n
}

func (g *graph) labels(steps map[string]Step) {
	for label, n := range g.targets {
		steps[label] = g.skipIdle(n).exec
	}
}
