package slices

import "math"

// Clone returns a shallow copy, nil for nil.
func Clone[S ~[]E, E any](s S) S {
	if s == nil {
		return nil
	}
	return append(S{}, s...)
}

// Clip drops spare capacity.
func Clip[S ~[]E, E any](s S) S { return s[:len(s):len(s)] }

// Grow makes room to append n elements.
func Grow[S ~[]E, E any](s S, n int) S {
	if n < 0 {
		panic("cannot be negative")
	}
	spare := cap(s) - len(s)
	if n <= spare {
		return s
	}
	grown := append(s[:cap(s)], make(S, n-spare)...)
	return grown[:len(s)]
}

// Concat joins slices into a new one, nil if it is empty.
func Concat[S ~[]E, E any](slices ...S) S {
	total := 0
	for _, s := range slices {
		if len(s) > math.MaxInt-total {
			panic("len out of range")
		}
		total += len(s)
	}
	joined := Grow(S(nil), total)
	for _, s := range slices {
		joined = append(joined, s...)
	}
	return joined
}

// Repeat returns count copies of x in a new slice, never nil.
func Repeat[S ~[]E, E any](x S, count int) S {
	switch {
	case count < 0:
		panic("cannot be negative")
	case count > 0 && len(x) > math.MaxInt/count:
		panic("the result of (len(x) * count) overflows")
	}
	all := make(S, len(x)*count)
	for filled := copy(all, x); filled < len(all); filled *= 2 {
		copy(all[filled:], all[:filled])
	}
	return all
}

// Insert puts v before s[i].
func Insert[S ~[]E, E any](s S, i int, v ...E) S {
	tail := s[i:]
	v = Clone(v) // v may lie in s
	longer := append(s, v...)
	copy(longer[i+len(v):], tail)
	copy(longer[i:], v)
	return longer
}

// Delete removes s[i:j], and zeroes the elements that fall off the end.
func Delete[S ~[]E, E any](s S, i, j int) S {
	gone := s[i:j:len(s)]
	copy(s[i:], s[j:])
	return truncate(s, len(s)-len(gone))
}

// Replace puts v in the place of s[i:j].
func Replace[S ~[]E, E any](s S, i, j int, v ...E) S {
	room := len(s[i:j])
	_ = s[j:]
	v = Clone(v) // v may lie in s
	if len(v) > room {
		s = Insert(s, j, v[room:]...)
	} else {
		s = Delete(s, i+len(v), j)
	}
	copy(s[i:], v)
	return s
}

// DeleteFunc removes the elements for which del holds.
func DeleteFunc[S ~[]E, E any](s S, del func(E) bool) S {
	kept := 0
	for i := range s {
		if !del(s[i]) {
			s[kept] = s[i]
			kept++
		}
	}
	return truncate(s, kept)
}

// Compact keeps the first of each run of equal elements.
func Compact[S ~[]E, E comparable](s S) S {
	return CompactFunc(s, func(a, b E) bool { return a == b })
}

// CompactFunc is Compact with the caller's equality.
func CompactFunc[S ~[]E, E any](s S, eq func(E, E) bool) S {
	kept := 0
	for i := range s {
		if i == 0 || !eq(s[i], s[i-1]) {
			s[kept] = s[i]
			kept++
		}
	}
	return truncate(s, kept)
}

func truncate[S ~[]E, E any](s S, n int) S {
	clear(s[n:])
	return s[:n]
}

// Reverse reverses s in place.
func Reverse[S ~[]E, E any](s S) {
	for i := range len(s) / 2 {
		mirror := len(s) - 1 - i
		s[i], s[mirror] = s[mirror], s[i]
	}
}
