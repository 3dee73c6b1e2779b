package tablefile

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/nabla-go/nabla/internal/array"
)

func readColumns(text string, names ...string) (string, error) {
	a, err := ReadColumns(strings.NewReader(text), int64(len(text)), names)
	if err != nil {
		return "", err
	}
	return fmt.Sprint(a.Shape, a.Data), nil
}

func TestColumnsAreTakenByName(t *testing.T) {
	const want = "[2 2] [-2 1.5 4 1234.25]"
	for name, text := range map[string]string{
		"labels and dates":  "Sample;Date;X;Y\nA;01.03.2026;1,5;-2\nB;02.03.2026;1234,25;4\n",
		"quoted labels":     "\"who\",\"x\",\"y\"\n\"Lee, A.\nand \"\"B\"\"\",1.5,-2\n5\" pipe,1234.25,4\n",
		"title and details": "Run 7\nx,mm\nGain,20\n\nid,x,y\nA,1.5,-2\nB,1234.25,4\n",
		"details as wide":   "y,x\nOperator,Ann\nx,y\n1.5,-2\n1234.25,4\n",
		"units":             "id,x,y\n,m,m/s\nA,1.5,-2\nB,1234.25,4\n",
		"units in brackets": "day,x,y\nname,(m),[s]\nA,1.5,-2\nB,1234.25,4\n",
		"pandas":            ",x,y\n0,1.5,-2\n1,1234.25,4\n",
		"savetxt":           "# made today\n# x y\n1.5 -2\n1234.25 4\n# end\n",
		"hash and commas":   "#x,y\n1.5,-2\n1234.25,4\n",
		"numbered rows":     "#,x,y\n1,1.5,-2\n2,1234.25,4\n",
		"labels with #":     "colour,x,y\n#red,1.5,-2\n# gone,7,7\n#0f0,1234.25,4\n",
		"Markdown":          "| id | x | y |\n|---|---|---|\n| A | 1.5 | -2 |\n| B | 1234.25 | 4 |\n",
		"letter case":       "X,x,y\n9,1.5,-2\n9,1234.25,4\n",
		"mixed elsewhere":   "version;x;y\n1.5;1,5;-2\n2.0;1234,25;4\n",
		"total as a label":  "kind,x,y\nTotal,1.5,-2\nMen,1234.25,4\n",
		"prose":             strings.Replace(describedSet, "y               x", "x  y", 1),
	} {
		if got, err := readColumns(text, "y", "x"); got != want {
			t.Errorf("%s: got %s, %v", name, got, err)
		}
	}
	for _, c := range []struct{ text, name, want string }{
		{"x\n1,5\n2,5\n", "x", "[2 1] [1.5 2.5]"},
		{"x\n1,5\n2\n", "x", "[2 1] [1.5 2]"},
		{"x\n\"\"\n2\n", "x", "[2 1] [NaN 2]"},
		{"id,x\nA,NA\nB,\nC,3\n", "x", "[3 1] [NaN NaN 3]"},
		{"id;Gr\xf6\xdfe\nA;1\n", "größe", "[1 1] [1]"},
		{"id,\"mass\nin g\"\nA,1\n", "Mass in g", "[1 1] [1]"},
		{"land,2020,2021\nA,1,2\n", "2021", "[1 1] [2]"},
		{"x;y\n1.234;0,5\n", "x", "[1 1] [1234]"},
		{"sample name\tx\nA b\t1\n", "x", "[1 1] [1]"},
	} {
		if got, err := readColumns(c.text, c.name); got != c.want {
			t.Errorf("%q: got %s, %v, want %s", c.text, got, err, c.want)
		}
	}
}

func TestBadColumnsAreRefusedWithTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                                  "it is empty",
		"1,2\n3,4\n":                        "no header",
		"id,x\n":                            "no row under its header",
		"Run 7\n\nid;Dose (mg)\nA;1,5\n":    `no column "x": its columns are "id", "Dose (mg)"`,
		"The run\n\na  b  c\n1 2 3\n":       `its columns are "a", "b", "c"`,
		"x,x\n1,2\n":                        `"x" could be row 1, column 1: "x" or row 1, column 2`,
		"id,x\nA,broken\nB,1\n":             `row 2, column 2: "broken" is not a number`,
		"x\nbroken\n1\n":                    `row 2, column 1: "broken"`,
		"id,x\nA,ND\nid,x\nB,1\n":           `row 2, column 2: "ND"`,
		"id,x\nA,1\nid,x\nB,1\n":            `row 3, column 2: "x"`,
		"id,x,y\nLee, A.,1,2\nB,1,2\n":      "row 1 ends at column 3, and row 2 at column 4",
		"id,x,y\nA,1,2\nB,1\n":              "row 3 at column 2",
		"id,x\nA,1\nB,2\nTotal,3\n":         `row 4, column 1: "Total" starts a total`,
		"id,x\nA,1\n,\nSource: a survey,\n": `row 4, column 1: "Source: a survey" starts a total or a note`,
		"id;x\nA;1.234\n":                   "could be 1.234 or 1234",
	} {
		if got, err := readColumns(text, "x"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %s, %v, want %s", text, got, err, want)
		}
	}
}

func TestAHeaderReadsBack(t *testing.T) {
	a := &array.Array{Type: array.Type{Shape: []int{1, 2}}, Data: []float64{1.5, 2}}
	for _, names := range [][]string{{"x", "y"}, {"a, \"b\"", "c;d\ne"}, {"# of cells", "2nd"}, {"t|s", "T|S"}} {
		for _, separator := range []byte(",\t") {
			var file bytes.Buffer
			if err := CheckHeader(a.Type, names); err != nil {
				t.Fatal(err)
			}
			if err := Write(&file, a, separator, names...); err != nil {
				t.Fatal(err)
			}
			whole, err1 := read(file.String())
			named, err2 := readColumns(file.String(), names...)
			if whole != "[1 2] [1.5 2]" || named != whole {
				t.Errorf("%q reads as %s, %v, and by name as %s, %v", &file, whole, err1, named, err2)
			}
		}
	}
	for want, names := range map[string][]string{
		"2 columns, but there are 1": {"x"},
		"is empty":                   {"x", " "},
		"two columns":                {"x", "x"},
		"as a number":                {"x", "2020"},
		"as a row of data":           {"1st", "2nd"},
	} {
		if err := CheckHeader(a.Type, names); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", names, err, want)
		}
	}
}

func FuzzReadColumns(f *testing.F) {
	f.Add("Title\n\nid;x\n;m\nA;\"2\"\r\n# b\n---\n")
	f.Fuzz(func(t *testing.T, text string) {
		a, err := ReadColumns(strings.NewReader(text), -1, []string{"x"})
		if err == nil && (a.Size() == 0 || a.Size() != len(a.Float64s())) {
			t.Errorf("the shape %v came with %d numbers", a.Shape, len(a.Float64s()))
		}
	})
}
