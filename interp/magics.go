package interp

import (
	"fmt"
	"go/types"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"
	"gonum.org/v1/gonum/stat"

	"github.com/nabla-go/nabla/interp/internal/assist"
	"github.com/nabla-go/nabla/interp/internal/check"
	"github.com/nabla-go/nabla/interp/internal/jit"
	"github.com/nabla-go/nabla/interp/internal/source"
	"github.com/nabla-go/nabla/interp/internal/vm"
)

var magicHelp = [][2]string{
	{"%%time", "shows how long the cell takes"},
	{"%timeit", "runs the rest of its line many times, and shows the time of one run"},
	{"%%timeit", "does the same for the rest of the cell"},
	{"%who", "lists the names that cells have defined"},
	{"%reset", "forgets them all, and stops every goroutine"},
	{"%set", "gives a variable a value of its type from text, as in %set rate 0.5"},
	{"%use", "FOLDER: lets cells import the packages of the module there"},
	{"%get", "MODULE@VERSION: fetches a module, and lets cells import its packages"},
	{"%test", "runs the Test functions of cells, or those of the package that follows"},
	{"%%sh", "runs the rest of the cell in a shell"},
	{"%help", "shows this text"},
}

const generalHelp = `A cell mixes Go's imports, declarations and statements, and shows its last value.
The standard library, tensor, autodiff, solve, display and gonum need no import:

    func f(x float64) float64 { return x * math.Sin(x) }
    Grad(f)(2)

Tab completes a name, and Shift-Tab or ?name describes it.

`

func magicNames() (names []string) {
	for _, entry := range magicHelp {
		names = append(names, entry[0])
	}
	return names
}

func checkMagics(magics []source.Magic) error {
	for _, m := range magics {
		var message string
		switch {
		case m.Name == "%%" && m.Argument == "": // where GoNB starts its main
			continue
		case !slices.Contains(magicNames(), m.Name) && m.Name != "%%":
			message = "unknown command " + m.Name
		case m.Name == "%use" && m.Argument == "":
			message = "%use needs a folder, as in %use ../model"
		case m.Name == "%get" && m.Argument == "":
			message = "%get needs a module, as in %get example.com/model@v1.2.3"
		case m.Name == "%use", m.Name == "%get", m.Name == "%test":
			continue
		case m.Name == "%%sh":
			message = "%%sh must stand alone on the first line of its cell"
		case m.Name == "%set" && !m.Leads:
			message = "%set must come before the code of its cell"
		case m.Name == "%set":
			continue
		case m.Argument != "" && m.Name+m.Argument != "%reset-f": // as in IPython, which would ask
			message = m.Name + " takes no arguments"
		case strings.HasPrefix(m.Name, "%%") && !m.Leads:
			message = m.Name + " must come first in its cell"
		default:
			continue
		}
		return source.Errors{{Pos: m.Pos, Message: message, Advice: "The commands are " + strings.Join(magicNames(), ", ") + "."}}
	}
	return nil
}

// runMagics runs those that come before the cell's code, or the others.
func (e *execution) runMagics(magics []source.Magic, leading bool) error {
	for _, m := range magics {
		switch {
		case m.Leads != leading:
		case m.Name == "%who":
			e.printTable("", e.definitions())
		case m.Name == "%help":
			e.printTable(generalHelp, magicHelp)
		case m.Name == "%reset":
			e.machine.StopAll()
			e.mu.Lock()
			e.linker.Reset()
			e.mu.Unlock()
			if e.wasReset != nil {
				e.wasReset()
			}
		case m.Name == "%set":
			if err := e.set(m); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *execution) printTable(preface string, rows [][2]string) {
	var b strings.Builder
	table := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintf(table, "%s\t%s\n", row[0], row[1])
	}
	_ = table.Flush() // a Builder cannot fail
	if len(rows) == 0 {
		b.WriteString("Nothing is defined yet.\n")
	}
	e.out.Stream("stdout", preface+b.String())
}

func (e *execution) definitions() (rows [][2]string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(e.names.Names())) {
		obj := e.names.Lookup(name).Object
		if _, isImport := obj.(*types.PkgName); !isImport && check.IsOurs(obj) {
			rows = append(rows, [2]string{name, assist.Summary(obj)})
		}
	}
	return rows
}

// runTimed runs a cell. With %%time it says how long that took, and what held its hot loops back.
func (e *execution) runTimed(main *vm.Function, magics []source.Magic) error {
	if !slices.ContainsFunc(magics, func(m source.Magic) bool { return m.Name == "%%time" }) {
		return e.run(main)
	}
	loops := e.linker.WatchLoops()
	started := time.Now()
	err := e.run(main)
	took, notes := time.Since(started), loops.Close()
	if err != nil {
		return err
	}
	lines := []string{"Wall time: " + duration(took.Seconds())}
	for _, note := range notes {
		lines = append(lines, e.heldBack(note)...)
	}
	e.out.Stream("stdout", strings.Join(lines, "\n")+"\n")
	return nil
}

func (e *execution) heldBack(note jit.Note) []string {
	loop, _ := e.locate(note.Loop)
	if note.Compiled {
		return e.excerpt(note.Site, fmt.Sprintf("the loop around %v is machine code, but leaves it in each turn for %s", loop, note.Why))
	}
	return e.excerpt(note.Site, fmt.Sprintf("the loop around %v stayed interpreted, since %s", loop, note.Why))
}

const (
	timeitRuns     = 7
	timeitShortest = 0.05 // seconds that one run of many loops must take
	timeitBudget   = 5.0  // seconds after which no further run starts
)

func (e *execution) timeit(run func(times int)) {
	seconds := func(times int) float64 {
		start := time.Now()
		run(times)
		return time.Since(start).Seconds()
	}
	loops := 1
	took := seconds(loops)
	for ; took < timeitShortest; took = seconds(loops) {
		loops *= 10
	}
	each := []float64{took / float64(loops)}
	for total := took; len(each) < timeitRuns && total < timeitBudget; total += took {
		took = seconds(loops)
		each = append(each, took/float64(loops))
	}
	mean, deviation := stat.PopMeanStdDev(each, nil)
	e.out.Stream("stdout", fmt.Sprintf("%s ± %s per loop (mean ± std. dev. of %s, %s each)\n",
		duration(mean), duration(deviation), count(len(each), "run"), count(loops, "loop")))
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(int64(n)) + " " + noun
}

// duration gives a time to three digits.
func duration(seconds float64) string {
	for _, unit := range []string{"s", "ms", "µs"} {
		if seconds >= 999.5 {
			return fmt.Sprintf("%.0f %s", seconds, unit)
		} else if seconds >= 0.9995 {
			return fmt.Sprintf("%.3g %s", seconds, unit)
		}
		seconds *= 1000
	}
	return fmt.Sprintf("%.3g ns", seconds)
}
