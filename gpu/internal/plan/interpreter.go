package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/nabla-go/nabla/gpu/internal/shader"
	"github.com/nabla-go/nabla/internal/array"
	"github.com/nabla-go/nabla/internal/program/ir"
)

// Compilers take minutes on long kernels. So the tasks of one become code for
// a short kernel that interprets it, with its registers in scratch memory. An
// instruction is five numbers: its case, the register that it writes, and three more.
const instructionSize = 5

// The bounds of one launch. They keep its loops under the 65,535 turns at which lavapipe silently stops.
const (
	segmentLength = 1024
	segmentCost   = 4096
	// segmentAccesses bounds the cases that load or store.
	segmentAccesses = 24
)

// An instruction has its case as text. Where that has an access, its address follows from the offset in x.
type instruction struct {
	text   string
	access view
	stores bool
	cost   int
	x      [instructionSize - 1]uint32
	// argument, unless it is -1, is the scalar whose bits go in x[1] and x[2].
	argument int
}

// A registerFile hands out the registers of one type.
type registerFile struct {
	slot  *Slot
	count uint32
	free  []uint32
}

type assembler struct {
	*lowering
	code   []instruction
	files  map[string]*registerFile
	shared []string
}

func (l *lowering) interpreted(tasks []*task) *Step {
	a := assembler{lowering: l, files: map[string]*registerFile{}}
	a.assemble(tasks)
	threads, bytes := tasks[0].size, 0
	for _, f := range a.files {
		bytes += int(f.count) * shader.Bytes(f.slot.DType)
	}
	groups := ceilDiv(threads, shader.GroupSize)
	chunk := max(min(groups, l.Groups, min(l.ScratchBytes, l.PageBytes)/bytes/shader.GroupSize, l.Work/(segmentLength*4*memoryCost*shader.GroupSize)), 1)
	for _, f := range a.files {
		f.slot.Size = int(f.count) * chunk * shader.GroupSize
	}
	step := &Step{Groups: groups, Chunk: chunk}
	code := l.fresh(ir.Type{DType: array.Uint32, Shape: []int{instructionSize * len(a.code)}}).slot
	code.Data = array.New(ir.Type{DType: array.Uint32, Shape: []int{code.Size}})
	for first := 0; first < len(a.code); {
		end := a.segmentEnd(first, code)
		step.Launches, first = append(step.Launches, a.segment(first, end, code, threads, chunk*shader.GroupSize)), end
	}
	return step
}

func (a *assembler) file(d array.DType) *registerFile {
	name := shader.TypeName(d)
	if a.files[name] == nil {
		a.files[name] = &registerFile{slot: a.fresh(ir.Type{DType: d}).slot}
	}
	return a.files[name]
}

func (f *registerFile) take() uint32 {
	if n := len(f.free); n > 0 {
		r := f.free[n-1]
		f.free = f.free[:n-1]
		return r
	}
	f.count++
	return f.count - 1
}

// In the text of a case, get_f32(x) is a register, and put_f32(v) writes the one that the instruction names first.
func get(d array.DType, field int) string {
	return fmt.Sprintf("get_%s(x%d * width + thread)", shader.TypeName(d), field)
}

func put(d array.DType, value string) string {
	return fmt.Sprintf("put_%s(x0 * width + thread, %s);", shader.TypeName(d), value)
}

func (a *assembler) assemble(tasks []*task) {
	uses, registers := map[*task]int{}, map[*task]uint32{}
	for _, t := range tasks {
		for _, o := range t.operands {
			if t.inRegister(o) {
				uses[o.from]++
			}
		}
	}
	for i, t := range tasks {
		ir.Pace(i)
		in, operands := instruction{argument: -1, cost: shader.Cost(t.function)}, make([]string, len(t.operands))
		for k, o := range t.operands {
			if in.x[k+1], operands[k] = registers[o.from], get(o.dtype(), k+1); !t.inRegister(o) {
				in.x[k+1] = a.fetch(o.view)
			}
		}
		for k, o := range t.operands {
			if t.inRegister(o) {
				if uses[o.from]--; uses[o.from] > 0 {
					continue
				}
			}
			a.file(o.dtype()).free = append(a.file(o.dtype()).free, in.x[k+1])
		}
		d := t.out.dtype()
		in.x[0], in.text = a.file(d).take(), put(d, t.function+"("+strings.Join(operands, ", ")+")")
		registers[t], a.code = in.x[0], append(a.code, in)
		if t.stored {
			a.code = append(a.code, instruction{text: get(d, 0), access: t.out, stores: true, x: halves(in.x[0], uint64(t.out.Offset)), argument: -1})
		}
		if uses[t] == 0 {
			a.file(d).free = append(a.file(d).free, in.x[0])
		}
	}
}

func halves(register uint32, word uint64) [instructionSize - 1]uint32 {
	return [...]uint32{register, uint32(word), uint32(word >> 32), 0}
}

const immediate = "word_of(u32(x1), u32(x2))"

// fetch brings an operand that is not in a register into one.
func (a *assembler) fetch(v view) uint32 {
	d := v.dtype()
	register := a.file(d).take()
	in := instruction{text: put(d, "%s"), access: v, x: halves(register, uint64(v.Offset)), argument: -1}
	if v.slot.source == scalar {
		in = instruction{text: put(d, shader.For(d, "word_T("+immediate+")")), x: halves(register, v.slot.bits), argument: v.slot.Argument}
	}
	a.code = append(a.code, in)
	return register
}

// key is the same for the instructions that share a case.
func (in *instruction) key() string {
	if in.access.slot == nil {
		return in.text
	}
	return fmt.Sprintf("%s %p %v %v", in.text, in.access.slot, in.access.Shape, in.access.Strides)
}

// segmentEnd returns where the launch that starts at an instruction must end.
func (a *assembler) segmentEnd(first int, code *Slot) (end int) {
	k, accesses, cost, words := a.newKernel(), map[string]bool{}, 0, 8
	k.bind(code, false)
	for _, f := range a.files {
		k.bind(f.slot, true)
	}
	for end = first; end < min(len(a.code), first+segmentLength); end++ {
		in := &a.code[end]
		if cost += in.cost; in.access.slot != nil && !accesses[in.key()] {
			accesses[in.key()], words = true, words+2*len(in.access.Shape)
			k.bind(in.access.slot, in.stores)
		}
		if end > first && (cost > segmentCost || len(accesses) > segmentAccesses || words > shader.MaxWords || !k.fits()) {
			break
		}
	}
	return end
}

// segment returns the launch that interprets some instructions, and encodes them.
func (a *assembler) segment(first, end int, code *Slot, threads, width int) *Launch {
	k := a.begin(threads)
	k.let("width first end", width, first*instructionSize, end*instructionSize)
	k.line("let thread = id %% width;")
	// Every segment has the cases of all, in one order, so that few kernels are compiled.
	cases, numbers := a.arithmetic(), map[string]int{}
	for i, text := range cases {
		numbers[text] = i
	}
	data := code.Data.Data.([]uint32)
	for i := first; i < end; i++ {
		in := &a.code[i]
		key := in.key()
		if _, known := numbers[key]; !known {
			numbers[key], cases = len(cases), append(cases, k.accessCase(in))
		}
		data[i*instructionSize] = uint32(numbers[key])
		copy(data[i*instructionSize+1:], in.x[:])
		if k.cost += in.cost + 4*memoryCost; in.argument >= 0 {
			code.Patches = append(code.Patches, Patch{i*instructionSize + 2, in.argument})
		}
	}
	k.line("for (var at = first; at < end; at += %du) {", instructionSize)
	for field := range instructionSize - 1 {
		k.line("let x%d = idx(%s(at + %du));", field, k.load(code), field+1)
	}
	var names []string
	for _, name := range slices.Sorted(maps.Keys(a.files)) {
		names = append(names, "get_"+name, k.load(a.files[name].slot), "put_"+name, k.store(a.files[name].slot))
	}
	k.line("switch (%s(at)) {", k.load(code))
	for i, text := range cases {
		k.line("case %du: { %s break; }", i, strings.NewReplacer(names...).Replace(text))
	}
	k.line("default: {}\n}\n}")
	return k.launch()
}

// arithmetic returns the cases that touch only registers.
func (a *assembler) arithmetic() []string {
	if a.shared == nil {
		texts := map[string]bool{}
		for _, in := range a.code {
			if in.access.slot == nil {
				texts[in.text] = true
			}
		}
		a.shared = slices.Sorted(maps.Keys(texts))
	}
	return slices.Clip(a.shared)
}

func (k *kernel) accessCase(in *instruction) string {
	address := k.distance("id", in.access.Layout) + " + word_idx(" + immediate + ")"
	if in.stores {
		return fmt.Sprintf("%s(%s, %s);", k.store(in.access.slot), address, in.text)
	}
	return fmt.Sprintf(in.text, k.fetch(in.access.slot, address))
}
