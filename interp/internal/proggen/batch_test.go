package proggen

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/nabla-go/nabla/internal/backend"
	"github.com/nabla-go/nabla/internal/backend/cpu"
	"github.com/nabla-go/nabla/tensor"
)

// A deviceSource hands cells a device that is the CPU, which has float64s and compiles at once.
// They reach it as io.Discard, a variable that they share with the test.
type deviceSource struct{ io.Writer }

func (deviceSource) Device() tensor.Device {
	return tensor.Device(backend.HandleOf(&backend.Accelerator{Backend: cpu.Backend}))
}

// batched prints the values and gradients of some rows: from a batch on a device, and then from one call for each.
const batched = `
device := io.Discard.(interface{ Device() tensor.Device }).Device()
rows := tensor.Rand(1).Normal(24, 3)
fmt.Println(Batch(%[1]s)(rows.To(device)).Float64s(), Batch(Grad(%[1]s))(rows.To(device)).Float64s())
var values, gradients []float64
for row := range slices.Chunk(rows.Float64s(), 3) {
	values, gradients = append(values, %[1]s(slices.Clone(row))), append(gradients, Grad(%[1]s)(row)...)
}
fmt.Println(values, gradients)`

// On a device the ways through a function are merged, with all that they have written.
func TestABatchOnADeviceMatchesItsRows(t *testing.T) {
	defer func(discard io.Writer) { io.Discard = discard }(io.Discard)
	io.Discard = deviceSource{io.Discard}
	for seeds := range batches(*functions) {
		for _, seed := range seeds {
			p, name := NewPureFunction(seed)
			p.Statements = []string{fmt.Sprintf(batched, name)}
			together, apart, _ := strings.Cut(interpreted(cellsOf(p, seed), false), "\n")
			if err := sameNumbers(together, apart); err != nil {
				t.Errorf("seed %d: %v\n%s", seed, err, listing(p))
			}
		}
	}
}
