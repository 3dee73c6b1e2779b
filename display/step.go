package display

import (
	"go/scanner"
	"go/token"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/nabla-go/nabla/internal/jupyter/page"
)

// countNames are the names of sliders whose positions are whole numbers.
var countNames = []string{"order", "degree", "terms", "steps"}

func (c Control) step() float64 {
	if c.Step != 0 {
		return c.Step
	}
	// The margin is for Log10, which gives 2.9999999999999996 for 1000.
	fine := math.Pow10(int(math.Floor(math.Log10(c.Hi-c.Lo)+1e-9)) - 2)
	if fine < 1 && c.counts() {
		return 1
	}
	return fine
}

// counts reports whether the positions between two whole numbers would be of no use.
func (c Control) counts() bool {
	if c.Lo != math.Trunc(c.Lo) || c.Hi != math.Trunc(c.Hi) || c.Start != math.Trunc(c.Start) {
		return false
	}
	if slices.Contains(countNames, strings.ToLower(c.Name)) {
		return true
	}
	cell := page.Current()
	return cell != nil && readsOnlyAnInt(words(cell.Source), c.Name)
}

// readsOnlyAnInt reports whether code has a call Slider(name, lo, hi, start, func(x float64) any {…})
// whose function uses x only as int(x).
func readsOnlyAnInt(code []string, name string) bool {
	call := []string{"Slider", "(", strconv.Quote(name)}
	for len(code) > len(call) && !slices.Equal(code[:len(call)], call) {
		code = code[1:]
	}
	// The function is the last argument, so it starts before the call's parenthesis closes.
	parameter := ""
	uses := 0
	depth := 1
	for i := len(call); i < len(code)-2 && depth > 0; i++ {
		switch word := code[i]; {
		case word == "(":
			depth++
		case word == ")":
			depth--
		case word == "func" && depth == 1 && parameter == "":
			parameter = code[i+2]
		case word == parameter && code[i-2] != "func":
			if code[i-2] != "int" || code[i+1] != ")" {
				return false
			}
			uses++
		}
	}
	return uses > 0
}

func words(source string) (all []string) {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(source)), []byte(source), nil, 0)
	for {
		_, kind, text := s.Scan()
		switch {
		case kind == token.EOF:
			return all
		case kind.IsLiteral():
			all = append(all, text)
		default:
			all = append(all, kind.String())
		}
	}
}
