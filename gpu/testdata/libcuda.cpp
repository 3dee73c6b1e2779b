// A CUDA driver and a cuBLAS for tests, which run kernels on the CPU.
//
// It is built against the real cuda.h, so its names and signatures are the
// driver's. It takes only code that NVRTC has made, finds the kernel's text in
// the cache by its name, and builds that with the C++ compiler. It is as strict
// as a driver about contexts, addresses and the size of a launch.
#include <cuda.h>
#include <dlfcn.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iterator>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

struct CUctx_st {
	size_t used;
};

struct CUfunc_st {
	void (*run)(void **arguments, unsigned block, unsigned thread, void (*barrier)());
	bool has_barriers;
};

struct CUmod_st {
	CUfunc_st function;
};

namespace {

constexpr int cards = 2;
constexpr size_t card_bytes = size_t(256) << 20, page = 4096;

struct Allocation {
	size_t bytes;
	CUcontext owner;
};

bool started;
CUctx_st contexts[cards];
thread_local CUcontext current;
thread_local pthread_barrier_t *block_barrier;
std::mutex mutex;
std::map<CUdeviceptr, Allocation> allocations;

size_t mapped(size_t bytes) { return (bytes + page - 1) / page * page; }

bool owned(CUdeviceptr address, size_t bytes) {
	std::lock_guard lock(mutex);
	auto after = allocations.upper_bound(address);
	if (after == allocations.begin()) return false;
	auto &[start, allocation] = *--after;
	return allocation.owner == current && address + bytes <= start + allocation.bytes;
}

void wait_for_block() { pthread_barrier_wait(block_barrier); }

template <class T>
int gemm(CUcontext handle, int flip_a, int flip_b, int m, int n, int k, const T *alpha, const T *a, int lda, long long next_a,
         const T *b, int ldb, long long next_b, const T *beta, T *c, int ldc, long long next_c, int count) {
	auto fits = [&](const T *x, int rows, int columns, int leading, long long next) {
		return leading >= rows && next >= 0 && owned(CUdeviceptr(x), ((count - 1) * next + (columns - 1LL) * leading + rows) * sizeof(T));
	};
	if (handle != current || *beta != 0 || !fits(a, flip_a ? k : m, flip_a ? m : k, lda, next_a) ||
	    !fits(b, flip_b ? n : k, flip_b ? k : n, ldb, next_b) || !fits(c, m, n, ldc, next_c))
		return 7;  // CUBLAS_STATUS_INVALID_VALUE
	for (int p = 0; p < count; p++, a += next_a, b += next_b, c += next_c)
		for (int j = 0; j < n; j++)
			for (int i = 0; i < m; i++) {
				double sum = 0;
				for (int l = 0; l < k; l++) sum += a[flip_a ? l + i * lda : i + l * lda] * b[flip_b ? j + l * ldb : l + j * ldb];
				c[i + j * ldc] = *alpha * sum;
			}
	return 0;
}

}  // namespace

#define REQUIRE(holds, error) \
	if (!(holds)) return CUDA_ERROR_##error
#define REQUIRE_CARD(device) \
	REQUIRE(started, NOT_INITIALIZED); \
	REQUIRE(device >= 0 && device < cards, INVALID_DEVICE)

extern "C" {

CUresult cuInit(unsigned flags) {
	REQUIRE(flags == 0, INVALID_VALUE);
	started = true;
	return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *version) {
	const char *setting = getenv("FAKE_CUDA_VERSION");
	*version = setting ? atoi(setting) : CUDA_VERSION;
	return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult, const char **text) {
	*text = "the test driver refuses";
	return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count) {
	REQUIRE(started, NOT_INITIALIZED);
	*count = cards;
	return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
	REQUIRE_CARD(ordinal);
	*device = ordinal;
	return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int length, CUdevice device) {
	REQUIRE_CARD(device);
	snprintf(name, length, "Emulated card %d", device);
	return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice device) {
	REQUIRE_CARD(device);
	*bytes = 4 * card_bytes;  // the rest belongs to other programs
	return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute which, CUdevice device) {
	REQUIRE_CARD(device);
	REQUIRE(which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR || which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, INVALID_VALUE);
	*value = which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? 9 : 0;
	return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
	REQUIRE_CARD(device);
	*context = &contexts[device];
	return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context) {
	current = context;
	return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize() { return current ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT; }

// Memory starts as NaNs, and ends where a page that cannot be touched begins.
CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes) {
	std::lock_guard lock(mutex);
	REQUIRE(current, INVALID_CONTEXT);
	REQUIRE(bytes > 0, INVALID_VALUE);
	REQUIRE(current->used + bytes <= card_bytes, OUT_OF_MEMORY);
	auto start = static_cast<char *>(mmap(nullptr, mapped(bytes) + page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
	REQUIRE(start != MAP_FAILED && mprotect(start, mapped(bytes), PROT_READ | PROT_WRITE) == 0, OUT_OF_MEMORY);
	memset(start, 0xff, mapped(bytes));
	*address = CUdeviceptr(start + mapped(bytes) - bytes);
	allocations[*address] = {bytes, current};
	current->used += bytes;
	return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr address) {
	std::lock_guard lock(mutex);
	if (!allocations.count(address) || allocations[address].owner != current) abort();
	size_t bytes = allocations.extract(address).mapped().bytes;
	munmap(reinterpret_cast<void *>(address / page * page), mapped(bytes) + page);
	current->used -= bytes;
	return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t bytes) {
	REQUIRE(owned(to, bytes), INVALID_VALUE);
	memcpy(reinterpret_cast<void *>(to), from, bytes);
	return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, size_t bytes) {
	REQUIRE(owned(from, bytes), INVALID_VALUE);
	memcpy(to, reinterpret_cast<void *>(from), bytes);
	return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
	REQUIRE(current, INVALID_CONTEXT);
	REQUIRE(memcmp(image, "\177ELF", 4) == 0, INVALID_IMAGE);
	*module = new CUmod_st{};
	return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule module) {
	delete module;
	return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
	std::string cache = getenv("NABLA_CUDA_CACHE"), path = cache + "/" + name;
	std::ifstream file(path + ".cu");
	REQUIRE(file, NOT_FOUND);
	if (access((path + ".so").c_str(), R_OK) != 0) {
		// What is undefined in C++ is undefined on a GPU too, so it ends the test.
		std::string command = "g++ -std=c++17 -pipe -shared -fPIC -nostdlib -fno-exceptions -fsanitize-undefined-trap-on-error "
		                      "-fsanitize=signed-integer-overflow,shift,integer-divide-by-zero,float-cast-overflow -DKERNEL=" +
		                      std::string(name) + " -I'" + cache + "' -DSOURCE='\"" + name + ".cu\"' '" EMULATION "' -o '" + path + ".so' -lm";
		REQUIRE(system(command.c_str()) == 0, INVALID_SOURCE);
	}
	void *library = dlopen((path + ".so").c_str(), RTLD_NOW);
	REQUIRE(library, INVALID_SOURCE);
	std::string text(std::istreambuf_iterator<char>(file), {});
	module->function = {reinterpret_cast<decltype(CUfunc_st::run)>(dlsym(library, "run")), text.find("barrier();") != std::string::npos};
	*function = &module->function;
	return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction f, unsigned blocks, unsigned grid_y, unsigned grid_z, unsigned threads, unsigned block_y, unsigned block_z,
                        unsigned shared, CUstream stream, void **arguments, void **extra) {
	REQUIRE(current, INVALID_CONTEXT);
	REQUIRE(blocks > 0 && blocks < 1u << 31 && threads > 0 && threads <= 1024, INVALID_VALUE);
	REQUIRE(grid_y * grid_z * block_y * block_z == 1 && !shared && !stream && !extra, NOT_SUPPORTED);
	if (!f->has_barriers) {
		// A GPU keeps no order among threads, so each launch takes another.
		static thread_local bool backwards;
		backwards = !backwards;
		for (size_t i = 0, count = size_t(blocks) * threads; i < count; i++) {
			size_t id = backwards ? count - 1 - i : i;
			f->run(arguments, id / threads, id % threads, nullptr);
		}
		return CUDA_SUCCESS;
	}
	pthread_barrier_t barrier;
	pthread_barrier_init(&barrier, nullptr, threads);
	std::vector<std::thread> team;
	for (unsigned thread = 0; thread < threads; thread++)
		team.emplace_back([&, thread] {
			block_barrier = &barrier;
			for (unsigned block = 0; block < blocks; block++) {
				f->run(arguments, block, thread, wait_for_block);
				wait_for_block();
			}
		});
	for (auto &member : team) member.join();
	pthread_barrier_destroy(&barrier);
	return CUDA_SUCCESS;
}

int cublasCreate_v2(CUcontext *handle) { return (*handle = current) ? 0 : 1; }

#define GEMM(name, T) \
	int name(CUcontext handle, int flip_a, int flip_b, int m, int n, int k, const T *alpha, const T *a, int lda, long long next_a, \
	         const T *b, int ldb, long long next_b, const T *beta, T *c, int ldc, long long next_c, int count) { \
		return gemm(handle, flip_a, flip_b, m, n, k, alpha, a, lda, next_a, b, ldb, next_b, beta, c, ldc, next_c, count); \
	}
GEMM(cublasSgemmStridedBatched, float)
GEMM(cublasDgemmStridedBatched, double)
}
