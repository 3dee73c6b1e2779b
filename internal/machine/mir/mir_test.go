package mir

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"runtime"
	"sync/atomic"
	"testing"
	"unsafe"
)

func compiled(t *testing.T, f *Func) *Routine {
	t.Helper()
	r, err := f.Compile()
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// A sample is a value of a random program, with the number that Go gives for it.
type sample struct {
	*Value
	n int64
	x float64
}

type generator struct {
	*Func
	*rand.Rand
	memory       *[1024]int64
	used         int
	ints, floats []sample
}

var (
	edgeInts   = []int64{0, 1, -1, 2, 7, 63, 64, 97, 4095, 4096, -4096, 1 << 31, -1 << 31, math.MaxInt64, math.MinInt64}
	edgeFloats = []float64{0, math.Copysign(0, -1), 1, -2.5, 0.5, 4, 1e300, 1e-310, math.Inf(1), math.NaN()}
)

// input returns a constant, or a load in one of the forms of address.
func (g *generator) input(kind Kind, bits int64) *Value {
	if g.IntN(3) == 0 {
		return g.Constant(kind, bits)
	}
	g.used += 2
	g.memory[g.used] = bits
	g.memory[g.used+1] = int64(g.used)
	index := g.Load(Int64, Place{Base: g.Context(), Offset: 8 * (g.used + 1)})
	return g.Load(map[Kind]Cell{Int: Int64, Float: Float64}[kind], Place{Base: g.Context(), Index: index, Scale: 8})
}

func (g *generator) addInputs() {
	n, x := g.Int64()>>g.IntN(64), g.NormFloat64()*100
	if g.IntN(2) == 0 {
		n, x = edgeInts[g.IntN(len(edgeInts))], edgeFloats[g.IntN(len(edgeFloats))]
	}
	g.ints = append(g.ints, sample{Value: g.input(Int, n), n: n})
	g.floats = append(g.floats, sample{Value: g.input(Float, int64(math.Float64bits(x))), x: x})
}

func (g *generator) condition() (Condition, bool) {
	a, b := g.ints[g.IntN(len(g.ints))], g.ints[g.IntN(len(g.ints))]
	p, q := g.floats[g.IntN(len(g.floats))], g.floats[g.IntN(len(g.floats))]
	i := g.IntN(9)
	c := []Condition{
		Is(a.Value, Equal, b.Value), Is(a.Value, Less, b.Value), Is(a.Value, AtMost, b.Value),
		Is(a.Value, Below, b.Value), Is(a.Value, BelowOrEqual, b.Value),
		Is(p.Value, Equal, q.Value), Is(p.Value, Less, q.Value), Is(p.Value, AtMost, q.Value), Is(p.Value, Unordered, q.Value),
	}[i]
	holds := []bool{
		a.n == b.n, a.n < b.n, a.n <= b.n, uint64(a.n) < uint64(b.n), uint64(a.n) <= uint64(b.n),
		p.x == q.x, p.x < q.x, p.x <= q.x, math.IsNaN(p.x) || math.IsNaN(q.x),
	}[i]
	if g.IntN(2) == 0 {
		return c.Not(), !holds
	}
	return c, holds
}

func pick[T any](holds bool, a, b T) T {
	if holds {
		return a
	}
	return b
}

func mix(a int64, x float64, b int64, y float64) float64 { return float64(a%5-b%3) + math.Atan2(x, y) }

func (g *generator) addInt() {
	a, b := g.ints[g.IntN(len(g.ints))], g.ints[g.IntN(len(g.ints))]
	binary := func(op Op, n int64) sample { return sample{Value: g.Binary(op, a.Value, b.Value), n: n} }
	extend := func(to Cell, n int64) sample { return sample{Value: g.Extend(a.Value, to), n: n} }
	high, _ := bits.Mul64(uint64(a.n), uint64(b.n))
	c, holds := g.condition()
	choices := []sample{
		binary(Add, a.n+b.n), binary(Sub, a.n-b.n), binary(Mul, a.n*b.n),
		binary(And, a.n&b.n), binary(Or, a.n|b.n), binary(Xor, a.n^b.n), binary(MulHighUnsigned, int64(high)),
		binary(ShiftLeft, a.n<<(b.n&63)), binary(ShiftRightSigned, a.n>>(b.n&63)),
		binary(ShiftRight, int64(uint64(a.n)>>(b.n&63))),
		extend(Int8, int64(int8(a.n))), extend(Uint8, int64(uint8(a.n))), extend(Int16, int64(int16(a.n))),
		extend(Uint16, int64(uint16(a.n))), extend(Int32, int64(int32(a.n))), extend(Uint32, int64(uint32(a.n))),
		{Value: g.Select(c, a.Value, b.Value), n: pick(holds, a.n, b.n)},
	}
	if b.n != 0 {
		signed := sample{Value: g.Quotient(a.Value, b.Value, true), n: a.n / b.n}
		unsigned := sample{Value: g.Quotient(a.Value, b.Value, false), n: int64(uint64(a.n) / uint64(b.n))}
		choices = append(choices, signed, signed, unsigned, unsigned)
	}
	if p := g.floats[g.IntN(len(g.floats))]; !math.IsNaN(p.x) {
		narrow := g.Reinterpret(g.Convert(p.Value, Single), Int)
		choices = append(choices, sample{Value: g.Convert(p.Value, Int), n: int64(p.x)},
			sample{Value: narrow, n: int64(math.Float32bits(float32(p.x)))})
	}
	g.ints = append(g.ints, choices[g.IntN(len(choices))])
}

func (g *generator) addFloat() {
	a, b := g.ints[g.IntN(len(g.ints))], g.ints[g.IntN(len(g.ints))]
	p, q := g.floats[g.IntN(len(g.floats))], g.floats[g.IntN(len(g.floats))]
	binary := func(op Op, x float64) sample { return sample{Value: g.Binary(op, p.Value, q.Value), x: x} }
	unary := func(op Op, x float64) sample { return sample{Value: g.Unary(op, p.Value), x: x} }
	single := func(op Op, x float32) sample {
		result := g.Binary(op, g.Convert(p.Value, Single), g.Convert(q.Value, Single))
		return sample{Value: g.Convert(result, Float), x: float64(x)}
	}
	c, holds := g.condition()
	choices := []sample{
		binary(Add, p.x+q.x), binary(Sub, p.x-q.x), binary(Mul, p.x*q.x), binary(Div, p.x/q.x),
		binary(Min, min(p.x, q.x)), binary(Max, max(p.x, q.x)),
		unary(Neg, -p.x), unary(Abs, math.Abs(p.x)), unary(Sqrt, math.Sqrt(p.x)), unary(Floor, math.Floor(p.x)),
		unary(Ceil, math.Ceil(p.x)), unary(Trunc, math.Trunc(p.x)), unary(RoundToEven, math.RoundToEven(p.x)),
		single(Mul, float32(p.x)*float32(q.x)), single(Max, max(float32(p.x), float32(q.x))),
		{Value: g.Convert(a.Value, Float), x: float64(a.n)},
		{Value: g.Convert(g.Convert(a.Value, Single), Float), x: float64(float32(a.n))},
		{Value: g.Select(c, p.Value, q.Value), x: pick(holds, p.x, q.x)},
		{Value: g.CallPure(mix, Float, a.Value, p.Value, b.Value, q.Value), x: mix(a.n, p.x, b.n, q.x)},
	}
	g.floats = append(g.floats, choices[g.IntN(len(choices))])
}

// addLoop rotates some values through a loop's parameters, which takes moves in a cycle.
func (g *generator) addLoop(values []sample) {
	const turns = 4
	width := min(2+g.IntN(20), len(values))
	rotated := values[len(values)-width:]
	header, body, after := g.Block(), g.Block(), g.Block()
	count := header.Parameter(Int)
	arguments := []*Value{g.Func.Int(turns)}
	var parameters []*Value
	for _, s := range rotated {
		parameters = append(parameters, header.Parameter(s.kind))
		arguments = append(arguments, s.Value)
	}
	g.Jump(header, arguments...)
	g.StartLoop(header)
	g.Branch(g.NonZero(count), body, after)
	g.Start(body)
	g.Jump(header, append(append([]*Value{g.Add(count, -1)}, parameters[1:]...), parameters[0])...)
	g.Start(after)
	before := append([]sample(nil), rotated...)
	for i := range rotated {
		rotated[i] = before[(i+turns)%width]
		rotated[i].Value = parameters[i]
	}
}

func TestRandomProgramsGiveWhatGoDoes(t *testing.T) {
	for seed := range uint64(400) {
		g := &generator{Func: NewFunc(), Rand: rand.New(rand.NewPCG(seed, 1)), memory: new([1024]int64)}
		g.Local(g.IntN(3) * 20000)
		g.addInputs()
		for range g.IntN(120) {
			switch choice := g.IntN(24); {
			case choice < 5:
				g.addInputs()
			case choice < 7:
				g.addLoop(pick(choice == 5, g.ints, g.floats))
			default:
				pick(choice%2 == 0, g.addInt, g.addFloat)()
			}
		}
		results := append(g.ints, g.floats...)
		for i, s := range results {
			g.Store(pick(s.kind == Int, Int64, Float64), Place{Base: g.Context(), Offset: 8 * (512 + i)}, s.Value)
		}
		g.Return()
		compiled(t, g.Func).Run(unsafe.Pointer(g.memory))
		for i, s := range results {
			got := g.memory[512+i]
			want := pick(s.kind == Int, s.n, int64(math.Float64bits(s.x)))
			if got != want && !(math.IsNaN(s.x) && math.IsNaN(math.Float64frombits(uint64(got)))) {
				t.Fatalf("seed %d, value %d, op %d: got %#x, want %#x", seed, i, s.op, got, want)
			}
		}
	}
}

// Each level allocates an object that only its frame refers to, and reads it after the levels below have
// grown the stack and run the collector.
func TestTheCollectorSeesPointersInFrames(t *testing.T) {
	type context struct {
		self       *Routine
		depth, sum int
	}
	allocate := func(depth int) *[16]int {
		if depth%500 == 0 {
			runtime.GC()
		}
		return &[16]int{3: depth}
	}
	f := NewFunc()
	field := func(offset uintptr) Place { return Place{Base: f.Context(), Offset: int(offset)} }
	depthAt, sumAt := field(unsafe.Offsetof(context{}.depth)), field(unsafe.Offsetof(context{}.sum))
	depth := f.Load(Int64, depthAt)
	object := f.Call(allocate, Pointer, depth)
	f.Seldom(f.NonZero(depth), func() {
		f.Store(Int64, depthAt, f.Add(depth, -1))
		f.CallRoutine(f.Load(Address, field(0)))
	})
	f.Store(Int64, sumAt, f.Binary(Add, f.Load(Int64, sumAt), f.Load(Int64, Place{Base: object, Offset: 24})))
	f.Return()
	c := &context{self: compiled(t, f), depth: 5000}
	c.self.Run(unsafe.Pointer(c))
	if want := 5000 * 5001 / 2; c.sum != want {
		t.Errorf("got %d, want %d", c.sum, want)
	}
}

func TestAnEndlessLoopLetsTheCollectorRun(t *testing.T) {
	var collected atomic.Bool
	f := NewFunc()
	loop, done := f.Block(), f.ColdBlock()
	f.Jump(loop)
	f.StartLoop(loop)
	f.Seldom(f.Preempted(), func() {
		stop := f.Call(func() bool { runtime.Gosched(); return collected.Load() }, Int)
		f.Exit(f.NonZero(f.Extend(stop, Uint8)), func() *Block { return done })
	})
	f.Jump(loop)
	f.Start(done)
	f.Store(Uint8, Place{Base: f.Context()}, f.Int(1))
	f.Return()
	go func() {
		runtime.GC()
		collected.Store(true)
	}()
	ended := new(bool)
	compiled(t, f).Run(unsafe.Pointer(ended))
	if !*ended {
		t.Error("the loop did not take its exit")
	}
}
