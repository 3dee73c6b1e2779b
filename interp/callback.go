package interp

import "github.com/nabla-go/nabla/interp/internal/vm"

// callback returns a library's function as the statements of a cell. So it can
// be interrupted, and a failure of the user's code that it calls has a traceback.
func callback(f func()) *vm.Function {
	main := &vm.Function{}
	main.SetBody(&vm.Body{Wrapper: true, Lines: []vm.Line{
		{Label: vm.EntryLabel, Op: func(*vm.Frame) { f() }},
		{Text: "return"},
	}})
	return main
}
