package vm

import "time"

// A rehearsal is a call that nobody asked for, so it must leave no mark. It
// runs under an observer, which ends it just before its first effect. On a
// goroutine and a run of its own, it is ended past any recover, and fails no cell.

// rehearsalTime bounds a rehearsal, which may meet a loop that never ends.
const rehearsalTime = time.Second

// Rehearse implements host.Host.
func (m *Machine) Rehearse(run func()) (completed bool) { return m.rehearse(rehearsalTime, nil, run) }

func (m *Machine) rehearse(longest time.Duration, aliases *aliasWatch, run func()) (completed bool) {
	caller := m.thread()
	if caller == nil || caller.rehearses {
		return false
	}
	apart := newRun()
	t := m.newThread(apart)
	t.rehearses, t.aliases = true, aliases
	t.observer = m.newObserver(false)
	t.observer.thread, t.observer.endsAtEffect = t, true

	done := make(chan bool, 1)
	go func() {
		ran := false
		defer func() { done <- ran }()
		t.root(func() { ran = t.try(run) == nil })
	}()
	limit := time.NewTimer(longest)
	defer limit.Stop()
	select {
	case completed = <-done:
		return completed
	case <-limit.C:
	case <-caller.run.stopping:
	}
	apart.Stop(&Failure{Kind: Exited})
	<-done // it runs only cell code and pure functions, which soon notice
	caller.poll()
	return false
}

// endRehearsal ends the calling goroutine, with none of its deferred calls.
func (t *Thread) endRehearsal() {
	t.run.Stop(&Failure{Kind: Exited})
	t.exit()
}
