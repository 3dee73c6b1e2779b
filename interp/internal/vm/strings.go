package vm

import "unicode/utf8"

// Concatenate is + for strings.
func Concatenate(result, x, y Var) Op {
	return func(fr *Frame) {
		a, b := *ref[string](fr, x), *ref[string](fr, y)
		fr.thread.reserveGrowth("a string", len(a)+len(b), 1)
		*ref[string](fr, result) = a + b
	}
}

// NextRune advances a range over the string x, which has reached the offset in position.
func NextRune(ok, index, char, x, position Var) Op {
	return func(fr *Frame) {
		at := ref[int](fr, position)
		r, size := utf8.DecodeRuneInString((*ref[string](fr, x))[*at:])
		*ref[bool](fr, ok), *ref[int](fr, index), *ref[rune](fr, char) = size > 0, *at, r
		*at += size
	}
}

// StringToSlice converts a string to a slice of bytes or runes.
func StringToSlice(result Var, element *Layout, x Var) Op {
	return func(fr *Frame) {
		s := *ref[string](fr, x)
		fr.thread.reserve(len(s), element.size)
		if element.size == 1 {
			*ref[[]byte](fr, result) = []byte(s)
		} else {
			*ref[[]rune](fr, result) = []rune(s)
		}
		made := ref[slice](fr, result)
		fr.allocated(made.data, uintptr(made.cap)*element.size)
	}
}

// SliceToString converts a slice of bytes or runes to a string.
func SliceToString(result Var, element *Layout, x Var) Op {
	return func(fr *Frame) {
		fr.read(element, ref[slice](fr, x).data, ref[slice](fr, x).len)
		if element.size == 1 {
			*ref[string](fr, result) = string(*ref[[]byte](fr, x))
		} else {
			*ref[string](fr, result) = string(*ref[[]rune](fr, x))
		}
	}
}

// RuneToString converts an integer to a string.
func RuneToString(result, x Var) Op {
	return func(fr *Frame) {
		code := fr.integer(x)
		if code != int(rune(code)) {
			code = utf8.RuneError
		}
		*ref[string](fr, result) = string(rune(code))
	}
}
