package vm

import (
	"reflect"

	"github.com/nabla-go/nabla/interp/internal/pasted"
)

// Filler returns a func(T, string) T, which puts the data of a large literal back in its value.
func Filler(t *Type) *Function {
	body := &Body{Wrapper: true, Pure: true}
	literal := body.Memory.Add(t.Layout)
	data := body.Memory.Add(NewLayout(reflect.TypeFor[string]()))
	body.Params = []Var{literal, data}
	body.Results = []Var{literal}
	fill := func(fr *Frame) { pasted.Fill(fr.value(literal, t.Reflect()), *ref[string](fr, data), fr.allocated) }
	body.Lines = []Line{{Label: EntryLabel, Op: fill}, {Text: "return"}}
	f := &Function{}
	f.SetBody(body)
	return f
}
