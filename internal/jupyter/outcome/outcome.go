// Package outcome turns any way that a cell can fail into one report, for the
// kernel and for a notebook that runs without it.
package outcome

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"

	"github.com/nabla-go/nabla/internal/jupyter/frontend"
)

// stderr stays the process's own, even after an evaluator has taken over os.Stderr.
var stderr = os.Stderr

// Protect turns a fault in the evaluator into an error, which keeps the user's variables.
func Protect[T any](f func() (T, error)) (result T, err error) {
	defer func() {
		if r := recover(); r != nil {
			fmt.Fprintf(stderr, "nabla: panic: %v\n%s", r, debug.Stack())
			err = &frontend.Error{Name: "internal error", Message: fmt.Sprintf("this is a fault in nabla: %v", r)}
		}
	}()
	return f()
}

// A Report is a failure with all of its fields filled in.
type Report frontend.Error

// Of returns the Report of an error.
func Of(err error) Report {
	report := Report{Name: "error", Message: err.Error()}
	if failure, ok := errors.AsType[*frontend.Error](err); ok {
		report = Report(*failure)
	}
	if len(report.Lines) == 0 {
		report.Lines = []string{report.Name + ": " + report.Message}
	}
	return report
}

// Content returns the fields that an error has in a message and in a notebook.
func (r Report) Content() map[string]any {
	return map[string]any{"ename": r.Name, "evalue": r.Message, "traceback": r.Lines}
}
