package vm

import "github.com/nabla-go/nabla/internal/base/host"

// Source implements host.Host.
func (m *Machine) Source(at host.Site) host.Source { return m.env.Source(at) }

// Parameters implements host.Host.
func (m *Machine) Parameters(run func()) []string {
	var callee *Function
	if t := m.thread(); t != nil {
		outer := t.callee
		t.callee = &callee
		defer func() {
			if outer != nil && callee != nil {
				*outer, outer = callee, nil
			}
			t.callee = outer
		}()
	}
	if run(); callee == nil {
		return nil
	}
	return callee.body.Load().ParamNames // a function has no body of its own before it has run
}

func (t *Thread) noteCallee(k *closure) {
	if t.callee != nil && k.function != nil {
		*t.callee, t.callee = k.function, nil
	}
}
