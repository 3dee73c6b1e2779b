package autodiff

import (
	"strings"

	"github.com/nabla-go/nabla/internal/base/fault"
)

// Assert panics with the verdict unless r.OK. It turns a check into a test, such as one for nbgrader.
//
//	CheckGrad(f, slope, 1).Assert()
func (r Report) Assert() {
	if !r.OK {
		verdict, details, _ := strings.Cut(r.String(), "\n")
		panic(fault.New("%s", verdict).Advise("%s", strings.TrimSpace(details)))
	}
}
