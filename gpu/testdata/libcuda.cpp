// A CUDA driver, a cuBLAS and a cuSOLVER for tests, which run kernels on the CPU.
//
// It is built against the real cuda.h, so its names and signatures are the
// driver's. It takes only code that NVRTC has made, finds the kernel's text in
// the cache by its name, and builds that with the C++ compiler. It is as strict
// as a driver about contexts, addresses and the size of a launch. A test can have
// any call fail, through fake_failure, and count calls through fake_calls.
#include <cuda.h>
#include <dlfcn.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <fstream>
#include <iterator>
#include <map>
#include <mutex>
#include <string>
#include <vector>

struct CUctx_st {
	size_t used;
};

struct CUfunc_st {
	void (*run)(void **arguments, unsigned block, unsigned thread, void (*barrier)());
	bool has_barriers;
	size_t argument_count;
};

struct CUmod_st {
	CUfunc_st function;
};

struct CUgraphNode_st {
	size_t place;
	CUfunction function;
	unsigned blocks, threads;
	std::vector<unsigned long long> values;
};

struct CUgraph_st {
	std::deque<CUgraphNode_st> nodes;
};

struct CUgraphExec_st : CUgraph_st {};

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

struct Failure {
	int status, times;
};

std::map<std::string, Failure> failures;
std::map<std::string, int> calls;
// After an error from 700 on, every call gives it.
int sticky;

int outcome(const char *function) {
	std::lock_guard lock(mutex);
	calls[function]++;
	auto &failure = failures[function];
	if (sticky || failure.times == 0) return sticky;
	failure.times--;
	if (failure.status >= 700) sticky = failure.status;
	return failure.status;
}

// The threads of a block take turns, each as far as its next barrier.
struct Block {
	static constexpr size_t stack_bytes = 64 << 10;
	CUfunction function;
	void **arguments;
	unsigned index, thread, finished;
	ucontext_t scheduler;
	std::vector<ucontext_t> threads;
	std::vector<char> stacks;
};

thread_local Block block;

void wait_for_block() { swapcontext(&block.threads[block.thread], &block.scheduler); }

void run_thread() {
	block.function->run(block.arguments, block.index, block.thread, wait_for_block);
	block.finished++;
}

void run_block(unsigned threads, bool backwards) {
	block.threads.resize(threads);
	block.stacks.resize(threads * Block::stack_bytes);
	for (unsigned i = 0; i < threads; i++) {
		getcontext(&block.threads[i]);
		block.threads[i].uc_stack = {&block.stacks[i * Block::stack_bytes], 0, Block::stack_bytes};
		block.threads[i].uc_link = &block.scheduler;
		makecontext(&block.threads[i], run_thread, 0);
	}
	for (block.finished = 0; block.finished < threads;) {
		if (block.finished > 0) abort();  // some threads wait at a barrier that others never reach
		for (unsigned i = 0; i < threads; i++) {
			block.thread = backwards ? threads - 1 - i : i;
			swapcontext(&block.scheduler, &block.threads[block.thread]);
		}
	}
}

// A GPU keeps no order among threads, so each launch takes another.
void run_kernel(CUfunction f, unsigned blocks, unsigned threads, void **arguments) {
	static thread_local bool backwards;
	backwards = !backwards;
	block.function = f;
	block.arguments = arguments;
	for (unsigned i = 0; i < blocks; i++) {
		block.index = backwards ? blocks - 1 - i : i;
		if (f->has_barriers) {
			run_block(threads, backwards);
			continue;
		}
		for (unsigned j = 0; j < threads; j++) f->run(arguments, block.index, backwards ? threads - 1 - j : j, nullptr);
	}
}

// The driver copies the arguments of a node.
bool set_node(CUgraphNode_st &node, const CUDA_KERNEL_NODE_PARAMS &p) {
	node.function = p.func;
	node.blocks = p.gridDimX;
	node.threads = p.blockDimX;
	node.values.clear();
	for (size_t i = 0; i < p.func->argument_count; i++) node.values.push_back(*static_cast<unsigned long long *>(p.kernelParams[i]));
	return p.gridDimX > 0 && p.gridDimY * p.gridDimZ * p.blockDimY * p.blockDimZ == 1 && !p.sharedMemBytes && !p.extra && !p.kern && !p.ctx;
}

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

#define MAY_FAIL \
	if (int status = outcome(__func__)) return CUresult(status)

extern "C" {

void fake_failure(const char *function, int status, int times) {
	std::lock_guard lock(mutex);
	failures[function] = {status, times};
}

int fake_calls(const char *function) {
	std::lock_guard lock(mutex);
	return calls[function];
}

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

CUresult cuCtxSynchronize() {
	MAY_FAIL;
	return current ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

// Memory starts as NaNs, and ends where a page that cannot be touched begins.
CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes) {
	MAY_FAIL;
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
	MAY_FAIL;
	REQUIRE(owned(to, bytes), INVALID_VALUE);
	memcpy(reinterpret_cast<void *>(to), from, bytes);
	return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, size_t bytes) {
	MAY_FAIL;
	REQUIRE(owned(from, bytes), INVALID_VALUE);
	memcpy(to, reinterpret_cast<void *>(from), bytes);
	return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
	MAY_FAIL;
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
	module->function = {reinterpret_cast<decltype(CUfunc_st::run)>(dlsym(library, "run")), text.find("barrier();") != std::string::npos,
	                    *static_cast<size_t *>(dlsym(library, "argument_count"))};
	*function = &module->function;
	return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction f, unsigned blocks, unsigned grid_y, unsigned grid_z, unsigned threads, unsigned block_y, unsigned block_z,
                        unsigned shared, CUstream stream, void **arguments, void **extra) {
	MAY_FAIL;
	REQUIRE(current, INVALID_CONTEXT);
	REQUIRE(blocks > 0 && blocks < 1u << 31 && threads > 0 && threads <= 1024, INVALID_VALUE);
	REQUIRE(grid_y * grid_z * block_y * block_z == 1 && !shared && !stream && !extra, NOT_SUPPORTED);
	run_kernel(f, blocks, threads, arguments);
	return CUDA_SUCCESS;
}

CUresult cuGraphCreate(CUgraph *graph, unsigned flags) {
	MAY_FAIL;
	REQUIRE(flags == 0, INVALID_VALUE);
	*graph = new CUgraph_st;
	return CUDA_SUCCESS;
}

// It takes only chains.
CUresult cuGraphAddKernelNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count, const CUDA_KERNEL_NODE_PARAMS *p) {
	REQUIRE(current, INVALID_CONTEXT);
	REQUIRE(graph->nodes.empty() ? count == 0 : count == 1 && *after == &graph->nodes.back(), NOT_SUPPORTED);
	*node = &graph->nodes.emplace_back(CUgraphNode_st{graph->nodes.size()});
	REQUIRE(set_node(**node, *p), INVALID_VALUE);
	return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *executable, CUgraph graph, unsigned long long flags) {
	MAY_FAIL;
	REQUIRE(flags == 0, INVALID_VALUE);
	*executable = new CUgraphExec_st{*graph};
	return CUDA_SUCCESS;
}

CUresult cuGraphExecKernelNodeSetParams(CUgraphExec executable, CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS *p) {
	MAY_FAIL;
	REQUIRE(p->func == node->function && set_node(executable->nodes.at(node->place), *p), INVALID_VALUE);
	return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
	MAY_FAIL;
	REQUIRE(current, INVALID_CONTEXT);
	REQUIRE(!stream, NOT_SUPPORTED);
	for (auto &node : executable->nodes) {
		std::vector<void *> arguments;
		for (auto &value : node.values) arguments.push_back(&value);
		run_kernel(node.function, node.blocks, node.threads, arguments.data());
	}
	return CUDA_SUCCESS;
}

CUresult cuGraphExecDestroy(CUgraphExec executable) {
	delete executable;
	return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph graph) {
	delete graph;
	return CUDA_SUCCESS;
}

int cublasCreate_v2(CUcontext *handle) {
	MAY_FAIL;
	return (*handle = current) ? 0 : 1;
}

#define GEMM(name, T) \
	int name(CUcontext handle, int flip_a, int flip_b, int m, int n, int k, const T *alpha, const T *a, int lda, long long next_a, \
	         const T *b, int ldb, long long next_b, const T *beta, T *c, int ldc, long long next_c, int count) { \
		MAY_FAIL; \
		return gemm(handle, flip_a, flip_b, m, n, k, alpha, a, lda, next_a, b, ldb, next_b, beta, c, ldc, next_c, count); \
	}
GEMM(cublasSgemmStridedBatched, float)
GEMM(cublasDgemmStridedBatched, double)
}

#include "cusolver.cpp"
