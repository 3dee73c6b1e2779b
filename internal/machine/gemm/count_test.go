package gemm

import (
	"testing"

	"github.com/nabla-go/nabla/internal/machine/native"
)

// TestInstructionsOfNEONProduct stands in for timing, which an emulator cannot do. It runs on any processor.
func TestInstructionsOfNEONProduct(t *testing.T) {
	const instructionBytes, forTheLoop = 4, 2
	path := native.NEON
	w := tileWriter{Assembler: path.Assembler(path.Format(false)), rows: tileRows, vectors: vectorsThatFit(path.Registers())}
	w.term()
	instructions, products := w.Len()/instructionBytes+forTheLoop, w.rows*w.vectors
	t.Logf("%d instructions, of which %d multiply and add", instructions, products)
	if instructions > 2*products {
		t.Error("most of the inner loop is not arithmetic")
	}
}
