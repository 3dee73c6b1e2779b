package limit

import "fmt"

// A Failure says why there is no series.
type Failure struct {
	Kind Kind
	// Reason is a clause, such as "it nests logarithms more than two deep".
	Reason string
}

// A Kind sorts failures by what can be done about them.
type Kind uint8

// The kinds of failure.
const (
	// Refused means that nothing can.
	Refused Kind = iota
	// Undefined means that the function has no value on this side of the point.
	Undefined
	// Strayed means that the program was traced on another branch than the one just beside the point.
	Strayed
	// tooShort means that more terms may help.
	tooShort
)

func refuse(format string, args ...any) { panic(&Failure{Refused, fmt.Sprintf(format, args...)}) }

func undefined() { panic(&Failure{Undefined, "it has no value there"}) }

func wantMore() { panic(&Failure{tooShort, "its terms go on cancelling"}) }

// catch returns the Failure that run panics with, if any.
func catch(run func()) (failure *Failure) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case *Failure:
			failure = r
		default:
			panic(r)
		}
	}()
	run()
	return nil
}
