// Builds the CUDA kernel KERNEL of the file SOURCE for the CPU. It includes no header, so as to build quickly.

struct Place {
	unsigned x;
};
static __thread Place blockIdx, threadIdx;
static __thread void (*wait_for_block)();

// Other threads of the block run meanwhile, on this one.
static void __syncthreads() {
	Place own = threadIdx;
	wait_for_block();
	threadIdx = own;
}

#define __device__ static
#define __global__
#define __shared__ static
#define __launch_bounds__(threads)
#define __uint_as_float(bits) __builtin_bit_cast(float, bits)
#define __longlong_as_double(bits) __builtin_bit_cast(double, bits)

#define OVERLOAD(name) \
	template <class... A> inline float name(float a, A... rest) { return __builtin_##name##f(a, rest...); } \
	template <class... A> inline double name(double a, A... rest) { return __builtin_##name(a, rest...); }
OVERLOAD(exp) OVERLOAD(exp2) OVERLOAD(expm1) OVERLOAD(log) OVERLOAD(log2) OVERLOAD(log10) OVERLOAD(log1p) OVERLOAD(logb)
OVERLOAD(sqrt) OVERLOAD(cbrt) OVERLOAD(pow) OVERLOAD(hypot) OVERLOAD(erf) OVERLOAD(erfc) OVERLOAD(tgamma) OVERLOAD(lgamma)
OVERLOAD(sin) OVERLOAD(cos) OVERLOAD(tan) OVERLOAD(asin) OVERLOAD(acos) OVERLOAD(atan) OVERLOAD(atan2)
OVERLOAD(sinh) OVERLOAD(cosh) OVERLOAD(tanh) OVERLOAD(asinh) OVERLOAD(acosh) OVERLOAD(atanh)
OVERLOAD(floor) OVERLOAD(ceil) OVERLOAD(trunc) OVERLOAD(round) OVERLOAD(rint) OVERLOAD(fabs) OVERLOAD(copysign)
OVERLOAD(fma) OVERLOAD(fmod) OVERLOAD(remainder) OVERLOAD(fmin) OVERLOAD(fmax) OVERLOAD(ldexp)

// C's library has neither inverse, so they are found by bisection.
template <class F> double root(F below) {
	double low = 0, high = 28;
	for (double middle; middle = (low + high) / 2, low < middle && middle < high;) (below(middle) ? low : high) = middle;
	return low;
}

template <class T> T erfcinv(T y) {
	if (!(y > 0 && y < 2)) return y == 0 ? __builtin_inf() : y == 2 ? -__builtin_inf() : __builtin_nan("");
	if (y > 1) return -erfcinv(2 - y);
	return root([=](double x) { return y < 0.5 ? erfc(x) > y : erf(x) < 1 - y; });
}

template <class T> T erfinv(T y) {
	return copysign(fabs(y) < 0.5 ? T(root([=](double x) { return erf(x) < fabs(y); })) : erfcinv(1 - fabs(y)), y);
}

#include SOURCE

// Braces evaluate their elements in order.
struct Call {
	template <class F, class... A> Call(F f, A... a) { f(a...); }
};

template <class... A> static void call(void (*kernel)(A...), void **arguments) {
	static_assert(((sizeof(A) == 8) && ...) && 8 * sizeof...(A) <= 4096, "a binding copies eight bytes for each argument, and 4 KB at most");
	Call{kernel, *static_cast<A *>(*arguments++)...};
}

template <class... A> constexpr unsigned long count_of(void (*)(A...)) { return sizeof...(A); }
unsigned long argument_count = count_of(KERNEL);

extern "C" void run(void **arguments, unsigned block, unsigned thread, void (*barrier)()) {
	blockIdx.x = block;
	threadIdx.x = thread;
	wait_for_block = barrier;
	call(KERNEL, arguments);
}
