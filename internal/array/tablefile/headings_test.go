package tablefile

import (
	"strings"
	"testing"
)

// describedSet is laid out as reference sets for regression are, with prose that holds numbers.
const describedSet = `Laboratory reference set
Dataset Name:  Spring1           (Spring1.dat)

File Format:   ASCII
               Starting Values   (lines 21 to 22)
               Data              (lines 31 to 32)

Description:   A 5" spring was loaded in 1978, 12 times, by "the
               second shift; see pp. 10, 11.

Data:          1 Response Variable  (y = stretch)
               1 Predictor Variable (x = load)
               2 Observations
               Observed Data

Model:         Exponential Class
               2 Parameters (b1 and b2)

               y = b1*(1-exp[-b2*x])  +  e

        Start 1     Start 2           Parameter     Standard Deviation
  b1 =   500         250           2.3E+02  2.7E+00
  b2 =     0.0001      0.0005      5.5E-04  7.2E-06

Source      df     Squares
Regression   1     42.5
Residual    34     26.6

Degrees of Freedom:                                12

Data:   y               x
      1.5E0      -2.0E0
   1234.25E0      4.0E0
`

func TestWhatDescribesATableIsPassedOver(t *testing.T) {
	const want = "[2 2] [1.5 -2 1234.25 4]"
	for name, text := range map[string]string{
		"ruled comments":        "#--------\n#time  volts\n####\n 1.5  -2\n# half way\n 1234.25  4\n# end\n",
		"many comments":         strings.Repeat("# gain 1, 2\n", 500) + "1.5,-2\n1234.25,4\n",
		"quote in a comment":    "# a,\"b\n1.5,-2\n# c\",d\n1234.25,4\n",
		"quote in a title":      "\"Run A\" results\n1.5,-2\n\"1234.25\",\"4\"\n",
		"rule":                  "x     y\n----- ---\n1.5   -2\n1234.25 4\n",
		"one rule":              "x,y\n=======\n1.5,-2\n1234.25,4\n",
		"box":                   "+---+---+\n| x | y |\n+---+---+\n| 1.5 | -2 |\n| 1234.25 | 4 |\n+---+---+\n",
		"Markdown":              "|x|y|\n|:--|--:|\n|1.5|-2|\n|1234.25|4|\n",
		"prose":                 describedSet,
		"prose with CRLF":       strings.ReplaceAll(describedSet, "\n", "\r\n"),
		"prose with no header":  "Pendulum, second try\n14 swings were timed on 3 March\n1.5 -2\n1234.25 4\n",
		"prose above tabs":      "14 Observations\nof 2 kinds\n\nx\ty\n1.5\t-2\n1234.25\t4\n",
		"dated title":           "2024-01-02 export\nx,y\n1.5,-2\n1234.25,4\n",
		"details":               "Instrument,Scope 2\nSample rate,1000\nGain,20\ntime,volts\n1.5,-2\n1234.25,4\n",
		"details over comment":  "Gain,20\n# x,y\n1.5,-2\n1234.25,4\n",
		"settings of channels":  "Channel,Gain,Offset\nA,1,0\nB,2,0\n\nx,y\n1.5,-2\n1234.25,4\n",
		"one unit twice":        "x,y\nm,m\n1.5,-2\n1234.25,4\n",
		"elements":              "Na,Nd\n1.5,-2\n1234.25,4\n",
		"no-break space, 1252":  "x;y\n1,5;-2\n1\xa0234,25;4\n",
		"apostrophe, 1252":      "x;y\n1.5;-2\n1\x92234.25;4\n",
		"quoted sep with CRLF":  "\"sep=;\"\r\n1,5;-2\r\n1234,25;4\r\n",
		"numbers in a sentence": "Measured at 20 degrees\n\n1.5 -2\n1234.25 4\n",
	} {
		if got, err := read(text); got != want {
			t.Errorf("%s: got %s, %v", name, got, err)
		}
	}
	for _, text := range []string{
		"sep=;\r\n1,5\r\n2,5\r\n",
		"Data : Real World\n  1 Response : y\n  0 Predictors\n  2 Observations\n\nMean: 2, at 20 C\n\nData: Y\n-------\n 1.5\n 2.5\n",
		"These are the lengths that we\nmeasured in the second week\n1.5\n2.5\n",
	} {
		if got, err := read(text); got != "[2 1] [1.5 2.5]" {
			t.Errorf("%q: got %s, %v", text, got, err)
		}
	}
}

func TestNoRowOfDataIsPassedOver(t *testing.T) {
	for text, want := range map[string]string{
		"N,P\nND,ND\nND,0.4\nND,ND\n1.2,0.5\n":                   `row 2, column 1: "ND"`,
		"N,P\nND,ND\n1.2,0.5\n":                                  `row 2, column 1: "ND"`,
		"N,P\nlow,low\nlow,0.4\nlow,low\n1.2,0.5\n":              `row 2, column 1: "low"`,
		"N P\nlow low\nlow 0.4\nlow low\n1.2 0.5\n":              `row 2, column 1: "low"`,
		"N;P\nlow;0,4\nhigh;low\n1,2;0,5\n":                      `row 2, column 1: "low"`,
		"N,P\nlow,0.4\nfault,fault\n1.2,0.5\n":                   `row 2, column 1: "low"`,
		"N\nlow\nlow\n\n1.2\n":                                   `"low"`,
		"N\nnot measured\n1.2\n":                                 `row 2, column 1: "not measured"`,
		"N\n12 kg\nfault\n1.2\n":                                 `kg" is not a number`,
		"Mass\n\n12 kg\n1.2\n":                                   `row 3, column 1: "12 kg"`,
		"x y\n1 oops\nfoo bar\n2 3\n":                            `row 2, column 2: "oops"`,
		"x y\nnot measured 2\n3 4\n":                             `row 2, column 1: "not"`,
		"x,y\nA,1\n# note\n2,3\n":                                `row 2, column 1: "A"`,
		"x,y,z\nA,1\n1,2,3\n":                                    `row 2, column 1: "A"`,
		"x,y\n#1,2\n3,4\n":                                       `row 2, column 1: "#1"`,
		"x,y\n1,2\n#DIV/0!,4\n":                                  `row 3, column 1: "#DIV/0!"`,
		"x,y\n1,2\n#####,4\n":                                    `row 3, column 1: "#####"`,
		"x,y\n1,2\n---,---\n":                                    `row 3, column 1: "---"`,
		"x,y\n---,---\n1,2\n---,---\n3,4\n":                      `row 4, column 1: "---"`,
		"S,Dose,R\nA,1,2.1\nB,2,3.9\n,,\n,Mean,Mean R\n,1.5,3\n": `row 2, column 1: "A" is not a number, in a table that starts at row 1`,
		"S,Dose,R\nA,1,2.1\nB,2,3.9\n\nMean,Mean R\n1.5,3\n":     `row 2, column 1: "A"`,
		"S Dose R\nA 1 2.1\nB 2 3.9\n\nn mean sd\n2 1.5 3\n":     `row 2, column 1: "A"`,
		"Title\n\nDay,x\nMon,1\n":                                "LoadColumns",
		"Date,x\n2024-01-02,1\n":                                 "LoadColumns",
		"x,kind\n5.1,setosa\n":                                   "LoadColumns",
	} {
		if got, err := read(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %s, %v, want %s", text, got, err, want)
		}
	}
}
