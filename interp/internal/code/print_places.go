package code

import (
	"fmt"
	"reflect"

	"github.com/nabla-go/nabla/interp/internal/flat"
	"github.com/nabla-go/nabla/interp/internal/vm"
)

func (p *printer) load(i *Load) {
	place := i.From
	fromString := place.Root.Shape.Kind() == reflect.String && place.Kind == vm.ThroughSlice
	if place.Kind != vm.InFrame && !fromString {
		p.line(vm.Line{Op: vm.Reading(&place.Place, place.Layout()), Observed: true})
	}
	if place.Kind == vm.ThroughSlice && len(place.Steps) == 1 && place.Steps[0].Index.Shape.Kind() == reflect.Int {
		p.op(vm.LoadElement(i.Result, place.Root, *place.Steps[0].Index))
		return
	}
	p.use(place, "%s = %s", i.Result, p.placeText(place))
}

func (p *printer) store(i *Store) {
	place := i.To
	if place.Kind != vm.InFrame {
		p.line(vm.Line{Op: vm.Writing(&place.Place, i.Value.Layout), Observed: true})
	}
	p.use(place, "%s = %s", p.placeText(place), i.Value)
	if place.Kind != vm.InFrame && i.Value.HasFloats() && !i.Constant {
		p.op(vm.Stored(&place.Place, i.Value))
	}
}

// use prints a line in which a place stands.
func (p *printer) use(place *Place, format string, args ...any) {
	line := vm.Line{Text: p.format(format, args...)}
	if !place.Fixed() {
		line.Explain = place.Check
	}
	p.line(line)
}

func (p *printer) placeText(place *Place) string {
	// As much of the place as is fixed is a variable to yaegi.
	done, offset := place.fixedPart()
	var text string
	switch {
	case done >= 0:
		text = p.view(flat.Variable{Type: place.Layouts[done].Shape, Base: place.Global, Offset: offset})
	case place.Kind == vm.ThroughPointer:
		text = "*" + p.view(flat.Variable{Type: reflect.PointerTo(place.Layouts[0].Shape), Offset: place.Root.Offset})
		if len(place.Steps) > 0 {
			text = "(" + text + ")"
		}
	case place.Root.Shape.Kind() == reflect.String:
		text = p.format("%s", place.Root)
	default:
		text = p.view(flat.Variable{Type: reflect.SliceOf(place.Layouts[1].Shape), Offset: place.Root.Offset})
	}
	for i := max(done, 0); i < len(place.Steps); i++ {
		if index := place.Steps[i].Index; index != nil {
			text += p.format("[%s]", *index)
		} else {
			text += fmt.Sprint(".F", place.Fields[i])
		}
	}
	return text
}
