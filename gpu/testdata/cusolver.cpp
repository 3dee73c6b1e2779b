// The part of cuSOLVER that nabla calls, for libcuda.cpp to include. It does LAPACK's work in the
// plainest way, on column-major matrices, and is strict about addresses, sizes and workspace.
#include <cmath>
#include <numeric>

namespace {

constexpr int invalid_value = 3, room_wanted = 100;

template <class T> struct Matrix {
	T *data;
	int rows, columns;
	T &operator()(int i, int j) const { return data[i + size_t(j) * rows]; }
	bool valid(int leading) const { return leading == rows && owned(CUdeviceptr(data), sizeof(T) * rows * columns); }
};

template <class T> bool ready(CUcontext handle, T *work, int room, int *info) {
	if (handle != current || room < room_wanted || !owned(CUdeviceptr(work), sizeof(T) * room) || !owned(CUdeviceptr(info), 4)) return false;
	*info = 0;
	return true;
}

template <class T> int potrf(CUcontext h, int upper, int n, T *data, int lda, T *work, int room, int *info) {
	Matrix<T> a{data, n, n};
	if (upper != 1 || !a.valid(lda) || !ready(h, work, room, info)) return invalid_value;
	for (int j = 0; j < n && !*info; j++)
		for (int i = 0; i <= j; i++) {
			double rest = a(i, j);
			for (int k = 0; k < i; k++) rest -= double(a(k, i)) * a(k, j);
			if (i == j && !(rest > 0)) *info = j + 1;
			a(i, j) = i == j ? sqrt(rest) : rest / a(i, i);
		}
	return 0;
}

template <class T> int getrf(CUcontext h, int m, int n, T *data, int lda, T *work, int *swaps, int *info) {
	Matrix<T> a{data, m, n};
	if (m != n || !a.valid(lda) || !owned(CUdeviceptr(swaps), 4 * n) || !ready(h, work, room_wanted, info)) return invalid_value;
	for (int k = 0; k < n; k++) {
		int p = k;
		for (int i = k; i < n; i++) p = fabs(a(i, k)) > fabs(a(p, k)) ? i : p;
		swaps[k] = p + 1;
		for (int j = 0; j < n; j++) std::swap(a(k, j), a(p, j));
		if (a(k, k) == 0) *info = k + 1;
		for (int i = k + 1; i < n && a(k, k) != 0; i++) a(i, k) /= a(k, k);
		for (int j = k + 1; j < n; j++)
			for (int i = k + 1; i < n; i++) a(i, j) -= a(i, k) * a(k, j);
	}
	return 0;
}

template <class T> int getrs(CUcontext h, int transposed, int n, int count, T *data, int lda, int *swaps, T *right, int ldb, int *info) {
	Matrix<T> a{data, n, n}, b{right, n, count};
	if (h != current || !a.valid(lda) || !b.valid(ldb) || !owned(CUdeviceptr(swaps), 4 * n)) return invalid_value;
	auto factor = [&](int i, int k) { return transposed ? a(k, i) : a(i, k); };
	for (int j = 0; j < count; j++) {
		for (int i = 0; i < n && !transposed; i++) std::swap(b(i, j), b(swaps[i] - 1, j));
		for (int i = 0; i < n; i++) {
			for (int k = 0; k < i; k++) b(i, j) -= factor(i, k) * b(k, j);
			if (transposed) b(i, j) /= a(i, i);
		}
		for (int i = n - 1; i >= 0; i--) {
			for (int k = i + 1; k < n; k++) b(i, j) -= factor(i, k) * b(k, j);
			if (!transposed) b(i, j) /= a(i, i);
		}
		for (int i = n - 1; i >= 0 && transposed; i--) std::swap(b(i, j), b(swaps[i] - 1, j));
	}
	return *info = 0;
}

// reflect applies the k-th reflection of a to a column.
template <class T> void reflect(Matrix<T> a, int k, T tau, T *x) {
	double along = x[k];
	for (int i = k + 1; i < a.rows; i++) along += a(i, k) * x[i];
	x[k] -= tau * along;
	for (int i = k + 1; i < a.rows; i++) x[i] -= tau * along * a(i, k);
}

template <class T> int geqrf(CUcontext h, int m, int n, T *data, int lda, T *tau, T *work, int room, int *info) {
	Matrix<T> a{data, m, n};
	if (!a.valid(lda) || !Matrix<T>{tau, n, 1}.valid(n) || !ready(h, work, room, info)) return invalid_value;
	for (int k = 0; k < n; k++) {
		double length = sqrt(std::inner_product(&a(k, k), &a(0, k) + m, &a(k, k), 0.0)), beta = -copysign(length, a(k, k));
		tau[k] = length ? (beta - a(k, k)) / beta : 0;
		for (int i = k + 1; i < m && length; i++) a(i, k) /= a(k, k) - beta;
		a(k, k) = beta;
		for (int j = k + 1; j < n; j++) reflect(a, k, tau[k], &a(0, j));
	}
	return 0;
}

template <class T> int orgqr(CUcontext h, int m, int n, int count, T *data, int lda, T *tau, T *work, int room, int *info) {
	Matrix<T> a{data, m, n};
	if (count != n || !a.valid(lda) || !ready(h, work, room, info)) return invalid_value;
	std::vector<T> q(size_t(m) * n);
	for (int j = 0; j < n; j++) {
		q[j + j * m] = 1;
		for (int k = j; k >= 0; k--) reflect(a, k, tau[k], &q[j * m]);
	}
	std::copy(q.begin(), q.end(), data);
	return 0;
}

// decompose finds u·s·vᵀ of a matrix of full rank by turning pairs of columns. The values s descend.
template <class T> void decompose(Matrix<T> a, double shift, Matrix<T> u, T *s, Matrix<T> vt) {
	int m = a.rows, n = a.columns;
	std::vector<std::vector<double>> columns(n, std::vector<double>(m + n));
	for (int j = 0; j < n; j++) {
		std::copy(&a(0, j), &a(0, j) + m, columns[j].begin());
		columns[j][j] += shift;
		columns[j][m + j] = 1;
	}
	auto dot = [m](auto &x, auto &y) { return std::inner_product(x.begin(), x.begin() + m, y.begin(), 0.0); };
	for (int sweep = 0; sweep < 20; sweep++)
		for (int j = 0; j < n; j++)
			for (int k = 0; k < j; k++) {
				auto &x = columns[k], &y = columns[j];
				double angle = atan2(2 * dot(x, y), dot(x, x) - dot(y, y)) / 2, c = cos(angle), sine = sin(angle);
				for (int i = 0; i < m + n; i++) std::tie(x[i], y[i]) = std::pair(c * x[i] + sine * y[i], c * y[i] - sine * x[i]);
			}
	for (int j = 0; j < n; j++) {
		double length = sqrt(dot(columns[j], columns[j]));
		s[j] = length - shift;
		for (int i = 0; i < m; i++) u(i, j) = columns[j][i] / length;
		for (int i = 0; i < n; i++) vt(j, i) = columns[j][m + i];
	}
}

template <class T> int syevd(CUcontext h, int vectors, int, int n, T *data, int lda, T *values, T *work, int room, int *info) {
	Matrix<T> a{data, n, n};
	if (vectors != 1 || !a.valid(lda) || !Matrix<T>{values, n, 1}.valid(n) || !ready(h, work, room, info)) return invalid_value;
	std::vector<T> unused(n * n);
	decompose(a, 2 * sqrt(std::inner_product(data, data + n * n, data, 1.0)), a, values, Matrix<T>{unused.data(), n, n});
	std::reverse(values, values + n);
	for (int j = 0; j < n / 2; j++) std::swap_ranges(&a(0, j), &a(0, j) + n, &a(0, n - 1 - j));
	return 0;
}

template <class T>
int gesvd(CUcontext h, signed char job_u, signed char job_vt, int m, int n, T *data, int lda, T *s, T *left, int ldu, T *right, int ldvt,
          T *work, int room, T *unconverged, int *info) {
	Matrix<T> a{data, m, n}, u{left, m, n}, vt{right, n, n};
	if (job_u != 'S' || job_vt != 'S' || m < n || !a.valid(lda) || !u.valid(ldu) || !vt.valid(ldvt) ||
	    !Matrix<T>{unconverged, n, 1}.valid(n) || !ready(h, work, room, info))
		return invalid_value;
	decompose(a, 0, u, s, vt);
	return 0;
}

int wants(int *room) {
	*room = room_wanted;
	return 0;
}

}  // namespace

#define SOLVERS(X, T) \
	int cusolverDn##X##potrf_bufferSize(CUcontext, int, int, T *, int, int *room) { return wants(room); } \
	int cusolverDn##X##getrf_bufferSize(CUcontext, int, int, T *, int, int *room) { return wants(room); } \
	int cusolverDn##X##geqrf_bufferSize(CUcontext, int, int, T *, int, int *room) { return wants(room); } \
	int cusolverDn##X##orgqr_bufferSize(CUcontext, int, int, int, T *, int, T *, int *room) { return wants(room); } \
	int cusolverDn##X##syevd_bufferSize(CUcontext, int, int, int, T *, int, T *, int *room) { return wants(room); } \
	int cusolverDn##X##gesvd_bufferSize(CUcontext, int, int, int *room) { return wants(room); } \
	int cusolverDn##X##potrf(CUcontext h, int uplo, int n, T *a, int lda, T *work, int room, int *info) { \
		return potrf(h, uplo, n, a, lda, work, room, info); \
	} \
	int cusolverDn##X##getrf(CUcontext h, int m, int n, T *a, int lda, T *work, int *swaps, int *info) { \
		return getrf(h, m, n, a, lda, work, swaps, info); \
	} \
	int cusolverDn##X##getrs(CUcontext h, int flip, int n, int k, T *a, int lda, int *swaps, T *b, int ldb, int *info) { \
		return getrs(h, flip, n, k, a, lda, swaps, b, ldb, info); \
	} \
	int cusolverDn##X##geqrf(CUcontext h, int m, int n, T *a, int lda, T *tau, T *work, int room, int *info) { \
		return geqrf(h, m, n, a, lda, tau, work, room, info); \
	} \
	int cusolverDn##X##orgqr(CUcontext h, int m, int n, int k, T *a, int lda, T *tau, T *work, int room, int *info) { \
		return orgqr(h, m, n, k, a, lda, tau, work, room, info); \
	} \
	int cusolverDn##X##syevd(CUcontext h, int job, int uplo, int n, T *a, int lda, T *w, T *work, int room, int *info) { \
		return syevd(h, job, uplo, n, a, lda, w, work, room, info); \
	} \
	int cusolverDn##X##gesvd(CUcontext h, signed char job_u, signed char job_vt, int m, int n, T *a, int lda, T *s, T *u, int ldu, \
	                         T *vt, int ldvt, T *work, int room, T *unconverged, int *info) { \
		return gesvd(h, job_u, job_vt, m, n, a, lda, s, u, ldu, vt, ldvt, work, room, unconverged, info); \
	}

extern "C" {

int cusolverDnCreate(CUcontext *handle) { return (*handle = current) ? 0 : 1; }

SOLVERS(S, float)
SOLVERS(D, double)
}
