package interp_test

import (
	"strings"
	"testing"

	"github.com/nabla-go/nabla/internal/machine/mir"
)

func TestTranscriptsWithMachineCodeFromTheFirstTurn(t *testing.T) {
	t.Setenv(mir.Setting, "always")
	names := []string{
		"go", "corners", "programs-traced", "redefine", "escapes", "leaving", "complex", "suspects", "arguments",
	}
	for _, name := range names {
		for _, c := range readCases(t, "testdata/"+name+".txt") {
			t.Run(name+"/"+c.name, c.run)
		}
	}
}

func TestTimeNamesWhatHeldALoopBack(t *testing.T) {
	out := open(t).run(`%%time
counts, sum := map[string]int{}, 0.0
for i := range 5000 {
	counts[strconv.Itoa(i%10)]++
}
for i := range 5000 {
	x := float64(i)
	sum += (x*x + 3*x - 1) / (x*x*x + 2*x + 7)
	counts["a"] = i
}
for i := range 5000 { sum += float64(i) }
Laplacian(func(x float64) float64 { for range 5000 { x = math.Sin(x) }; return x })(1)`)
	got := out.stdout.String()
	for _, want := range []string{
		"In[1]:4:9: the loop around In[1]:4:", "stayed interpreted, since most of it is work for the interpreter, such as a call of strconv.Itoa",
		"In[1]:9:8: the loop around In[1]:7:", "is machine code, but leaves it in each turn for a map",
		"as for Laplacian or Explain",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%s", want, got)
		}
	}
	if strings.Contains(got, "In[1]:11:") {
		t.Errorf("a loop that is all machine code is named:\n%s", got)
	}
}
