package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/nabla-go/nabla/gpu/internal/shader"
	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/base/fault"
)

// A kernel is one that is being written.
type kernel struct {
	*lowering
	Launch
	text strings.Builder
	// names has the expressions that are in scope, by their keys, and results the values of tasks.
	names   map[string]string
	results map[*task]string
	named   int
	arrays  []shader.Array
	// cost is about how many operations one thread does.
	cost int
	// Its indices stay below the number of threads, or the reach, or the size of an operand.
	threads, reach int
	// chunk, if set, is how many workgroups its scratch memory serves, and scratchMoved the bytes that go through that.
	chunk, scratchMoved int
}

func (l *lowering) newKernel() *kernel {
	return &kernel{lowering: l, Launch: Launch{Words: []uint64{0}}, names: map[string]string{}, results: map[*task]string{}}
}

func (k *kernel) line(format string, args ...any) { fmt.Fprintf(&k.text, format+"\n", args...) }

// word passes a number to the kernel, and returns the expression for it. A negative one wraps, as an idx does.
func (k *kernel) word(n int) string {
	k.Words = append(k.Words, uint64(n))
	return fmt.Sprint("$", len(k.Words)-1)
}

// let passes numbers to the kernel under names, which are separated by spaces.
func (k *kernel) let(names string, numbers ...int) {
	for i, name := range strings.Fields(names) {
		k.line("let %s = %s;", name, k.word(numbers[i]))
	}
}

// once returns the name of an expression, which is computed where its key is first met.
func (k *kernel) once(key string, expression func() string) string {
	if k.names[key] == "" {
		k.names[key] = k.name(expression())
	}
	return k.names[key]
}

func (k *kernel) name(expression string) string     { return k.introduce("let", expression) }
func (k *kernel) variable(expression string) string { return k.introduce("var", expression) }

func (k *kernel) introduce(keyword, expression string) string {
	k.named++
	k.line("%s t%d = %s;", keyword, k.named, expression)
	return fmt.Sprint("t", k.named)
}

// block writes a loop or a branch. What is named within it is forgotten after it.
func (k *kernel) block(head string, body func()) {
	outer := maps.Clone(k.names)
	k.line("%s {", head)
	body()
	k.line("}")
	k.names = outer
}

// when writes a statement that is done if a condition holds, or with none always.
func (k *kernel) when(condition, format string, args ...any) {
	statement := fmt.Sprintf(format, args...)
	if condition != "" {
		statement = "if (" + condition + ") { " + statement + " }"
	}
	k.line("%s", statement)
}

// bind returns the number of the operand that is a slot.
func (k *kernel) bind(s *Slot, written bool) int {
	i := slices.Index(k.Slots, s)
	if i < 0 {
		i, k.Slots, k.Written = len(k.Slots), append(k.Slots, s), append(k.Written, false)
	}
	k.Written[i] = k.Written[i] || written
	return i
}

func (k *kernel) load(s *Slot) string  { return fmt.Sprint("load", k.bind(s, false)) }
func (k *kernel) store(s *Slot) string { return fmt.Sprint("store", k.bind(s, true)) }

// distance returns how far the element at a row-major position is from the
// layout's first. It may declare names, which the rest of the block can use.
func (k *kernel) distance(position string, l array.Layout) string {
	l = l.Merged()
	return k.once(fmt.Sprint(position, l.Shape, l.Strides), func() string {
		terms, rest := []string{"idx(0)"}, position
		for axis := len(l.Shape) - 1; axis >= 0; axis-- {
			coordinate, whole := rest, rest
			if key := fmt.Sprint(position, l.Shape[axis:]); axis > 0 {
				n := k.once("n"+key, func() string { return k.word(l.Shape[axis]) })
				rest = k.once("/"+key, func() string { return whole + " / " + n })
				coordinate = fmt.Sprintf("(%s - %s * %s)", whole, rest, n)
			}
			if l.Strides[axis] != 0 {
				terms = append(terms, coordinate+" * "+k.word(l.Strides[axis]))
			}
		}
		return strings.Join(terms[min(1, len(terms)-1):], " + ")
	})
}

func (k *kernel) address(position string, l array.Layout) string {
	return k.distance(position, l) + " + " + k.word(l.Offset)
}

func (k *kernel) buffers() (count int) {
	for _, s := range k.Slots {
		count += k.Pages(s.Bytes())
	}
	return count
}

func (k *kernel) fits() bool { return k.buffers() <= k.Buffers && len(k.Words) <= shader.MaxWords }

func (k *kernel) launch() *Launch {
	if !k.fits() {
		panic(fault.Shortage("%s is out of memory for one operation: this needs %d buffers of %d MiB, and a kernel may have %d",
			k.Name, k.buffers(), k.PageBytes>>20, k.Buffers).
			Advise("Work on less at a time."))
	}
	text := shader.Kernel{PageBytes: k.PageBytes, Words: len(k.Words), Arrays: k.arrays, Body: k.text.String()}
	reach := max(k.reach, k.threads)
	for i, s := range k.Slots {
		text.Operands = append(text.Operands, shader.Operand{DType: s.DType, Written: k.Written[i], Pages: k.Pages(s.Bytes())})
		reach = max(reach, s.Size)
	}
	text.Wide = reach >= k.WideFrom
	key := fmt.Sprint(text)
	if k.sources[key] == "" {
		k.sources[key] = k.Dialect.Source(&text)
	}
	launch := k.Launch
	launch.Source, launch.Work = k.sources[key], (k.cost+memoryCost*len(k.Slots))*shader.GroupSize
	return &launch
}

// memoryCost is that of loading or storing an element, in additions.
const memoryCost = 8

func ceilDiv(a, b int) int { return (a + b - 1) / b }

func (l *lowering) step(groups int, launches ...*Launch) *Step {
	s := &Step{Launches: launches, Groups: groups, Chunk: l.Groups}
	for _, launch := range launches {
		s.Chunk = min(s.Chunk, max(l.Work/launch.Work, 1))
	}
	return s
}

// begin starts a kernel that has some threads.
func (l *lowering) begin(threads int) *kernel {
	k := l.newKernel()
	k.threads = threads
	k.line("if (id >= %s) { return; }", k.word(threads))
	return k
}

// end finishes a kernel whose threads are set.
func (k *kernel) end() *Step {
	step := k.step(ceilDiv(k.threads, shader.GroupSize), k.launch())
	if k.chunk > 0 {
		step.Chunk = min(step.Chunk, k.chunk)
	}
	step.Moved = k.scratchMoved
	return step
}
