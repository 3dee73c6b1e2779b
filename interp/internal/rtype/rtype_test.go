package rtype

import (
	"encoding/json"
	"fmt"
	"reflect"
	"testing"
)

func TestRecursiveStructWithMethod(t *testing.T) {
	d := Declare(Spec{String: "main.Node", PkgPath: "main", Methods: 1, PointerMethods: 1,
		Like: reflect.TypeFor[struct {
			A int
			B *int
		}]()})
	node, pointer := d.Type(), reflect.PointerTo(d.Type())
	d.Define(Struct("struct {…}", []reflect.StructField{
		{Name: "n", PkgPath: "main", Type: reflect.TypeFor[int]()},
		{Name: "Next", Type: pointer, Tag: `json:"next"`},
	}))
	method := func(receiver reflect.Type) []Method {
		code, err := NewCode()
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(code.Release)
		signature := reflect.FuncOf([]reflect.Type{receiver}, []reflect.Type{reflect.TypeFor[string]()}, false)
		code.Set(reflect.MakeFunc(signature, func(args []reflect.Value) []reflect.Value {
			return []reflect.Value{reflect.ValueOf(fmt.Sprint("node ", reflect.Indirect(args[0]).Field(0).Int()))}
		}))
		return []Method{{Name: "String", Signature: reflect.TypeFor[func() string](), Code: code}}
	}
	d.SetMethods(method(node), method(pointer))

	v := reflect.New(node)
	At(reflect.TypeFor[int](), v.UnsafePointer()).SetInt(7)
	v.Elem().Field(1).Set(reflect.New(node))
	encoded, err := json.Marshal(v.Interface())
	got := fmt.Sprintf("%T %[1]v %v %s %v", v.Interface(), v.Elem().Interface(), encoded, err)
	if want := `*main.Node node 7 node 7 {"next":{"next":null}} <nil>`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	stringer := Interface("interface { String() string }", method(node))
	if !node.Implements(stringer) || reflect.TypeFor[int]().Implements(stringer) {
		t.Errorf("the wrong types implement %v", stringer)
	}
}

// Each kind's descriptor must be as long as the runtime's, or the package path,
// which follows it, is read from the wrong place.
func TestEveryKind(t *testing.T) {
	for _, v := range []any{1.5, "s", []int{1}, [2]int{1, 2}, map[string]int{"a": 1}, new(int), make(chan int),
		func(int, ...string) bool { return true }, struct{ A int }{1}} {
		like := reflect.TypeOf(v)
		named := Declare(Spec{String: "main.T", PkgPath: "main", Like: like}).Type()
		if named.Name() != "T" || named.PkgPath() != "main" || !like.AssignableTo(named) && like.Name() == "" {
			t.Errorf("%v became %s.%s", like, named.PkgPath(), named.Name())
		}
		if got, want := fmt.Sprint(reflect.ValueOf(v).Convert(named)), fmt.Sprint(v); got != want {
			t.Errorf("%v prints as %s, want %s", like, got, want)
		}
	}
}

func TestEveryStubReachesItsTarget(t *testing.T) {
	for _, code := range []Code{1, 255, 4097, MaxCodes - 1} {
		code.Set(reflect.ValueOf(func(*int) string { return fmt.Sprint(int(code)) }))
		d := Declare(Spec{String: "main.P", PkgPath: "main", Like: reflect.TypeFor[*int](), Methods: 1})
		d.SetMethods([]Method{{Name: "String", Signature: reflect.TypeFor[func() string](), Code: code}}, nil)
		if got := reflect.Zero(d.Type()).Interface().(fmt.Stringer).String(); got != fmt.Sprint(int(code)) {
			t.Errorf("stub %d reached target %s", code, got)
		}
	}
}

func TestTheProbeKnowsThisGo(t *testing.T) {
	if err := Probe(); err != nil {
		t.Error(err)
	}
}
