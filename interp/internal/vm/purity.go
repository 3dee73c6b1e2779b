package vm

import (
	"regexp"
	"strings"
	"sync"
)

// A purity says whether a call of a compiled function can stand for later ones.
type purity struct {
	kind purityKind
	// writes has a bit for each argument, counting a receiver, whose memory a pure function may write to.
	writes uint8
}

type purityKind uint8

const (
	opaque    purityKind = iota // it may read anything, and has no known effect
	pure                        // it reads only its arguments, and what it returns is new or a part of them
	effectful                   // it changes the world, or differs from call to call
)

var (
	isPure       = purity{kind: pure}
	hasEffects   = purity{kind: effectful}
	isOpaque     = purity{kind: opaque}
	writesFirst  = purity{pure, 0b01}
	writesSecond = purity{pure, 0b10}
	writesBoth   = purity{pure, 0b11}
)

// A declaration gives the purity of some members of a package: functions, and methods as Type.Name.
// Type.* is all other methods of a type, and * all other functions. What is not declared is opaque.
type declaration map[purity]string

// wholePackage stands for all functions and methods.
// It is only for saying that they have effects, which is always safe.
const wholePackage = "* *.*"

var declarations = map[string]declaration{
	"math":         {isPure: "*"},
	"math/bits":    {isPure: "*"},
	"math/cmplx":   {isPure: "*"},
	"unicode":      {isPure: "* SpecialCase.*"},
	"unicode/utf8": {isPure: "*", writesFirst: "AppendRune EncodeRune"},
	"errors":       {isPure: "Is Join New Unwrap errorString.Error joinError.*", writesSecond: "As"},
	"strconv": {
		isPure: "* NumError.*",
		writesFirst: `AppendBool AppendFloat AppendInt AppendQuote AppendQuoteRune AppendQuoteRuneToASCII
			AppendQuoteRuneToGraphic AppendQuoteToASCII AppendQuoteToGraphic AppendUint`,
	},
	"strings": {
		isPure: "* Builder.Cap Builder.Len Builder.String Reader.Len Reader.Size",
		writesFirst: `Builder.* Reader.ReadByte Reader.ReadRune Reader.Reset Reader.Seek
			Reader.UnreadByte Reader.UnreadRune`,
		writesBoth: "Reader.Read Reader.ReadAt",
	},
	"sort": {
		isPure: `Find Float64sAreSorted IntsAreSorted IsSorted Reverse Search SearchFloat64s SearchInts SearchStrings
			SliceIsSorted StringsAreSorted Float64Slice.* IntSlice.* StringSlice.*`,
		writesFirst: `Float64s Ints Slice SliceStable Sort Stable Strings
			Float64Slice.Sort Float64Slice.Swap IntSlice.Sort IntSlice.Swap StringSlice.Sort StringSlice.Swap`,
	},
	"container/heap": {writesFirst: "Fix Init Pop Push Remove"},
	"container/list": {isPure: "New Element.* List.Back List.Front List.Len", writesFirst: "List.*"},
	"fmt": {
		isPure:      "Errorf Sprint Sprintf Sprintln wrapError.* wrapErrors.*",
		writesFirst: "Append Appendf Appendln",
		isOpaque:    "Sscan Sscanf Sscanln",
		hasEffects:  "*",
	},
	"time":         {hasEffects: "After AfterFunc NewTicker NewTimer Now Since Sleep Tick Until Ticker.* Timer.*"},
	"math/rand":    {hasEffects: wholePackage},
	"math/rand/v2": {hasEffects: wholePackage},
	"crypto/rand":  {hasEffects: wholePackage},
	"os":           {hasEffects: wholePackage},
	"io":           {hasEffects: wholePackage},
	"bufio":        {hasEffects: wholePackage},
	"log":          {hasEffects: wholePackage},
	"log/slog":     {hasEffects: wholePackage},
	"sync":         {hasEffects: wholePackage},
	"sync/atomic":  {hasEffects: wholePackage},

	"gonum.org/v1/gonum/stat/distuv": {hasEffects: "*.Rand"},
	"gonum.org/v1/gonum/stat/distmv": {hasEffects: "*.Rand"},

	modulePrefix + "interp/internal/testing": {hasEffects: wholePackage},
	modulePrefix + "interp/internal/traced":  {isPure: "*", writesFirst: "Store StoreTriangle"},

	modulePrefix + "display": {hasEffects: wholePackage},
	modulePrefix + "gpu":     {isPure: "Info.String", isOpaque: "Devices Open"},
	modulePrefix + "tensor": {
		isPure:      pureInTensor,
		writesFirst: "Error.Advise Generator.* Tensor.UnmarshalBinary Tensor.UnmarshalJSON",
		isOpaque:    "Load LoadColumns Tensor.Format",
		hasEffects:  "LoadAll SaveAll Tensor.Save",
	},
	// What these do beyond their arguments, they do by calling the user's functions, which are observed.
	modulePrefix + "autodiff":                    {isPure: pureInAutodiff, isOpaque: "Cache", hasEffects: "ClearCache"},
	modulePrefix + "autodiff/solve":              {isPure: pureInSolve},
	modulePrefix + "internal/base/erased":        {isPure: "Restore Unary.call"},
	modulePrefix + "internal/calculus/transform": {isPure: "Pack Returning"},
}

const pureInTensor = `
	Abs Acos Acosh Add AllClose And Arange ArgSort Asin Asinh Atan Atan2 Atanh BroadcastInDim Cbrt Ceil Cholesky
	Clamp Concat Conj Conv Copysign Cos Cosh Det Diag Diagonal Dim Div DotGeneral DynamicSlice DynamicUpdateSlice
	Eigh Einsum Equal Erf Erfc Erfcinv Erfinv Exp Exp2 Expm Expm1 Eye FFT FMA FMax FMin Filter Floor Frexp Full
	Gamma Gather Greater GreaterEqual Hypot IFFT Ilogb Imag Inv IsInf IsNaN J0 J1 Jn Ldexp Less LessEqual Lgamma
	Linspace Log Log10 Log1p Log2 LogDet LogSumExp Logb Max Maximum Min Minimum Mod Modf Mul Neg Not NotEqual Of
	Ones Or Pad PadLike Pow QR Rand Real Remainder Round RoundToEven Rsqrt SVD Scatter ScatterAdd Sigmoid Sign
	Signbit Sin Sincos Sinh Softmax Softplus Solve SolveTriangular Sort Sqrt Stack StridedSlice Sub Take Tan Tanh
	Tril Triu Trunc Truncate Where Y0 Y1 Yn Zeros DType.String Device.String Error.Advice Error.Error Tensor.All
	Tensor.Any Tensor.ArgMax Tensor.ArgMin Tensor.As Tensor.At Tensor.Bool Tensor.Broadcast Tensor.Complex128s
	Tensor.CumSum Tensor.DType Tensor.Dense Tensor.Device Tensor.Float64 Tensor.Float64s Tensor.Index Tensor.Int
	Tensor.Ints Tensor.MarshalBinary Tensor.MarshalJSON Tensor.MatMul Tensor.Max Tensor.Mean Tensor.Min Tensor.Norm
	Tensor.Prod Tensor.Rank Tensor.Reshape Tensor.Reverse Tensor.Shape Tensor.Size Tensor.Slice Tensor.String
	Tensor.Sum Tensor.SumSquares Tensor.T Tensor.To Tensor.Transpose`

const pureInAutodiff = `
	Batch Check CheckGrad CheckJacobian Checkpoint Compile Custom CustomVJP Divergence EstimateDerivativeSum
	EstimateHessianDiagonal EstimateLaplacian EstimateLaplacianAlong EstimateLaplacianGaussian Explain Flatten Grad
	HVP Hessian HessianDiagonal Iterate JVP Jacobian Laplacian Laurent Limit Must Pack Partial Returning Scan
	SolveODE StopGrad Taylor TaylorBatch TaylorODE Trace VJP ValueAndGrad Explanation.String Report.Assert
	Report.String Program.Go Program.JVP Program.LaTeX Program.Run Program.String Program.VJP Series.Derivatives
	Series.Eval Series.Inverse Series.Pade Series.Radius Series.String`

const pureInSolve = "Bounds Event Fit Integral KnownErrors Minimize ODE Root Tolerance Report.HTML Report.String"

type member struct{ pkgPath, name string }

var declared = sync.OnceValue(func() map[member]purity {
	all := map[member]purity{}
	for pkgPath, d := range declarations {
		for p, names := range d {
			for name := range strings.FieldsSeq(names) {
				all[member{pkgPath, name}] = p
			}
		}
	}
	return all
})

// decoration is all that a user or the runtime writes around a member's name: the package,
// a pointer's star, type arguments, and the numbers of a func literal, which is as pure as its function.
var decoration = regexp.MustCompile(`^\(?\*?\w+\.|[(*)]|\[.*\]|\.func\d+[.\d]*$`)

// declaredPurity takes a name such as math.Sin, (*mat.Dense).At or mat.(*Dense).At.
func declaredPurity(pkgPath, name string) (p purity, isDeclared bool) {
	name = decoration.ReplaceAllString(name, "")
	patterns := []string{name, "*"}
	if receiver, method, isMethod := strings.Cut(name, "."); isMethod {
		patterns = []string{name, receiver + ".*", "*." + method, "*.*"}
	}
	for _, pattern := range patterns {
		if p, is := declared()[member{pkgPath, pattern}]; is {
			return p, true
		}
	}
	return isOpaque, false
}
