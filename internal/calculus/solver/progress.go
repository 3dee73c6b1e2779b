package solver

import (
	"crypto/rand"
	"fmt"
	"time"

	"github.com/nabla-go/nabla/internal/base/host"
	"github.com/nabla-go/nabla/internal/jupyter/frontend"
)

// A solve says how it is getting on once it has taken patience, and then again every so often.
const patience, often = 2 * time.Second, 500 * time.Millisecond

// A progress lets the user see and stop a long solve.
type progress struct {
	subject     string
	began, next time.Time
	display     string // its id, once it is shown
}

// start returns the function that ends the progress, and takes away what it has shown.
func (p *progress) start(subject string) (end func()) {
	*p = progress{subject: subject, began: time.Now()}
	p.next = p.began.Add(patience)
	return func() {
		if p.display != "" {
			frontend.Current().Update(frontend.Plain(""), p.display)
		}
	}
}

// report is called at every step of a method.
func (p *progress) report(state func() string) {
	host.Poll()
	if time.Until(p.next) > 0 || frontend.Current() == nil {
		return
	}
	line := frontend.Plain(fmt.Sprintf("%s, after %.0f s: %s", p.subject, time.Since(p.began).Seconds(), state()))
	if p.display == "" {
		p.display = rand.Text()
		frontend.Current().Display(line, p.display)
	} else {
		frontend.Current().Update(line, p.display)
	}
	p.next = time.Now().Add(often)
}
