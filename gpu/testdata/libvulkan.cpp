// Wraps the Vulkan loader REAL, to do what real cards do and lavapipe does not. The environment says what:
//
//   FAKE_VULKAN_LOSS   names a file. Once that holds the name of a function, the function loses the device.
//   FAKE_VULKAN_BYTES  is how much memory the card has.
//   FAKE_VULKAN_FLUSH  has arithmetic take subnormal numbers for zero, and give zero for them.
#include <dlfcn.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <map>
#include <mutex>
#include <string>
#include <vector>

namespace {

using Function = void (*)();
using Lookup = Function (*)(void *, const char *);
using Words = std::vector<uint32_t>;

constexpr int out_of_device_memory = -2, device_lost = -4;

std::mutex mutex;
std::map<std::string, Function> real;
std::map<uint64_t, uint64_t> allocations;
uint64_t used;

template <class... A> int forward(const char *name, A... a) { return reinterpret_cast<int (*)(A...)>(real.at(name))(a...); }

bool loses(const char *function) {
	std::string named;
	if (const char *path = getenv("FAKE_VULKAN_LOSS")) std::ifstream(path) >> named;
	return named == function;
}

int vkQueueSubmit(void *queue, uint32_t count, void *submits, uint64_t fence) {
	return loses(__func__) ? device_lost : forward(__func__, queue, count, submits, fence);
}

int vkGetSemaphoreCounterValue(void *device, uint64_t semaphore, uint64_t *value) {
	return loses(__func__) ? device_lost : forward(__func__, device, semaphore, value);
}

struct AllocateInfo {
	uint32_t type;
	void *next;
	uint64_t bytes;
};

int vkAllocateMemory(void *device, AllocateInfo *info, void *allocator, uint64_t *memory) {
	std::lock_guard lock(mutex);
	const char *limit = getenv("FAKE_VULKAN_BYTES");
	if (limit && used + info->bytes > strtoull(limit, nullptr, 10)) return out_of_device_memory;
	int status = forward(__func__, device, info, allocator, memory);
	if (status == 0) used += allocations[*memory] = info->bytes;
	return status;
}

void vkFreeMemory(void *device, uint64_t memory, void *allocator) {
	std::lock_guard lock(mutex);
	used -= allocations[memory];
	allocations.erase(memory);
	forward(__func__, device, memory, allocator);
}

// A Flusher rewrites SPIR-V so that a float's operands and results pass through a test of their exponent.
class Flusher {
	enum Op : uint32_t {
		ExtInst = 12, TypeBool = 20, TypeInt = 21, TypeFloat = 22, Constant = 43, StartFunction = 54, Bitcast = 124,
		FAdd = 129, FSub = 131, FMul = 133, FDiv = 136, Select = 169, IEqual = 170, FOrdEqual = 180, FUnordGreaterThanEqual = 191,
		BitwiseAnd = 199
	};
	static constexpr size_t header = 5, bound = 3;

	Words out;
	uint32_t boolean = 0, whole = 0, real = 0, zero = 0, exponent = 0, sign = 0;

	void emit(uint32_t op, const Words &operands) {
		out.push_back(uint32_t(operands.size() + 1) << 16 | op);
		out.insert(out.end(), operands.begin(), operands.end());
	}

	uint32_t value(uint32_t op, uint32_t type, Words operands, uint32_t id = 0) {
		if (!id) id = out[bound]++;
		operands.insert(operands.begin(), {type, id});
		emit(op, operands);
		return id;
	}

	uint32_t flushed(uint32_t x, uint32_t id = 0) {
		uint32_t bits = value(Bitcast, whole, {x});
		uint32_t tiny = value(IEqual, boolean, {value(BitwiseAnd, whole, {bits, exponent}), zero});
		return value(Bitcast, real, {value(Select, whole, {tiny, value(BitwiseAnd, whole, {bits, sign}), bits})}, id);
	}

	void declare() {
		if (!boolean) emit(TypeBool, {boolean = out[bound]++});
		zero = value(Constant, whole, {0});
		exponent = value(Constant, whole, {0x7f800000});
		sign = value(Constant, whole, {0x80000000});
	}

	void rewrite(uint32_t op, const Words &x) {
		if (op == TypeBool) boolean = x[0];
		if (op == TypeInt && x[1] == 32 && x[2] == 0) whole = x[0];
		if (op == TypeFloat && x[1] == 32) real = x[0];
		if (op == StartFunction && !zero) declare();
		bool arithmetic = (op == FAdd || op == FSub || op == FMul || op == FDiv) && x[0] == real;
		if (arithmetic) {
			flushed(value(op, real, {flushed(x[2]), flushed(x[3])}), x[1]);
		} else if (op >= FOrdEqual && op <= FUnordGreaterThanEqual && x[0] == boolean) {
			value(op, boolean, {flushed(x[2]), flushed(x[3])}, x[1]);
		} else if (op == ExtInst && x[0] == real) {
			Words operands{x[2], x[3]};
			for (size_t i = 4; i < x.size(); i++) operands.push_back(flushed(x[i]));
			flushed(value(op, real, operands), x[1]);
		} else {
			emit(op, x);
		}
	}

public:
	Words operator()(const uint32_t *code, size_t count) {
		out.assign(code, code + header);
		for (size_t at = header; at < count; at += code[at] >> 16) rewrite(code[at] & 0xffff, Words(code + at + 1, code + at + (code[at] >> 16)));
		return out;
	}
};

struct ModuleInfo {
	uint32_t type;
	void *next;
	uint32_t flags;
	size_t bytes;
	const uint32_t *code;
};

int vkCreateShaderModule(void *device, const ModuleInfo *given, void *allocator, uint64_t *module) {
	ModuleInfo info = *given;
	Words code;
	if (getenv("FAKE_VULKAN_FLUSH")) {
		code = Flusher()(info.code, info.bytes / 4);
		info.code = code.data();
		info.bytes = 4 * code.size();
	}
	return forward(__func__, device, &info, allocator, module);
}

Function wrapped(const char *name, Function found);

Function vkGetDeviceProcAddr(void *device, const char *name) { return wrapped(name, Lookup(real.at(__func__))(device, name)); }

Function wrapped(const char *name, Function found) {
#define WRAP(function) {#function, Function(function)}
	static const std::map<std::string, Function> wrappers{
		WRAP(vkGetDeviceProcAddr), WRAP(vkQueueSubmit), WRAP(vkGetSemaphoreCounterValue),
		WRAP(vkAllocateMemory),    WRAP(vkFreeMemory),  WRAP(vkCreateShaderModule),
	};
	auto wrapper = wrappers.find(name);
	if (!found || wrapper == wrappers.end()) return found;
	real[name] = found;
	return wrapper->second;
}

}  // namespace

extern "C" Function vkGetInstanceProcAddr(void *instance, const char *name) {
	static auto lookup = Lookup(dlsym(dlopen(REAL, RTLD_NOW), "vkGetInstanceProcAddr"));
	return wrapped(name, lookup(instance, name));
}
