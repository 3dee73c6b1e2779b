package proggen

import (
	"context"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/nabla-go/nabla/internal/jupyter/frontend"
	"github.com/nabla-go/nabla/internal/jupyter/outcome"
	"github.com/nabla-go/nabla/internal/machine/mir"
	"github.com/nabla-go/nabla/interp"
)

func TestUnderACollectorThatNeverRests(t *testing.T) {
	again := exec.CommandContext(t.Context(), os.Args[0],
		"-test.run", "^Test(Numerical|DerivativesOfLoops)", "-seed", "1000", "-numerical", "6", "-functions", "2")
	again.Env = append(os.Environ(), "GOGC=1", "GODEBUG=gccheckmark=1")
	if out, err := again.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

// Each program is run without end, is interrupted at a random moment, and must then give what it gave before.
func TestInterruptsAtRandomMoments(t *testing.T) {
	t.Setenv(mir.Setting, "always")
	for seed := range uint64(20) {
		p, name := NewNumericalFunction(*firstSeed + seed)
		call := "ValueAndGrad(" + name + ")([]float64{0.3, -0.4, 0.9})"
		endless := "for { " + name + "([]float64{1, 2, 3}) }"
		if seed%2 == 1 {
			endless = "Grad(func(x []float64) float64 { for { x[0] = " + name + "(x) } })([]float64{1, 2, 3})"
		}
		session := interp.New()
		run := func(ctx context.Context, source string) (string, error) {
			var out console
			_, err := session.Execute(ctx, frontend.Cell{Source: source, Count: 1}, &out)
			return out.stdout.String(), err
		}
		before, err := run(t.Context(), strings.Join(p.Declarations, "\n")+"\nfmt.Println("+call+")")
		if err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Duration(rand.New(rand.NewPCG(seed, 3)).IntN(100_000))*time.Microsecond)
		if _, err := session.Execute(ctx, frontend.Cell{Source: endless, Count: 2}, outcome.Discard{}); err == nil {
			t.Errorf("seed %d: the loop ended by itself", seed)
		}
		cancel()
		after, err := run(t.Context(), "fmt.Println("+call+")")
		if err != nil || sameNumbers(after, before) != nil {
			t.Errorf("seed %d: it gave %s before the interrupt, and then %s%v", seed, before, after, err)
		}
		session.Close()
	}
}
