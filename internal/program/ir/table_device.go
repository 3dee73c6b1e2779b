package ir

// DeviceText says how a GPU does an operation that has no Lower rule.
//
// For an elementwise one, Real and Int are an expression or the body of a
// function of a, b and c, in the language that gpu/internal/shader describes. T
// is the operands' type and U its unsigned twin, and name_T calls another
// operation. A bare name such as exp is CUDA's; the library there has WGSL's.
type DeviceText struct {
	Real, Int string
	// Planned means that gpu/internal/plan makes the kernels, as for a view or a reduction.
	Planned bool
	// HostOnly means that a GPU refuses it.
	HostOnly bool
}

// Tests reports whether an elementwise operation gives truth values.
func (e *Entry) Tests() bool { return e.Result == boolean }

// This runs after the entries are defined, since its file sorts after theirs.
func init() {
	for op, text := range deviceTexts {
		table[op].Device = text
	}
	for op, function := range map[Op]string{
		OpExp: "exp", OpExp2: "exp2", OpExpm1: "expm1", OpLog: "log", OpLog2: "log2", OpLog10: "log10", OpLog1p: "log1p",
		OpSqrt: "sqrt", OpCbrt: "cbrt", OpLogb: "logb", OpGamma: "tgamma",
		OpErf: "erf", OpErfc: "erfc", OpErfinv: "erfinv", OpErfcinv: "erfcinv",
		OpSin: "sin", OpCos: "cos", OpTan: "tan", OpAsin: "asin", OpAcos: "acos", OpAtan: "atan",
		OpSinh: "sinh", OpCosh: "cosh", OpTanh: "tanh", OpAsinh: "asinh", OpAcosh: "acosh", OpAtanh: "atanh",
	} {
		table[op].Device.Real = function + "(a)"
	}
	for _, op := range []Op{
		OpInput, OpConst, OpGuard, OpStopGrad, OpMove, OpConvert,
		OpReshape, OpBroadcast, OpTranspose, OpSlice, OpPad, OpConcat, OpBlock, OpAssemble, OpCheckIndex, OpGather, OpScatter,
		OpSum, OpCumSum, OpReduceMax, OpReduceMin, OpArgMax, OpArgMin, OpMatMul,
		OpSolve, OpDet, OpRegularDet, OpCofactor, OpEliminators, OpCholesky,
		OpEigh, OpEigenvalues, OpEigenvectors, OpQR, OpQ, OpR, OpSVD, OpLeftVectors, OpSingularValues, OpRightVectors,
	} {
		table[op].Device.Planned = true
	}
	for _, op := range []Op{OpCall, OpConj, OpReal, OpImag} {
		table[op].Device.HostOnly = true
	}
}

func both(text string) DeviceText { return DeviceText{Real: text, Int: text} }

// Integer arithmetic goes through U, where overflow wraps. An operand that
// makes the host fail gives any number here, and is reported after the run.
var deviceTexts = map[Op]DeviceText{
	OpAdd: {Real: "a + b", Int: "T(U(a) + U(b))"},
	OpSub: {Real: "a - b", Int: "T(U(a) - U(b))"},
	OpMul: {Real: "a * b", Int: "T(U(a) * U(b))"},
	OpDiv: {Real: "a / b", Int: "if (b == T(0) || (negative_T(b) && add_T(b, T(1)) == T(0))) { return neg_T(a); } return a / b;"},
	OpNeg: {Real: "-a", Int: "sub_T(T(0), a)"},
	OpFMA: {Real: "fma(a, b, c)"},
	OpMod: {Real: "fmod(a, b)", Int: "sub_T(a, mul_T(div_T(a, b), b))"},

	OpLdexp:     {Real: "ldexp(a, i32(fmin(fmax(b, T(-1e4)), T(1e4))))"},
	OpRemainder: {Real: "remainder(a, b)"},
	OpHypot:     {Real: "hypot(a, b)"},
	OpAtan2:     {Real: "atan2(a, b)"},

	OpPow: {Real: "if (b == T(2)) { return a * a; } return pow(a, b);", Int: `var y = T_from_u32(1u);
	var square = a;
	for (var n = b; less_T(T(0), n) != 0u; n = halve_T(n)) {
		y = select(y, mul_T(y, square), (low_T(n) & 1u) != 0u);
		square = mul_T(square, square);
	}
	return y;`},
	OpPowTerm: {Real: "select(a * pow_T(b, c), T(0), equal_T(a, T(0)) != 0u)"},
	OpPowLog: {Real: `if (c < T(0) || (equal_T(a, T(0)) & less_T(T(0), b)) != 0u) { return T(0); }
	return pow_T(a, b) * pow_T(log_T(a), c);`},

	OpAbs: {Real: "fabs(a)", Int: "select(a, neg_T(a), negative_T(a))"},
	OpSign: {
		Real: "select(select(T(0), copysign_T(T(1), a), nonzero_T(a) != 0u), a, nan_T(a))",
		Int:  "sub_T(T_from_u32(less_T(T(0), a)), T_from_u32(less_T(a, T(0))))",
	},
	OpCopysign: {Real: "copysign(a, b)"},
	OpMax: {
		Real: "select(a, b, nan_T(b) || (less_T(a, b) | (equal_T(a, b) & signbit_T(a))) != 0u)",
		Int:  "select(a, b, less_T(a, b) != 0u)",
	},
	OpMin: {
		Real: "select(a, b, nan_T(b) || (less_T(b, a) | (equal_T(a, b) & signbit_T(b))) != 0u)",
		Int:  "select(a, b, less_T(b, a) != 0u)",
	},
	OpMathMax: {Real: "select(max_T(a, b), infinity_T(), (equal_T(a, infinity_T()) | equal_T(b, infinity_T())) != 0u)"},
	OpMathMin: {Real: "neg_T(mathmax_T(neg_T(a), neg_T(b)))"},
	OpShare:   {Real: "select(T(less_T(b, a)) + T(0.5) * T(equal_T(a, b)), invalid_T(), nan_T(a) || nan_T(b))"},
	OpClamp:   both("min_T(max_T(a, b), c)"),

	OpFloor:       {Real: "floor(a)", Int: "a"},
	OpCeil:        {Real: "ceil(a)", Int: "a"},
	OpTrunc:       {Real: "trunc(a)", Int: "a"},
	OpRound:       {Real: "round(a)", Int: "a"},
	OpRoundToEven: {Real: "rint(a)", Int: "a"},

	OpRsqrt:          {Real: "div_T(T(1), sqrt_T(a))"},
	OpOneMinusSquare: {Real: "(T(1) - a) * (T(1) + a)"},
	OpTaint:          {Real: "select(a, b, nan_T(b))"},
	OpSigmoid:        {Real: "let e = exp_T(neg_T(abs_T(a))); return select(T(1), e, negative_T(a)) / (T(1) + e);"},
	OpSoftplus:       {Real: "max_T(a, T(0)) + log1p_T(exp_T(neg_T(abs_T(a))))"},
	OpSech2:          {Real: "let e = exp_T(T(-2) * abs_T(a)); return T(4) * e / ((T(1) + e) * (T(1) + e));"},

	OpLgamma:    {Real: "select(lgamma(a), a, infinite_T(a))"},
	OpGammaSign: {Real: "select(T(1), T(-1), less_T(a, T(0)) != 0u && floor_T(a) != a && odd_T(floor_T(a)))"},
	OpPolygamma: {Real: `if (nan_T(a) || (a <= T(0) && floor_T(a) == a)) { return invalid_T(); }
	if (b == T(0)) { return digamma_T(a); }
	let s = b + T(1);
	let flip = select(T(1), T(-1), odd_T(s));
	let near = zeta_T(s, select(a, T(1) - a, a < T(0)));
	if (a > T(0)) { return flip * near; }
	return flip * zeta_T(s, a - floor_T(a)) + zeta_T(s, ceil_T(a) - a) - near;`},

	OpLess:      both("u32(a < b)"),
	OpLessEqual: {Real: "u32(a <= b)", Int: "1u - less_T(b, a)"},
	OpEqual:     both("u32(a == b)"),
	OpNotEqual:  both("1u - equal_T(a, b)"),
	OpAnd:       both("nonzero_T(a) & nonzero_T(b)"),
	OpOr:        both("nonzero_T(a) | nonzero_T(b)"),
	OpNot:       both("equal_T(a, T(0))"),
	OpIsNaN:     {Real: "u32(a != a)", Int: "0u"},
	OpIsInf:     {Real: "u32(fabs(a) == infinity_T())", Int: "0u"},
	OpSignbit:   {Real: "u32(copysign(T(1), a) < T(0))"},
	OpSelect:    both("select(c, b, a != 0u)"),
}
