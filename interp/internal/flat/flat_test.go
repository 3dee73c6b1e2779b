package flat

import (
	"reflect"
	"testing"
	"unsafe"

	"github.com/traefik/yaegi/interp"
)

func TestMirrorsMatchYaegi(t *testing.T) {
	root, _ := reflect.TypeFor[interp.Program]().FieldByName("root")
	frame, _ := reflect.TypeFor[interp.Interpreter]().FieldByName("frame")
	for mirror, real := range map[reflect.Type]reflect.Type{
		reflect.TypeFor[node]():  root.Type.Elem(),
		reflect.TypeFor[Frame](): frame.Type.Elem(),
	} {
		for field := range mirror.Fields() {
			if field.Name == "_" || field.Name == "ops" || field.Name == "diversion" {
				continue
			}
			want, ok := real.FieldByName(field.Name)
			if !ok || want.Offset != field.Offset || want.Type.Kind() != field.Type.Kind() {
				t.Errorf("%v.%s is at %d, and yaegi's at %d", mirror, field.Name, field.Offset, want.Offset)
			}
		}
	}
	if got, want := unsafe.Offsetof(Frame{}.ops), frame.Type.Elem().Size(); got != want {
		t.Errorf("a Frame has %d bytes, and yaegi's %d", got, want)
	}
}

func TestLoopWithHostOp(t *testing.T) {
	memory := struct{ i, one, n, sum int }{one: 1, n: 5}
	var variables []Variable
	for field := range reflect.TypeOf(memory).Fields() {
		variables = append(variables, Variable{Type: field.Type, Offset: field.Offset})
	}
	var seen []int
	code, err := Compile(Function{variables, []Line{
		{Label: "top"},
		{Text: "v3 = v3 + v0"},
		{Op: func(*Frame) { seen = append(seen, memory.sum) }},
		{Text: "v0 = v0 + v1"},
		{Text: "if v0 < v2 { goto top }"},
		{Text: "return"},
	}})
	if err != nil {
		t.Fatal(err)
	}
	var frame Frame
	code.Bind(&frame, unsafe.Pointer(&memory))
	var lines []int
	for step := code.At("top"); step != nil; step = step(&frame) {
		line, _ := code.Line(step)
		lines = append(lines, line)
	}
	if want := []int{0, 1, 3, 6, 10}; !reflect.DeepEqual(seen, want) {
		t.Errorf("sums %v, want %v", seen, want)
	}
	if want := []int{1, 2, 3, 4, 1, 2, 3, 4}; !reflect.DeepEqual(lines[:8], want) {
		t.Errorf("ran lines %v, want them to start with %v", lines, want)
	}
}

func TestLikeFunctionsKeepTheirOwnOpsAndTypes(t *testing.T) {
	for _, length := range []int{1, 1, 2} {
		memory := [4]int{0, 0, 7, 8}
		pair := reflect.ArrayOf(length, reflect.TypeFor[int]())
		ran := false
		code, err := Compile(Function{
			[]Variable{{Type: pair}, {Type: pair, Offset: 2 * unsafe.Sizeof(0)}},
			[]Line{{Label: "top"}, {Text: "v0 = v1"}, {Op: func(*Frame) { ran = true }}, {Text: "return"}},
		})
		if err != nil {
			t.Fatal(err)
		}
		var frame Frame
		code.Bind(&frame, unsafe.Pointer(&memory))
		for step := code.At("top"); step != nil; {
			step = step(&frame)
		}
		if want := [4]int{7, 8 * (length - 1), 7, 8}; !ran || memory != want {
			t.Errorf("length %d: ran %v, memory %v", length, ran, memory)
		}
	}
}

func TestStartingAtAnyLine(t *testing.T) {
	// Each line appends a digit, so the number tells which lines ran.
	var memory struct{ n, ten, one int }
	variables := []Variable{{Type: reflect.TypeFor[int]()}, {Type: reflect.TypeFor[int](), Offset: 8}, {Type: reflect.TypeFor[int](), Offset: 16}}
	digit := func(d int) Op { return func(*Frame) { memory.n = memory.n*10 + d } }
	var code *Code
	code, err := Compile(Function{variables, []Line{
		{Label: "top"},
		{Op: digit(2)},
		{},
		{Op: digit(3)},
		{Text: "v0 = v0 * v1"},
		{Text: "goto next"},
		{Label: "next"},
		{Text: "v0 = v0 + v2"},
		{Op: func(f *Frame) { f.Divert(code.Start(10)) }, Diverts: true},
		{Op: digit(4)},
		{Op: digit(5)},
		{},
		{Text: "return"},
	}})
	if err != nil {
		t.Fatal(err)
	}
	var frame Frame
	code.Bind(&frame, unsafe.Pointer(&memory))
	for line, want := range []int{92315, 92315, 9315, 9315, 915, 105, 105, 105, 95, 945, 95, 9, 9} {
		memory.n, memory.ten, memory.one = 9, 10, 1
		for step := code.Start(line); step != nil; {
			step = step(&frame)
		}
		if memory.n != want {
			t.Errorf("from line %d: %d, want %d", line, memory.n, want)
		}
	}
}
