package cuda

import (
	"fmt"
	"runtime"
	"unsafe"

	"github.com/nabla-go/nabla/gpu/internal/dynamic"
	"github.com/nabla-go/nabla/gpu/internal/engine"
	"github.com/nabla-go/nabla/gpu/internal/plan"
	"github.com/nabla-go/nabla/internal/array"
)

type gemm func(handle uintptr, transposeA, transposeB, m, n, k int32, alpha unsafe.Pointer,
	a uint64, leadingA int32, nextA int64, b uint64, leadingB int32, nextB int64,
	beta unsafe.Pointer, c uint64, leadingC int32, nextC int64, count int32) int32

// A cublas is in its default mode, which does not round a float32 to TF32.
type cublas struct {
	handle uintptr
	api    struct {
		Create func(*uintptr) int32 `c:"cublasCreate_v2"`
		Single gemm                 `c:"cublasSgemmStridedBatched"`
		Double gemm                 `c:"cublasDgemmStridedBatched"`
	}
}

// loadBLAS returns nil if there is no cuBLAS that works with a driver of some major version.
func loadBLAS(driver int) *cublas {
	var names []string
	for major := driver; major >= 12; major-- {
		if runtime.GOOS == "windows" {
			names = append(names, fmt.Sprintf("cublas64_%d.dll", major))
		} else {
			names = append(names, fmt.Sprint("libcublas.so.", major))
		}
	}
	library, err := dynamic.Find("NABLA_CUBLAS_LIB", toolkits(), names)
	b := new(cublas)
	if err != nil || library.Bind(&b.api) != nil {
		return nil
	}
	return b
}

// The statuses of cublas_api.h. It fails to start when the card is full.
const (
	notInitialized   = 1
	allocationFailed = 3
)

// blasError returns the driver's own error if it has one, since cuBLAS hides that the device is broken.
func (d *device) blasError(status int32) error {
	if status == 0 {
		return nil
	}
	if err := d.synchronize(); err != nil {
		return err
	}
	if status == notInitialized || status == allocationFailed {
		return engine.ErrFull
	}
	return fmt.Errorf("cuBLAS fails with status %d", status)
}

// Multiply asks for Bᵀ·Aᵀ, since to cuBLAS a row-major matrix is its own transpose.
func (d *device) Multiply(p *plan.Product, a, b, out engine.Memory) error {
	blas := d.blas()
	if blas.handle == 0 {
		var handle uintptr
		if err := d.blasError(blas.api.Create(&handle)); err != nil {
			return err
		}
		blas.handle = handle
	}
	multiply, one, zero := blas.api.Double, unsafe.Pointer(new(1.0)), unsafe.Pointer(new(0.0))
	if p.Out.DType == array.Float32 {
		multiply, one = blas.api.Single, unsafe.Pointer(new(float32(1)))
	}
	operation := map[bool]int32{false: 0, true: 1}
	start := func(m engine.Memory, of plan.Matrices) uint64 {
		return uint64(m) + uint64(of.Offset*p.Out.DType.Bytes())
	}
	status := multiply(blas.handle, operation[p.B.Transposed], operation[p.A.Transposed], int32(p.N), int32(p.M), int32(p.K), one,
		start(b, p.B), int32(p.B.Leading), int64(p.B.Next), start(a, p.A), int32(p.A.Leading), int64(p.A.Next),
		zero, uint64(out), int32(p.N), int64(p.M*p.N), int32(p.Count))
	return d.blasError(status)
}
