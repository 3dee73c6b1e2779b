package debugger

import (
	"errors"
	"go/parser"
	"go/token"
	"reflect"
	"slices"
	"strings"

	"github.com/google/go-dap"

	"github.com/nabla-go/nabla/internal/jupyter/frontend"
	"github.com/nabla-go/nabla/interp/internal/source"
	"github.com/nabla-go/nabla/interp/internal/vm"
)

// An expression is code that is compiled for one place in one function.
type expression struct {
	function *vm.Function
	// copies holds the variables of which it sees only the numbers, so that it leaves a derivative alone.
	copies map[*vm.Local]reflect.Value
	values []any
}

// compile has text see the frame's variables themselves, but for those that isCopied holds for.
func (d *Debugger) compile(text string, fr *vm.Frame, isCopied func(reflect.Value) bool) (*expression, error) {
	e := &expression{copies: map[*vm.Local]reflect.Value{}}
	var locals []Binding
	for _, local := range mentionedLocals(text, fr) {
		memory := local.In(fr)
		if isCopied(memory) {
			memory = reflect.New(memory.Type()).Elem()
			e.copies[local] = memory
		}
		locals = append(locals, Binding{Name: local.Name, Type: local.SourceType, Memory: memory})
	}
	var err error
	e.function, err = d.session.Compile(text, locals, func(values ...any) { e.values = values })
	return e, err
}

func mentionedLocals(text string, fr *vm.Frame) []*vm.Local {
	if fr == nil {
		return nil
	}
	names := map[string]bool{}
	tokens, _ := source.Scan(text)
	for _, t := range tokens {
		if t.Kind == token.IDENT {
			names[text[t.Start:t.End]] = true
		}
	}
	return slices.DeleteFunc(fr.Locals(), func(l *vm.Local) bool { return !names[l.Name] })
}

func (e *expression) run(machine *vm.Machine, fr *vm.Frame) ([]any, error) {
	failure := machine.Aside(patience, func() {
		for local, memory := range e.copies {
			numbers, _ := withNumbers(local.In(fr), 0)
			memory.Set(numbers)
		}
		machine.Run(e.function)
	})
	if failure != nil && failure.Kind == vm.Panicked {
		return nil, errors.New("panic: " + failure.Message)
	} else if failure != nil {
		return nil, failure
	}
	return e.values, nil
}

// valuesOf evaluates text in the frame that has an id.
func (d *Debugger) valuesOf(text string, frameID int) ([]reflect.Value, error) {
	fr, err := d.frame(frameID)
	if err != nil {
		return nil, err
	}
	text = strings.TrimSpace(text)
	if locals := mentionedLocals(text, fr); token.IsIdentifier(text) && len(locals) == 1 {
		return []reflect.Value{locals[0].In(fr)}, nil
	}
	_, notExpression := parser.ParseExpr(text)
	e, err := d.compile(text, fr, func(v reflect.Value) bool {
		_, isTraced := withNumbers(v, 0)
		return isTraced && notExpression == nil
	})
	if err != nil {
		return nil, err
	}
	results, err := e.run(d.machine, fr)
	values := make([]reflect.Value, len(results))
	for i := range results {
		values[i] = reflect.ValueOf(&results[i]).Elem()
	}
	return values, err
}

func (d *Debugger) evaluate(asked dap.EvaluateArguments) (any, error) {
	values, err := d.valuesOf(asked.Expression, asked.FrameId)
	if err != nil {
		// JupyterLab's console drops the message of a failure.
		if d.hidesValues && asked.Context == "repl" && frontend.Current() != nil {
			frontend.Current().Stream("stderr", "debugger: "+err.Error()+"\n")
		}
		return nil, err
	}
	w := d.viewer()
	list, err := d.list(func() (list []variable) {
		for _, value := range values {
			v := w.view("", "("+asked.Expression+")", value)
			v.text = w.text(value, fully)
			list = append(list, v)
		}
		return list
	})
	var body dap.EvaluateResponseBody
	texts := make([]string, len(list))
	for i, v := range list {
		texts[i] = v.Value
	}
	body.Result = strings.Join(texts, ", ")
	if len(list) == 1 {
		body.Type = list[0].Type
		body.VariablesReference = list[0].VariablesReference
	}
	return body, err
}

type richArguments struct {
	VariableName string
	FrameID      int
}

// richView shows a variable as a cell would show its numbers.
func (d *Debugger) richView(asked richArguments) (any, error) {
	view := frontend.Bundle{Data: map[string]any{}, Metadata: map[string]any{}}
	// To a client, no data means that the variable is not in scope.
	if values, err := d.valuesOf(asked.VariableName, asked.FrameID); err == nil && len(values) == 1 {
		w := d.viewer()
		var rendered frontend.Bundle
		if failure := d.machine.Aside(patience, func() { rendered = w.render(values[0]) }); failure != nil {
			return nil, failure
		}
		view.Data = rendered.Data
		if rendered.Metadata != nil {
			view.Metadata = rendered.Metadata
		}
	}
	return map[string]any{"data": view.Data, "metadata": view.Metadata}, nil
}

func (w viewer) render(v reflect.Value) (b frontend.Bundle) {
	v = unboxed(v)
	numbers, isTraced := withNumbers(v, 0)
	if w.opensMaps || isTensor(v) {
		b = frontend.Render.Value(numbers.Interface())
	}
	if b.Data == nil || len(b.Comms) > 0 {
		b = frontend.Bundle{Data: map[string]any{}}
	}
	if isTraced || b.Data["text/plain"] == nil {
		b.Data["text/plain"] = w.text(v, fully)
	}
	return b
}
