// Package errors gives a body to the generic of the standard errors.
package errors

// AsType returns the first error in err's tree that is an E.
func AsType[E error](err error) (E, bool) {
	if match, ok := err.(E); ok { //nolint:errorlint // This is the walk that unwraps.
		return match, true
	}
	if converter, ok := err.(interface{ As(any) bool }); ok {
		if target := new(E); converter.As(target) {
			return *target, true
		}
	}
	for _, cause := range causes(err) {
		if match, ok := AsType[E](cause); ok {
			return match, true
		}
	}
	var zero E
	return zero, false
}

func causes(err any) []error {
	switch err := err.(type) {
	case interface{ Unwrap() error }:
		return []error{err.Unwrap()}
	case interface{ Unwrap() []error }:
		return err.Unwrap()
	}
	return nil
}
