// Package flat has yaegi compile one function of flat Go, and hands back the
// steps that yaegi made of it.
//
// Flat Go has variables, labels, and these statements, one to a line:
//
//	v = w        v = a op b     v = op a     v = len(x)
//	v = place    place = v      v = &place
//	goto L       if c { goto L }             return
//	host()
//
// A place is *p, followed by any fields and indices. These are the forms that
// yaegi gets right. Each host() stands for an Op written in compiled Go.
//
// The caller runs the steps itself, on frames that it owns. That is what lets it
// stop between any two, tell which one panicked, and reuse a frame.
package flat

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/traefik/yaegi/interp"
)

// A Step does a little work and returns the next step, or nil at a return.
type Step func(*Frame) Step

// An Op is the work of a host() statement.
type Op func(*Frame)

// A Variable is a typed view of a function's memory. Views may overlap.
type Variable struct {
	Type   reflect.Type
	Offset uintptr
	// Base is what Offset counts from, if not the function's own memory.
	Base unsafe.Pointer
}

// A Line is a statement. With no Text it is host(), which does nothing if Op is nil too.
type Line struct {
	Label string
	Text  string
	Op    Op
	// Diverts marks an Op that may call Frame.Divert.
	Diverts bool
}

// A Function is flat Go, in which variable i is called vi.
type Function struct {
	Variables []Variable
	Lines     []Line
}

// Code is a compiled Function.
type Code struct {
	*steps
	variables []Variable
	ops       []Op // by line
}

// The steps of a function depend only on its text and types, so functions can share them.
type steps struct {
	slots  []reflect.Type // the variables, then yaegi's own temporaries
	labels map[string]Step
	lines  map[unsafe.Pointer]int
	starts []Step // by line
}

// Compile has yaegi compile f. Only labels that control can reach get a step.
func Compile(f Function) (code *Code, err error) {
	code = &Code{variables: f.Variables, ops: make([]Op, len(f.Lines))}
	lines, hasOp := slices.Clone(f.Lines), make([]byte, len(f.Lines))
	for i, line := range lines {
		if code.ops[i] = line.Op; line.Op != nil {
			lines[i].Op = func(*Frame) {} // shared steps must not keep f's values alive
			hasOp[i] = 1
		}
		if line.Diverts {
			hasOp[i] = 2
		}
	}
	source, symbols := f.source()
	key := string(hasOp) + source
	if code.steps = recent.find(key); code.steps != nil && code.typesMatch() {
		return code, nil
	}
	if code.steps, err = generate(source, symbols, lines); err != nil {
		return nil, fmt.Errorf("yaegi: %w", err)
	}
	if !code.typesMatch() {
		return nil, errors.New("yaegi: a variable has the wrong type")
	}
	recent.add(key, code.steps)
	return code, nil
}

func (c *Code) typesMatch() bool {
	return slices.EqualFunc(c.variables, c.slots[:len(c.variables)], func(v Variable, t reflect.Type) bool { return v.Type == t })
}

func generate(source string, symbols map[string]reflect.Value, lines []Line) (_ *steps, err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("%v", r)
		}
	}()
	engine := interp.New(interp.Options{})
	if err := engine.Use(interp.Exports{"h/h": symbols}); err != nil {
		return nil, err
	}
	program, err := engine.Compile(source)
	if err != nil {
		return nil, err
	}
	s := &steps{labels: map[string]Step{}, lines: map[unsafe.Pointer]int{}}
	graph := newGraph(program, engine.FileSet(), lines)
	graph.prepare(s.lines)
	// Executing the file runs nothing of ours, and makes yaegi generate the steps.
	if _, err := engine.Execute(program); err != nil {
		return nil, err
	}
	graph.labels(s.labels)
	s.starts = graph.starts()
	s.slots = graph.slots()
	return s, nil
}

// firstLine is where Lines[0] stands in the source.
const firstLine = 2

func (f Function) source() (string, map[string]reflect.Value) {
	symbols := map[string]reflect.Value{}
	names := map[reflect.Type]string{}
	var b strings.Builder
	b.WriteString(`package flat; import . "h"; func host() {}; func F() {`)
	for i, v := range f.Variables {
		name, ok := names[v.Type]
		if !ok {
			if name = v.Type.Name(); name == "" || v.Type.PkgPath() != "" {
				symbol := fmt.Sprint("T", len(symbols))
				symbols[symbol] = reflect.Zero(reflect.PointerTo(v.Type))
				name = symbol // yaegi would give h.T a slot of its own
			}
			names[v.Type] = name
		}
		fmt.Fprintf(&b, "var v%d %s;", i, name)
	}
	for i, line := range f.Lines {
		b.WriteByte('\n')
		if line.Label != "" {
			b.WriteString(line.Label + ": ")
		}
		if line.Text == "" && !continuesHost(f.Lines, i) {
			b.WriteString("host()")
		}
		b.WriteString(line.Text)
	}
	b.WriteString("\n}\n")
	return b.String(), symbols
}

// continuesHost reports whether line i shares the host() call of the line before,
// which spares yaegi most of its work on a short function.
func continuesHost(lines []Line, i int) bool {
	return 0 < i && i < len(lines) && lines[i].Text == "" && lines[i].Label == "" && lines[i-1].Text == ""
}

// At returns the step at a label.
func (c *Code) At(label string) Step { return c.labels[label] }

// Start returns the step with which a line begins, or the next that does anything.
func (c *Code) Start(line int) Step { return c.starts[line] }

// Line returns the index of the line that a step belongs to.
func (c *Code) Line(s Step) (int, bool) {
	line, ok := c.lines[identity(s)]
	return line, ok
}

// FrameSize is about how many bytes Bind allocates.
func (c *Code) FrameSize() int { return len(c.slots) * int(unsafe.Sizeof(reflect.Value{})) }

// Bind readies a frame whose variables live in memory.
func (c *Code) Bind(f *Frame, memory unsafe.Pointer) {
	f.data, f.ops = make([]reflect.Value, len(c.slots)), c.ops
	for i, v := range c.variables {
		f.data[i] = reflect.NewAt(v.Type, unsafe.Add(cmp.Or(v.Base, memory), v.Offset)).Elem()
	}
	for i := len(c.variables); i < len(c.slots); i++ {
		// yaegi writes into these kinds. Other temporaries, which may be huge
		// arrays, it only points at the place that they name.
		switch c.slots[i].Kind() {
		case reflect.Bool, reflect.Int, reflect.Pointer:
			f.data[i] = reflect.New(c.slots[i]).Elem()
		}
	}
}

func identity(s Step) unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&s)) }
