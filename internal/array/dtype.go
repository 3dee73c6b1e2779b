package array

// A DType is the type of an array's elements.
type DType uint8

// The dtypes. A Bool is stored as a uint8 that is 0 or 1.
const (
	Float64 DType = iota
	Float32
	Complex128
	Complex64
	Int64
	Int32
	Uint32
	Bool
	NumDTypes
)

// A Kind groups dtypes that differ only in width. Each kind embeds in the next.
type Kind uint8

// The kinds.
const (
	Boolean Kind = iota
	Integer
	Real
	Complex
)

var dtypes = [NumDTypes]struct {
	name    string
	kind    Kind
	bytes   int
	storage storage
}{
	Float64:    {"float64", Real, 8, slicesOf[float64]{}},
	Float32:    {"float32", Real, 4, slicesOf[float32]{}},
	Complex128: {"complex128", Complex, 16, slicesOf[complex128]{}},
	Complex64:  {"complex64", Complex, 8, slicesOf[complex64]{}},
	Int64:      {"int64", Integer, 8, slicesOf[int64]{}},
	Int32:      {"int32", Integer, 4, slicesOf[int32]{}},
	Uint32:     {"uint32", Integer, 4, slicesOf[uint32]{}},
	Bool:       {"bool", Boolean, 1, slicesOf[uint8]{}},
}

func (d DType) String() string { return dtypes[d].name }

// Kind returns the kind of d.
func (d DType) Kind() Kind { return dtypes[d].kind }

// Bytes returns the size of one element.
func (d DType) Bytes() int { return dtypes[d].bytes }

// Inexact reports whether d is real or complex, and so can have a derivative.
func (d DType) Inexact() bool { return d <= Complex64 }

// RealPart returns the dtype of the real part of a d.
func (d DType) RealPart() DType {
	switch d {
	case Complex128:
		return Float64
	case Complex64:
		return Float32
	}
	return d
}

// Promote returns the dtype in which an a and a b are combined, as NumPy does.
func Promote(a, b DType) DType {
	if a.Kind() < b.Kind() {
		a, b = b, a
	}
	switch {
	case a == b || b == Bool || (a == Complex64 && b == Float32):
		return a
	case a.Kind() == Integer:
		return Int64
	case a.Kind() == Real:
		return Float64
	}
	return Complex128
}
