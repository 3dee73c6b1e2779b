package vm

import "github.com/nabla-go/nabla/internal/host"

// Source implements host.Host.
func (m *Machine) Source(at host.Site) host.Source { return m.env.Source(at) }

// Parameters implements host.Host.
func (m *Machine) Parameters(run func()) (names []string) {
	if t := m.thread(); t != nil {
		outer := t.calleeParams
		t.calleeParams = &names
		defer func() {
			if outer != nil && t.calleeParams == nil {
				*outer, outer = names, nil
			}
			t.calleeParams = outer
		}()
	}
	run()
	return names
}

func (t *Thread) noteCallee(k *closure) {
	if t.calleeParams == nil || k.function == nil {
		return
	}
	if body := k.function.body.Load(); body != nil {
		*t.calleeParams, t.calleeParams = body.ParamNames, nil
	}
}
