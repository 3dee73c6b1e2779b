package cuda

import (
	"errors"
	"fmt"
	"runtime"
	"unsafe"

	"github.com/nabla-go/nabla/gpu/internal/dynamic"
	"github.com/nabla-go/nabla/gpu/internal/engine"
	"github.com/nabla-go/nabla/gpu/internal/plan"
	"github.com/nabla-go/nabla/internal/array"
)

// lapack is the part of cusolverDn.h for one dtype, whose letter takes the place of the question mark. A uint64 is an address on the device.
type lapack struct {
	PotrfRoom func(h uintptr, uplo, n int32, a uint64, lda int32, room *int32) int32                `c:"cusolverDn?potrf_bufferSize"`
	GetrfRoom func(h uintptr, m, n int32, a uint64, lda int32, room *int32) int32                   `c:"cusolverDn?getrf_bufferSize"`
	GeqrfRoom func(h uintptr, m, n int32, a uint64, lda int32, room *int32) int32                   `c:"cusolverDn?geqrf_bufferSize"`
	OrgqrRoom func(h uintptr, m, n, k int32, a uint64, lda int32, tau uint64, room *int32) int32    `c:"cusolverDn?orgqr_bufferSize"`
	SyevdRoom func(h uintptr, job, uplo, n int32, a uint64, lda int32, w uint64, room *int32) int32 `c:"cusolverDn?syevd_bufferSize"`
	GesvdRoom func(h uintptr, m, n int32, room *int32) int32                                        `c:"cusolverDn?gesvd_bufferSize"`

	Potrf func(h uintptr, uplo, n int32, a uint64, lda int32, work uint64, room int32, info uint64) int32 `c:"cusolverDn?potrf"`

	Getrf func(h uintptr, m, n int32, a uint64, lda int32, work, swaps, info uint64) int32 `c:"cusolverDn?getrf"`

	Getrs func(h uintptr, transposed, n, k int32, a uint64, lda int32,
		swaps, b uint64, ldb int32, info uint64) int32 `c:"cusolverDn?getrs"`

	Geqrf func(h uintptr, m, n int32, a uint64, lda int32, tau, work uint64, room int32, info uint64) int32 `c:"cusolverDn?geqrf"`

	Orgqr func(h uintptr, m, n, k int32, a uint64, lda int32,
		tau, work uint64, room int32, info uint64) int32 `c:"cusolverDn?orgqr"`

	Syevd func(h uintptr, job, uplo, n int32, a uint64, lda int32,
		w, work uint64, room int32, info uint64) int32 `c:"cusolverDn?syevd"`

	Gesvd func(h uintptr, jobU, jobVT int8, m, n int32, a uint64, lda int32, s, u uint64, ldu int32,
		vt uint64, ldvt int32, work uint64, room int32, unconverged, info uint64) int32 `c:"cusolverDn?gesvd"`
}

const (
	upperTriangle = 1   // CUBLAS_FILL_MODE_UPPER
	withVectors   = 1   // CUSOLVER_EIG_MODE_VECTOR
	thin          = 'S' // as many singular vectors as values
)

type cusolver struct {
	handle uintptr
	api    struct {
		Create func(*uintptr) int32 `c:"cusolverDnCreate"`
	}
	single, double lapack
}

// loadSolver returns nil if there is no cuSOLVER that works with a driver of some major version. Its own is one less.
func loadSolver(driver int) *cusolver {
	var names []string
	for major := driver - 1; major >= 11; major-- {
		if runtime.GOOS == "windows" {
			names = append(names, fmt.Sprintf("cusolver64_%d.dll", major))
		} else {
			names = append(names, fmt.Sprint("libcusolver.so.", major))
		}
	}
	library, err := dynamic.Find("NABLA_CUSOLVER_LIB", toolkits(), names)
	s := new(cusolver)
	if err != nil || errors.Join(library.Bind(&s.api), library.BindAs(&s.single, "S"), library.BindAs(&s.double, "D")) != nil {
		return nil
	}
	return s
}

// A solving is a routine under way. After an error it does nothing more.
type solving struct {
	*device
	*lapack
	*plan.Routine
	h       uintptr
	m, n, k int32
	// The workspace has the status, the swaps of rows, and then room for some elements.
	info, swaps, work uint64
	room              int32
	err               error
}

// Factorise changes nothing if it fails for want of its own workspace. Any later shortage is a plain error, as the records are spoiled.
func (d *device) Factorise(r *plan.Routine, records engine.Memory) error {
	library := d.solver()
	s := &solving{device: d, lapack: &library.double, Routine: r, m: int32(r.M), n: int32(r.N), k: int32(r.K)}
	if r.Records.DType == array.Float32 {
		s.lapack = &library.single
	}
	if library.handle == 0 {
		var handle uintptr
		const notInitialized, allocationFailed = 1, 2
		status := library.api.Create(&handle)
		if status == notInitialized || status == allocationFailed {
			return engine.ErrFull
		}
		if s.check(status); s.err != nil {
			return s.err
		}
		library.handle = handle
	}
	s.h = library.handle
	if s.reserve(uint64(records)); s.err != nil {
		return s.err
	}
	defer d.Free(engine.Memory(s.info))
	length := r.Records.Size / r.Count
	for i := 0; i < r.Count && s.err == nil; i++ {
		record := s.after(uint64(records), i*length)
		status, sign := s.apply(record)
		tail := array.Convert(&array.Array{Type: array.Type{Shape: []int{2}}, Data: []float64{status, sign}}, r.Records.DType)
		s.note(d.write(s.after(record, length-2), engine.BytesOf(tail)))
	}
	if errors.Is(s.err, engine.ErrFull) {
		return errors.New("cuSOLVER has run out of memory")
	}
	return s.err
}

func (s *solving) note(err error) {
	if s.err == nil {
		s.err = err
	}
}

// check notes the driver's own error if it has one, since cuSOLVER hides that the device is broken.
func (s *solving) check(status int32) {
	if status != 0 {
		s.note(s.synchronize())
		s.note(fmt.Errorf("cuSOLVER fails with status %d", status))
	}
}

func (s *solving) after(address uint64, elements int) uint64 {
	return address + uint64(elements*s.Records.DType.Bytes())
}

func (s *solving) reserve(a uint64) {
	second := s.after(a, s.M*s.N)
	switch s.Method {
	case plan.Cholesky:
		s.check(s.PotrfRoom(s.h, upperTriangle, s.n, a, s.n, &s.room))
	case plan.LU:
		s.check(s.GetrfRoom(s.h, s.n, s.n, a, s.n, &s.room))
	case plan.Eigen:
		s.check(s.SyevdRoom(s.h, withVectors, upperTriangle, s.n, a, s.n, second, &s.room))
	case plan.Orthogonal:
		var forQ int32
		s.check(s.GeqrfRoom(s.h, s.m, s.n, a, s.m, &s.room))
		s.check(s.OrgqrRoom(s.h, s.m, s.n, s.n, a, s.m, second, &forQ))
		s.room = max(s.room, forQ)
	case plan.Singular:
		s.check(s.GesvdRoom(s.h, s.m, s.n, &s.room))
	}
	if s.err != nil {
		return
	}
	const alignment = 256
	header := alignment + (4*s.N+alignment-1)/alignment*alignment
	s.info, s.err = s.allocate(header + int(s.room)*s.Records.DType.Bytes())
	s.swaps, s.work = s.info+alignment, s.info+uint64(header)
}

// apply does one record, and returns its last two numbers.
func (s *solving) apply(a uint64) (status, sign float64) {
	second := s.after(a, s.M*s.N)
	switch s.Method {
	case plan.Cholesky:
		s.check(s.Potrf(s.h, upperTriangle, s.n, a, s.n, s.work, s.room, s.info))
	case plan.Eigen:
		s.check(s.Syevd(s.h, withVectors, upperTriangle, s.n, a, s.n, second, s.work, s.room, s.info))
	case plan.Orthogonal:
		s.check(s.Geqrf(s.h, s.m, s.n, a, s.m, second, s.work, s.room, s.info))
		s.check(s.Orgqr(s.h, s.m, s.n, s.n, a, s.m, second, s.work, s.room, s.info))
	case plan.Singular:
		values := s.after(second, s.M*s.N)
		vt := s.after(values, s.N)
		spare := s.after(vt, s.N*s.N)
		s.check(s.Gesvd(s.h, thin, thin, s.m, s.n, a, s.m, values, second, s.m, vt, s.n, s.work, s.room, spare, s.info))
	default:
		return s.solve(a, second)
	}
	return s.status(), 1
}

func (s *solving) solve(a, b uint64) (status, sign float64) {
	swaps := make([]int32, s.N) // row i changes places with this one, counted from 1
	if s.Method == plan.LU {
		s.check(s.Getrf(s.h, s.n, s.n, a, s.n, s.work, s.swaps, s.info))
		status = s.status()
		s.note(s.read(s.swaps, bytesOf(swaps)))
	} else {
		for i := range swaps {
			swaps[i] = int32(i + 1)
		}
		s.note(s.write(s.swaps, bytesOf(swaps)))
	}
	if s.K > 0 && status == 0 && s.err == nil {
		var transposed int32
		if s.Method == plan.UpperTransposed {
			transposed = 1
		}
		s.check(s.Getrs(s.h, transposed, s.n, s.k, a, s.n, s.swaps, b, s.n, s.info))
		status = s.status()
	}
	sign = 1
	for i, other := range swaps {
		if int(other) != i+1 {
			sign = -sign
		}
	}
	return status, sign
}

// status returns what the last call says of its matrix, which is 0 if all is well.
func (s *solving) status() float64 {
	info := []int32{0}
	s.note(s.read(s.info, bytesOf(info)))
	if info[0] < 0 {
		s.note(fmt.Errorf("cuSOLVER refuses its argument %d", -info[0]))
	}
	return float64(info[0])
}

func bytesOf(numbers []int32) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(&numbers[0])), 4*len(numbers))
}
