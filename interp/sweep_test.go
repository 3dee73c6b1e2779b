package interp_test

import (
	"cmp"
	"fmt"
	"go/types"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/nabla-go/nabla/interp/internal/bundle"
)

var sweptPackages = strings.Fields(`floats floats/scalar cmplxs stat stat/distuv stat/distmv mat integrate integrate/quad
	interp mathext num/quat spatial/r2 spatial/r3 spatial/barneshut spatial/kdtree spatial/vptree spatial/transform
	dsp/fourier dsp/transform dsp/window`)

// TestGonumAgainstFiniteDifferences calls every exported function and method that takes and gives floats, at
// ordinary points, at 0 and 1, and at matrices with zeros in them. Where plain calls show a slope, the value and two
// derivatives must agree with them, unless the call is refused by name. At a special point NaN will do too.
// testdata/sweep.golden lists what is refused at ordinary points, and what the harness cannot call.
func TestGonumAgainstFiniteDifferences(t *testing.T) {
	harness, err := os.ReadFile("testdata/sweep.cell")
	if err != nil {
		t.Fatal(err)
	}
	golden, err := os.ReadFile("testdata/sweep.golden")
	if err != nil {
		t.Fatal(err)
	}
	n := open(t)
	n.run(string(harness))
	for _, name := range sweptPackages {
		n.run(fmt.Sprintf("import %q", "gonum.org/v1/gonum/"+name))
	}
	for _, name := range sweptPackages {
		t.Run(name, func(t *testing.T) {
			pkg, err := bundle.Import("gonum.org/v1/gonum/" + name)
			if err != nil {
				t.Fatal(err)
			}
			n.t = t
			n.run(fmt.Sprintf("import %q", pkg.Path()))
			var report []string
			swept := 0
			for _, f := range exportedFunctions(pkg) {
				if cell, isNumerical := sweepOf(name, f); isNumerical {
					report = slices.AppendSeq(report, strings.Lines(n.run(cell).stdout.String()))
					swept++
				}
			}
			want := regexp.MustCompile(`(?m)^\w+ `+name+`\..*\n`).FindAllString(strings.ReplaceAll(string(golden), "\r", ""), -1)
			if t.Logf("%d functions", swept); swept == 0 || !slices.Equal(report, want) {
				t.Errorf("got\n%swant\n%s", strings.Join(report, ""), strings.Join(want, ""))
			}
		})
	}
}

func exportedFunctions(pkg *types.Package) (all []*types.Func) {
	for _, name := range pkg.Scope().Names() {
		switch obj := pkg.Scope().Lookup(name).(type) {
		case *types.Func:
			all = append(all, obj)
		case *types.TypeName:
			if named, ok := obj.Type().(*types.Named); ok && obj.Exported() {
				all = slices.AppendSeq(all, named.Methods())
			}
		}
	}
	return slices.DeleteFunc(all, func(f *types.Func) bool { return !f.Exported() })
}

func written(t types.Type) string { return types.TypeString(t, (*types.Package).Name) }

// makers are expressions for the types that have no exported fields to fill. The size of things is n.
var makers = map[string]string{
	"int":                                   "[]int{1, n, 0}[d.variant/4]",
	"bool":                                  "true",
	"float64":                               "d.any()",
	"complex128":                            "complex(d.any(), d.any())",
	"[]float64":                             "d.slice(n)",
	"[]complex128":                          "d.complexes(n)",
	"[]int":                                 "[]int{1, 2, 0}",
	"[]bool":                                "[]bool{true, false, true}",
	"func(float64) float64":                 "d.curve()",
	"func(i int, j int, v float64)":         "d.keepEach",
	"func(i int, j int, v float64) float64": "func(i, j int, v float64) float64 { return v * v }",
	"*distmv.PositivePartEigenSym":          "distmv.NewPositivePartEigenSym(made(func(c *mat.EigenSym) { c.Factorize(d.sym(n), true) }))",
	"distuv.AlphaStable":                    "distuv.AlphaStable{Alpha: d.scalar(2 - 0.5*float64(d.variant%2)), C: d.any(), Mu: d.any(), Src: rand.NewPCG(1, 2)}",
	"func(float64) bool":                    "func(x float64) bool { return x > 0.3 }",
	"func(r3.Vec) float64":                  "r3.Norm",
	"func(r3.Vec) r3.Vec":                   "r3.Unit",
	"r2.Box":                                "r2.NewBox(d.scalar(-0.4), d.scalar(-0.7), d.scalar(2.2), d.scalar(2.9))",
	"r3.Box":                                "r3.NewBox(d.scalar(-0.4), d.scalar(-0.7), -1, d.scalar(2.2), d.scalar(2.9), 3)",
	"r2.Triangle":                           "r2.Triangle{{X: d.any(), Y: d.any()}, {X: d.scalar(3), Y: 0.1}, {X: -1, Y: d.scalar(4)}}",
	"*kdtree.Node":                          "kdtree.New(kdtree.Points{d.slice(n), d.slice(n)}, false).Root",
	"*vptree.Node":                          "(*vptree.Node)(nil)",
	"*transform.Umeyama":                    "transform.NewUmeyama(d.dense(4, 2), mat.NewDense(4, 2, d.slice(8)))",
	"rand.Source":                           "rand.NewPCG(1, 2)",
	"stat.CumulantKind":                     "stat.LinInterp",
	"quad.FixedLocationer":                  "quad.Legendre{}",
	"mat.Matrix":                            "d.dense(n, n)",
	"*mat.Dense":                            "d.dense(n, n)",
	"mat.Symmetric":                         "d.sym(n)",
	"*mat.SymDense":                         "d.sym(n)",
	"mat.Triangular":                        "d.tri(n)",
	"*mat.TriDense":                         "d.tri(n)",
	"mat.TriKind":                           "mat.Upper",
	"mat.Vector":                            "d.vec(n)",
	"*mat.VecDense":                         "d.vec(n)",
	"mat.TriBanded":                         "mat.NewTriBandDense(n, 1, mat.Upper, d.band(n, 2, 0))",
	"mat.Banded":                            "mat.NewBandDense(n, n, 1, 1, d.band(n, 3, 1))",
	"*mat.BandDense":                        "mat.NewBandDense(n, n, 1, 1, d.band(n, 3, 1))",
	"*mat.SymBandDense":                     "mat.NewSymBandDense(n, 1, d.band(n, 2, 0))",
	"mat.SymBanded":                         "mat.NewSymBandDense(n, 1, d.band(n, 2, 0))",
	"*mat.TriBandDense":                     "mat.NewTriBandDense(n, 1, mat.Upper, d.band(n, 2, 0))",
	"*mat.DiagDense":                        "mat.NewDiagDense(n, d.slice(n))",
	"*mat.Tridiag":                          "mat.NewTridiag(n, d.slice(n-1), d.band(n, 1, 0), d.slice(n-1))",
	"*mat.Cholesky":                         "made(func(c *mat.Cholesky) { c.Factorize(d.sym(n)) })",
	"*mat.BandCholesky":                     "made(func(c *mat.BandCholesky) { c.Factorize(mat.NewSymBandDense(n, 1, d.band(n, 2, 0))) })",
	"*mat.PivotedCholesky":                  "made(func(c *mat.PivotedCholesky) { c.Factorize(d.sym(n), -1) })",
	"*mat.LU":                               "made(func(c *mat.LU) { c.Factorize(d.dense(n, n)) })",
	"*mat.QR":                               "made(func(c *mat.QR) { c.Factorize(d.dense(n+1-d.variant%2, n)) })",
	"*mat.LQ":                               "made(func(c *mat.LQ) { c.Factorize(d.dense(n, n+1-d.variant%2)) })",
	"*mat.SVD":                              "made(func(c *mat.SVD) { c.Factorize(d.dense(n+1-d.variant%2, n), mat.SVDThin) })",
	"*mat.EigenSym":                         "made(func(c *mat.EigenSym) { c.Factorize(d.sym(n), true) })",
	"*mat.Eigen":                            "made(func(c *mat.Eigen) { c.Factorize(d.dense(n, n), mat.EigenBoth) })",
	"*mat.GSVD":                             "made(func(c *mat.GSVD) { c.Factorize(d.dense(n, n), d.dense(n, n), mat.GSVDAll) })",
	"*mat.HOGSVD":                           "made(func(c *mat.HOGSVD) { c.Factorize(d.dense(n, n), d.dense(n, n)) })",
	"*mat.CDense":                           "mat.NewCDense(n, n, d.complexes(n*n))",
	"mat.CMatrix":                           "mat.NewCDense(n, n, d.complexes(n*n))",
	"*stat.PC":                              "made(func(c *stat.PC) { c.PrincipalComponents(d.dense(6, n), nil) })",
	"*stat.CC":                              "made(func(c *stat.CC) { c.CanonicalCorrelations(d.dense(9, n), mat.NewDense(9, 1, d.slice(9)), nil) })",
	"distuv.Categorical":                    "distuv.NewCategorical(d.slice(n), rand.NewPCG(1, 2))",
	"distuv.Triangle":                       "distuv.NewTriangle(d.scalar(-0.3), d.scalar(2.5), d.scalar(0.8), rand.NewPCG(1, 2))",
	"distuv.Binomial":                       "distuv.Binomial{N: 5, P: d.scalar(0.3), Src: rand.NewPCG(1, 2)}",
	"distuv.Uniform":                        "distuv.Uniform{Min: d.scalar(-0.3), Max: d.scalar(2.5), Src: rand.NewPCG(1, 2)}",
	"distuv.StudentsT":                      "distuv.StudentsT{Mu: d.any(), Sigma: d.any(), Nu: d.scalar(5.5), Src: rand.NewPCG(1, 2)}",
	"distuv.F":                              "distuv.F{D1: d.scalar(3.5), D2: d.scalar(9.5), Src: rand.NewPCG(1, 2)}",
	"distuv.Pareto":                         "distuv.Pareto{Xm: d.scalar(0.2), Alpha: d.scalar(5.5), Src: rand.NewPCG(1, 2)}",
	"distuv.InverseGamma":                   "distuv.InverseGamma{Alpha: d.scalar(5.5), Beta: d.any(), Src: rand.NewPCG(1, 2)}",
	"*distmv.Normal":                        "first(distmv.NewNormal(d.slice(n), d.sym(n), rand.NewPCG(1, 2)))",
	"*distmv.StudentsT":                     "first(distmv.NewStudentsT(d.slice(n), d.sym(n), d.scalar(4.5), rand.NewPCG(1, 2)))",
	"*distmv.Dirichlet":                     "distmv.NewDirichlet(d.slice(n), rand.NewPCG(1, 2))",
	"*distmv.Uniform":                       "distmv.NewUniform([]r1.Interval{{-1, d.scalar(2)}, {d.scalar(-1), 3}, {-1, 3}}, rand.NewPCG(1, 2))",
	"distmv.EigenSym":                       "made(func(c *mat.EigenSym) { c.Factorize(d.sym(n), true) })",
	"*fourier.FFT":                          "fourier.NewFFT(n + d.variant%2*(n-2))",
	"*fourier.CmplxFFT":                     "fourier.NewCmplxFFT(n)",
	"*fourier.DCT":                          "fourier.NewDCT(n)",
	"*fourier.DST":                          "fourier.NewDST(n)",
	"*fourier.QuarterWaveFFT":               "fourier.NewQuarterWaveFFT(n)",
	"*transform.Hilbert":                    "transform.NewHilbert(n)",
	"*r3.Mat":                               "r3.NewMat(d.elements(3, 3))",
	"r2.Rotation":                           "r2.NewRotation(d.any(), r2.Vec{X: d.any(), Y: d.any()})",
	"r3.Rotation":                           "r3.NewRotation(d.any(), r3.Vec{X: d.any(), Y: d.any(), Z: d.any()})",
	"kdtree.Comparable":                     "kdtree.Point(d.slice(n))",
	"vptree.Comparable":                     "vptree.Point(d.slice(n))",
	"*kdtree.Tree":                          "kdtree.New(kdtree.Points{d.slice(n), d.slice(n), d.slice(n)}, false)",
	"*vptree.Tree":                          "first(vptree.New([]vptree.Comparable{vptree.Point(d.slice(n)), vptree.Point(d.slice(n))}, 0, rand.NewPCG(1, 2)))",
	"barneshut.Particle2":                   "barneshut.Particle2(nil)",
	"barneshut.Particle3":                   "barneshut.Particle3(nil)",
}

// maker returns an expression of type t, or "".
func maker(t types.Type) string {
	name := written(t)
	if known := makers[name]; known != "" {
		return known
	}
	if pointed, isPointer := strings.CutPrefix(name, "*"); isPointer || strings.HasPrefix(name, "interp.") {
		if strings.HasPrefix(pointed, "interp.") && pointed != "interp.Constant" && pointed != "interp.Function" {
			fit := "Fit(d.slice(4), d.slice(4))"
			if pointed == "interp.PiecewiseCubic" {
				fit = "FitWithDerivatives(d.slice(4), d.slice(4), d.slice(4))"
			}
			return fmt.Sprintf("made(func(c *%s) { c.%s })", pointed, fit)
		}
		if pointer, ok := t.(*types.Pointer); ok && maker(pointer.Elem()) != "" {
			return "new(" + maker(pointer.Elem()) + ")"
		}
	}
	var parts []string
	switch u := t.Underlying().(type) {
	case *types.Struct:
		for f := range u.Fields() {
			if !f.Exported() {
				return ""
			}
			parts = append(parts, maker(f.Type()))
		}
	case *types.Array:
		parts = slices.Repeat([]string{maker(u.Elem())}, int(u.Len()))
	case *types.Slice:
		if known := makers[written(u)]; known != "" {
			return name + "(" + known + ")"
		}
		parts = slices.Repeat([]string{maker(u.Elem())}, 3)
	case *types.Basic, *types.Signature:
		if known := makers[written(u)]; known != "" {
			return name + "(" + known + ")"
		}
		return ""
	default:
		return ""
	}
	if slices.Contains(parts, "") {
		return ""
	}
	return name + "{" + strings.Join(parts, ", ") + "}"
}

// keeper returns statements that keep the floats of x, which has type t. They are "" if it has none in sight.
func keeper(x string, t types.Type) string {
	if at, _, _ := types.LookupFieldOrMethod(t, false, nil, "At"); at != nil && written(at.Type()) == "func(i int, j int) float64" ||
		at != nil && written(at.Type()) == "func(r int, c int) float64" {
		return "d.keepMatrix(" + x + "); "
	}
	switch u := t.Underlying().(type) {
	case *types.Basic:
		return map[types.BasicKind]string{
			types.Float64:    "d.keep(float64(" + x + ")); ",
			types.Complex128: "d.keepComplex(" + x + "); ",
		}[u.Kind()]
	case *types.Struct:
		kept := ""
		for f := range u.Fields() {
			if _, isPointer := f.Type().(*types.Pointer); f.Exported() && !isPointer {
				kept += keeper(x+"."+f.Name(), f.Type())
			}
		}
		return kept
	case *types.Pointer:
		return keeper("(*"+x+")", u.Elem())
	case *types.Slice, *types.Array:
		if kept := keeper("e", u.(interface{ Elem() types.Type }).Elem()); kept != "" {
			return "for _, e := range " + x + " { " + kept + "}; "
		}
	}
	return ""
}

// optional matches the names of the parameters that may be nil or empty.
var optional = regexp.MustCompile(`^(dst.*|weights|deriv|count)$`)

var discrete = regexp.MustCompile(`\.(Bernoulli|Binomial|Categorical|Poisson)\.`)

// wholeNumber returns an expression for a float64 parameter that takes only whole numbers, or "".
func wholeNumber(function string, input *types.Var) string {
	switch {
	case written(input.Type()) != "float64":
	case input.Name() == "norm" || input.Name() == "L" || strings.Contains(function, "Moment") && input.Name() != "mean":
		return "float64(2 - d.variant%2)"
	case input.Name() == "x" && discrete.MatchString(function):
		return "1.0"
	}
	return ""
}

// emptyRoom is what an optional parameter may be instead, so that the function makes its own.
func emptyRoom(t types.Type) string {
	if _, isSlice := t.Underlying().(*types.Slice); isSlice {
		return "nil"
	}
	if pointer, ok := t.(*types.Pointer); ok {
		return "new(" + written(pointer.Elem()) + ")"
	}
	return "nil"
}

// sweepOf returns the cell that sweeps f, if floats may go into it and come out.
func sweepOf(pkgName string, f *types.Func) (cell string, isNumerical bool) {
	signature := f.Signature()
	callee := path.Base(pkgName) + "." + f.Name()
	name := pkgName + "." + f.Name()
	inputs := slices.Collect(signature.Params().Variables())
	if recv := signature.Recv(); recv != nil {
		_, typeName, _ := strings.Cut(written(recv.Type()), ".")
		name = pkgName + "." + typeName + "." + f.Name()
		callee = "a0." + f.Name()
		inputs = append([]*types.Var{recv}, inputs...)
	}
	var setup, kept string
	var args, results []string
	isCallable := true
	for i, input := range inputs {
		arg := fmt.Sprint("a", i)
		made := cmp.Or(wholeNumber(name, input), maker(input.Type()))
		isCallable = isCallable && made != ""
		setup += arg + " := " + made + "\n"
		isResult := input == signature.Recv() && pkgName == "mat" && signature.Results().Len() == 0 && len(inputs) > 2
		if isResult && strings.HasPrefix(written(input.Type()), "*") || optional.MatchString(input.Name()) {
			setup += fmt.Sprintf("if d.variant/2%%2 == 1 { %s = %s }\n", arg, emptyRoom(input.Type()))
		}
		if input != signature.Recv() {
			args = append(args, arg)
		}
		switch input.Type().Underlying().(type) {
		case *types.Pointer, *types.Slice:
			kept += keeper(arg, input.Type())
		}
	}
	givesFloats := signature.Results().Len() == 0 && kept != ""
	for i := range signature.Results().Len() {
		results = append(results, fmt.Sprint("y", i))
		t := signature.Results().At(i).Type()
		givesFloats = givesFloats || keeper("y", t) != "" || written(t) == "error" && kept != ""
		kept += keeper(results[i], t)
	}
	if !givesFloats || isCallable && !regexp.MustCompile(`d\.\w+\(`).MatchString(setup) {
		return "", false
	}
	if !isCallable {
		return fmt.Sprintf("fmt.Println(%q)", "untried "+name), true
	}
	call := callee + "(" + strings.Join(args, ", ") + map[bool]string{true: "..."}[signature.Variadic()] + ")"
	if len(results) > 0 {
		call = strings.Join(results, ", ") + " := " + call
	}
	size := 3
	if strings.Contains(name, "Radix") || strings.HasPrefix(name, "dsp/window") || pkgName == "interp" {
		size = 4
	} else if strings.HasSuffix(name, "Romberg") {
		size = 5
	}
	return fmt.Sprintf("import \"gonum.org/v1/gonum/spatial/r1\"\nsweep(%q, func(d *draw) {\nconst n = %d\n%s%s\n%s\n})",
		name, size, setup, call, kept), true
}
