package vm

import (
	"cmp"
	"reflect"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/interp/internal/flat"
	"github.com/nabla-go/nabla/interp/internal/rtype"
)

// An Op is a statement that the host carries out.
type Op func(*Frame)

// A Function is what a call or a func value refers to. Redefining it gives it a new Body.
type Function struct {
	body atomic.Pointer[Body]
}

// SetBody makes later calls run b.
func (f *Function) SetBody(b *Body) { f.body.Store(b) }

// The labels at which a Body starts, and goes on after recovering from a panic.
const (
	EntryLabel   = "entry"
	RecoverLabel = "recovered"
)

// A Body is a function's flat Go.
type Body struct {
	Name       string
	ParamNames []string
	// Wrapper marks code that nobody wrote: tracebacks and recover look through it.
	Wrapper bool
	Defers  bool
	// Pure marks code with no loop and no effect but through its calls.
	Pure bool

	Memory                Block
	Constants             []Constant
	Params, Free, Results []Var
	Variables             []flat.Variable
	Lines                 []Line
	Mentions              Mentions
	// Source is the typed instructions that Lines were printed from.
	Source any
	// Debug is set if the body has the debugger's stops. It then never becomes machine code.
	Debug *DebugInfo
	// Native is what is known of the body as machine code, or nil if it never runs as that.
	Native any

	// Renew is called after any definition has changed. It returns this body,
	// a new one, or an error if the function can no longer run.
	Renew func() (*Body, error)

	epoch           atomic.Uint64
	plain, observed variant
}

// A Constant is a variable with the same value in every call.
type Constant struct {
	Var
	Value reflect.Value
}

// A Line is a statement of flat Go.
type Line struct {
	Label, Text string
	Op          Op
	Site        host.Site
	// Explain repeats Text's checks, to panic as Go would have.
	Explain Op
	// Observed marks a line that runs only under Observe.
	Observed bool
	// Diverts marks an Op that may have the call go on at another line.
	Diverts bool
}

// A variant is a Body as yaegi compiled it, when first called.
type variant struct {
	once     sync.Once
	body     *Body
	code     *flat.Code
	err      error
	entry    flat.Step
	memory   *Layout
	template unsafe.Pointer // a frame's memory, with the constants set
	cost     int            // bytes of stack that a call is charged
	frames   sync.Pool
}

// goStackPerCall is more than the Go stack that one interpreted call takes.
const goStackPerCall = 512

func (b *Body) variant(observed bool) *variant {
	v := &b.plain
	if observed {
		v = &b.observed
	}
	v.once.Do(func() { v.compile(b, observed) })
	if v.err != nil {
		panic(&mistake{"nabla cannot run " + cmp.Or(b.Name, "this cell") + ": " + v.err.Error(), "This is a fault in nabla."})
	}
	return v
}

func (v *variant) compile(b *Body, observed bool) {
	lines := make([]flat.Line, len(b.Lines))
	for i, line := range b.Lines {
		lines[i].Label = line.Label
		if observed || !line.Observed {
			// A Frame starts with its flat.Frame, so the two kinds of op are called alike.
			lines[i].Op = *(*flat.Op)(unsafe.Pointer(&line.Op))
			lines[i].Text = line.Text
			lines[i].Diverts = line.Diverts
		}
	}
	v.body = b
	if v.code, v.err = flat.Compile(flat.Function{Variables: b.Variables, Lines: lines}); v.err != nil {
		return
	}
	v.entry = v.code.At(EntryLabel)
	v.memory = b.Memory.Layout()
	v.template = v.memory.allocate()
	for _, c := range b.Constants {
		rtype.At(c.Value.Type(), unsafe.Add(v.template, c.Offset)).Set(c.Value)
	}
	v.cost = goStackPerCall + v.code.FrameSize() + int(v.memory.size)
}

func (v *variant) newFrame() *Frame {
	if fr, ok := v.frames.Get().(*Frame); ok {
		return fr
	}
	fr := &Frame{variant: v, vars: v.memory.allocate()}
	v.memory.move(fr.vars, v.template)
	v.code.Bind(&fr.Frame, fr.vars)
	return fr
}

// current returns f's body, made anew if what it was made from has changed.
func (m *Machine) current(f *Function) (*Body, error) {
	body, epoch := f.body.Load(), m.epoch.Load()
	if body.epoch.Load() == epoch {
		return body, nil
	}
	if body.Renew != nil {
		renewed, err := body.Renew()
		if err != nil {
			return nil, err
		}
		f.body.CompareAndSwap(body, renewed)
		body = renewed
	}
	body.epoch.Store(epoch)
	return body, nil
}
