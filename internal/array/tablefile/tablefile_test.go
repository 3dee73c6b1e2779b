package tablefile

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/nabla-go/nabla/internal/array"
)

func read(text string) (string, error) {
	a, err := Read(strings.NewReader(text), int64(len(text)))
	if err != nil {
		return "", err
	}
	return fmt.Sprint(a.Shape, a.Data), nil
}

func TestOneTableAsItIsReallySaved(t *testing.T) {
	const want = "[2 2] [1.5 -2 1234.25 4]"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("x\ty\r\n1.5\t-2\r\n1234.25\t4\r\n")
	for name, text := range map[string]string{
		"bare":                  "1.5,-2\n1234.25,4",
		"header":                "x,y\n1.5,-2\n1234.25,4\n",
		"BOM and no header":     "\ufeff1.5,-2\r\n1234.25,4\r\n",
		"UTF-16":                utf16,
		"Windows-1252":          "Gr\xf6\xdfe;\xb0C\n1,5;-2\n1234,25;4\n",
		"carriage returns":      "x,y\r1.5,-2\r1234.25,4\r",
		"doubled returns":       "x,y\r\r\n1.5,-2\r\r\n1234.25,4\r\r\n",
		"decimal commas":        "x;y\n1,5;-2\n1234,25;4\n",
		"semicolons":            "x, in m;y, in s\n1.5;-2\n1234.25;4\n",
		"tabs and commas":       "1,5\t-2\n1234,25\t4\n",
		"quoted commas":         "x,y\n\"1,5\",-2\n\"1234,25\",4\n",
		"bars":                  "x|y\n1.5|-2\n1234.25|4\n",
		"NumPy's savetxt":       "# x and y\n 1.5e+00  -2.0e+00\n 1.23425e+03   4.0e+00 \n",
		"thousands commas":      "1.5,-2\n\"1,234.25\",4\n",
		"thousands points":      "1,5;-2\n1.234,25;4\n",
		"thousands spaces":      "1,5;−2\n1\u00a0234,25;4\n",
		"quotes and spaces":     "\"x\", \"y\"\n\"1.5\", \"-2\"\n 1234.25 , +4\n",
		"empty rows":            "\nx,y\n\n1.5,-2\n,\n  \n1234.25,4\n,\n,\n\n",
		"empty margins":         ",,,\n,x,y,\n,1.5,-2,\n,1234.25,4,\n",
		"title":                 "Run 7; morning, dry\n\nx,y\n1.5,-2\n1234.25,4\n",
		"title with a number":   "Run, 7\nx;y\n1,5;-2\n1234,25;4\n",
		"padded title":          "Results,\nx,y\n1.5,-2\n1234.25,4\n",
		"title alone":           "Results\n1.5,-2\n1234.25,4\n",
		"details":               "Exported,2024-01-02\nSamples,2\nx,y\n1.5,-2\n1234.25,4\n",
		"units":                 "x,y\nm,m/s\n1.5,-2\n1234.25,4\n",
		"signs as units":        "x,y\ns,1/s\n1.5,-2\n1234.25,4\n",
		"percent as a unit":     "x;y\n%;kg\n1,5;-2\n1234,25;4\n",
		"comment with a number": "# run 7\n1.5 -2\n1234.25 4\n",
		"two-line name":         "\"x\nin m\",y\n1.5,-2\n1234.25,4\n",
		"names with digits":     "x,2nd\n1.5,-2\n1234.25,4\n",
		"sep line":              "sep=;\r\nx;y\r\n1,5;-2\r\n1234,25;4\r\n",
	} {
		if got, err := read(text); got != want {
			t.Errorf("%s: got %s, %v", name, got, err)
		}
	}
}

func TestOtherTables(t *testing.T) {
	for text, want := range map[string]string{
		"x,y\n,2\n3,\n":                       "[2 2] [NaN 2 3 NaN]",
		"1\t\t3\n\t5\t6\n":                    "[2 3] [1 NaN 3 NaN 5 6]",
		"x,y\n1,\n2,\n":                       "[2 2] [1 NaN 2 NaN]",
		"NaN,-inf\nInfinity,1\n":              "[2 2] [NaN -Inf +Inf 1]",
		"x\n\"\"\n1\n\n\"\"\r\n2\n":           "[4 1] [NaN 1 NaN 2]",
		"# made today\n# by a script\n1\t2\n": "[1 2] [1 2]",
		"Source: a survey\nx\n1\n":            "[1 1] [1]",
		",0,1\n0,1.5,2\n1,3,4\n":              "[2 3] [0 1.5 2 1 3 4]",
		",0,1\n5,1.5,2\n":                     "[2 3] [NaN 0 1 5 1.5 2]",
		"7":                                   "[1 1] [7]",
		"height, m\n1.5\n2\n":                 "[2 1] [1.5 2]",
		"height in 2020\n1.5\n2\n":            "[2 1] [1.5 2]",
		"Results\n\nx\n(m)\n1\n":              "[1 1] [1]",
		"x\n1,5\n2\n":                         "[2 1] [1.5 2]",
		"sep=;\nx\n1,5\n2,5\n":                "[2 1] [1.5 2.5]",
		"1,5\n2,5\n":                          "[2 2] [1 5 2 5]",
		"1.234,5.678\n":                       "[1 2] [1.234 5.678]",
		"1.234\t5.678\n":                      "[1 2] [1.234 5.678]",
		"1,234;5,678\n":                       "[1 2] [1.234 5.678]",
		"1.234;0.678\n":                       "[1 2] [1.234 0.678]",
		"1.234;0,5\n":                         "[1 2] [1234 0.5]",
		"\"1,234\",\"1,234,567\"\n":           "[1 2] [1234 1.234567e+06]",
		"x;y\n1,5E-03;1'000\n2;,5\n":          "[2 2] [0.0015 1000 2 0.5]",
	} {
		if got, err := read(text); got != want {
			t.Errorf("%q: got %s, %v, want %s", text, got, err, want)
		}
	}
}

func TestBadTablesAreRefusedWithTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                            "it is empty",
		" \n,\n":                      "is not a number",
		"x,y\n":                       "no row of numbers",
		"x,y\n1,2\n\n3,abc\n":         `row 4, column 2: "abc" is not a number`,
		"x,y\nabout 1,2\n3,4\n":       `row 2, column 1: "about 1" is not a number`,
		"1,oops\n3,4\n":               `row 1, column 2: "oops"`,
		"x,y\nn/a,#DIV/0!\n3,4\n":     `row 2, column 1: "n/a"`,
		"x,y\n,oops\n3,4\n":           `row 2, column 2: "oops"`,
		"x,y\nunknown,unknown\n3,4\n": `row 2, column 1: "unknown"`,
		"x,y\n-,-\n3,4\n":             `row 2, column 1: "-"`,
		"x\noops\n3\n":                `row 2, column 1: "oops"`,
		"x,y\n(5),(6)\n1,2\n":         `row 2, column 1: "(5)"`,
		"\"\"\n":                      "no row of numbers",
		"#N/A\n3\n":                   `row 1, column 1: "#N/A"`,
		"1.5kg\n3\n":                  `row 1, column 1: "1.5kg"`,
		"x,kind\n5.1,setosa\n":        `row 2, column 2: "setosa"`,
		"x,y\n1,2\nx,y\n3,4\n":        `row 3, column 1: "x"`,
		"1,0x10\n":                    `"0x10" is not`,
		"1,1_0\n":                     `"1_0" is not`,
		"1,1e999\n":                   `"1e999" is not`,
		"1;01.02.2024\n":              `"01.02.2024" is not`,
		"1,2\n3\n":                    "row 2 ends at column 1, and row 1 at column 2",
		"x,y\n1,5,2,5\n":              "row 1 ends at column 2, and row 2 at column 4",
		"1.5;2,5\n":                   `mixes decimal points (row 1, column 1: "1.5") and decimal commas (row 1, column 2: "2,5")`,
		"x;y\n1.234;2\n":              `row 2, column 1: "1.234" could be 1.234 or 1234`,
		"\"1,234\",2\n":               "could be 1.234 or 1234",
		"x\n1,5\n2,5\n":               `"1,5" could be one number or several`,
		"PK\x03\x04\x00\x00":          "neither a .npy file nor text",
		strings.Repeat("a\n\n", 300):  "no row of numbers among its first 200",
	} {
		if got, err := read(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %s, %v, want %s", text, got, err, want)
		}
	}
}

func TestAHugeFileIsRefusedUnread(t *testing.T) {
	if _, err := Read(nil, 1<<40); err == nil || !strings.Contains(err.Error(), "limit of 2 GiB") {
		t.Error(err)
	}
}

func TestWhatIsWrittenReadsBackExactly(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for trial := range 500 {
		a := array.New(array.Type{Shape: []int{1 + r.IntN(3), 1 + r.IntN(3)}})
		for i := range a.Size() {
			a.Data.([]float64)[i] = []float64{
				math.Float64frombits(r.Uint64()), float64(r.IntN(1000)), float64(r.IntN(1e5)) / 1000, math.NaN(), math.Inf(-1), math.Copysign(0, -1),
			}[r.IntN(6)]
		}
		var file bytes.Buffer
		if err := Write(&file, a, ",\t"[trial%2]); err != nil {
			t.Fatal(err)
		}
		if got, err := read(file.String()); got != fmt.Sprint(a.Shape, a.Data) {
			t.Fatalf("%q reads as %s, %v", &file, got, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add("Title\n\nx;y\n1,5;\"2\"\r\n;4\n")
	f.Add("x\n1 234\n5\n")
	f.Fuzz(func(t *testing.T, text string) {
		if a, err := Read(strings.NewReader(text), -1); err == nil && (a.Size() == 0 || a.Size() != len(a.Float64s())) {
			t.Errorf("the shape %v came with %d numbers", a.Shape, len(a.Float64s()))
		}
	})
}

func BenchmarkRead(b *testing.B) {
	text := []byte(strings.Repeat("0.123456789,12.5,-3e-7,42\n", 100_000))
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		if _, err := Read(bytes.NewReader(text), int64(len(text))); err != nil {
			b.Fatal(err)
		}
	}
}
