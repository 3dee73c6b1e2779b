package vm

// Worked implements host.Host.
func (m *Machine) Worked(working any) { m.working.Store(&working) }

// TakeWorking returns what Worked was last given, or nil, and forgets it.
func (m *Machine) TakeWorking() any {
	if working := m.working.Swap(nil); working != nil {
		return *working
	}
	return nil
}
