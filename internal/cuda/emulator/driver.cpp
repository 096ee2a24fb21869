// A libcuda.so.1 for tests, with the functions that Tenon calls, as NVIDIA's own header declares them.
//
// It is stricter than a card. Queued work is done only when it is waited for, fresh memory is garbage, and misuse ends the
// process: a call with no context, a copy outside an allocation or through memory that is not page-locked, a write just
// outside an allocation, or a launch with the wrong number of arguments.
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

#include "threads.h"

struct CUctx_st {};
struct CUmod_st {
  std::string ptx;
};
struct CUfunc_st {
  std::string name;
  void *code;
  size_t parameters;
};
struct CUstream_st {
  std::deque<std::function<void()>> queued;
  size_t done = 0;
};
struct CUevent_st {
  CUstream stream = nullptr;
  size_t position = 0;
};

namespace {

constexpr size_t GUARD = 256, CARD_BYTES = size_t(2) << 30, MOST_PARAMETERS = 24;
constexpr unsigned char GARBAGE = 0xa5;

using Ranges = std::map<CUdeviceptr, size_t>;

std::mutex mutex;
CUctx_st primary;
thread_local int contexts_pushed;
Ranges allocations, page_locked;
size_t allocated;

void require(bool condition, const std::string &problem) {
  if (condition) return;
  std::fprintf(stderr, "CUDA emulator: %s\n", problem.c_str());
  std::abort();
}

std::unique_lock<std::mutex> in_context() {
  require(contexts_pushed > 0, "a call on a thread with no current context");
  return std::unique_lock(mutex);
}

void *within(const Ranges &ranges, CUdeviceptr start, size_t size) {
  auto next = ranges.upper_bound(start);
  require(next != ranges.begin() && start + size <= std::prev(next)->first + std::prev(next)->second,
          &ranges == &allocations ? "a copy outside any allocation" : "a copy through memory that is not page-locked");
  return (void *)start;
}

void run_to(CUstream stream, size_t position) {
  for (; stream->done < position; stream->done++) {
    stream->queued.front()();
    stream->queued.pop_front();
  }
}

struct Launch {
  CUfunction function;
  unsigned long long arguments[MOST_PARAMETERS];
};

// Integers and pointers are passed alike on x86-64, and a function ignores arguments beyond its own.
template <size_t... I> void call_kernel(Launch *launch, std::index_sequence<I...>) {
  ((void (*)(decltype(I)...))launch->function->code)(launch->arguments[I]...);
}

}  // namespace

CUresult cuInit(unsigned) {
  const char *visible = std::getenv("CUDA_VISIBLE_DEVICES");
  return visible && !*visible ? CUDA_ERROR_NO_DEVICE : CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult error, const char **text) {
  *text = error == CUDA_ERROR_OUT_OF_MEMORY ? "out of memory" : "emulated error";
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count) { return *count = 1, CUDA_SUCCESS; }
CUresult cuDeviceGet(CUdevice *device, int ordinal) { return *device = ordinal, CUDA_SUCCESS; }
CUresult cuDeviceGetName(char *name, int size, CUdevice) { return std::snprintf(name, size, "emulator"), CUDA_SUCCESS; }
CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice) { return *context = &primary, CUDA_SUCCESS; }

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice) {
  bool major = attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR;
  require(major || attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, "an unknown attribute");
  return *value = major ? 7 : 5, CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent_v2(CUcontext context) {
  require(context == &primary, "an unknown context");
  return contexts_pushed++, CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent_v2(CUcontext *context) {
  auto lock = in_context();
  return contexts_pushed--, *context = &primary, CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
  auto lock = in_context();
  return *module = new CUmod_st{(const char *)image}, CUDA_SUCCESS;
}

// The PTX says which kernels a module has and what they take; the code is this library's own.
CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
  auto lock = in_context();
  const std::string &ptx = module->ptx;
  size_t start = ptx.find(std::string(".entry ") + name + "(");
  Dl_info self;
  dladdr(&primary, &self);
  void *code = dlsym(dlopen(self.dli_fname, RTLD_NOW | RTLD_NOLOAD), name);
  if (start == std::string::npos || !code) return CUDA_ERROR_NOT_FOUND;
  size_t parameters = 0, end = ptx.find(')', start);
  for (size_t at = ptx.find(".param ", start); at < end; at = ptx.find(".param ", at + 1), parameters++) {
    require(ptx.compare(at, 11, ".param .u64") == 0, std::string(name) + " has a parameter that is no pointer or u64");
  }
  require(parameters <= MOST_PARAMETERS, std::string(name) + " has too many parameters");
  return *function = new CUfunc_st{name, code, parameters}, CUDA_SUCCESS;
}

CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t size) {
  auto lock = in_context();
  if (size == 0) return CUDA_ERROR_INVALID_VALUE;
  if (size > CARD_BYTES - allocated) return CUDA_ERROR_OUT_OF_MEMORY;
  void *block = std::memset(std::aligned_alloc(GUARD, (size / GUARD + 3) * GUARD), GARBAGE, size + 2 * GUARD);
  *address = (CUdeviceptr)block + GUARD;
  return allocations[*address] = size, allocated += size, CUDA_SUCCESS;
}

CUresult cuMemFree_v2(CUdeviceptr address) {
  auto lock = in_context();
  require(allocations.count(address), "a free of what is not an allocation");
  size_t size = allocations[address];
  auto *block = (unsigned char *)address - GUARD;
  for (size_t i = 0; i < GUARD; i++) {
    if (block[i] != GARBAGE || block[GUARD + size + i] != GARBAGE) require(false, "a write outside an allocation");
  }
  std::free(std::memset(block, GARBAGE, size + 2 * GUARD));
  return allocations.erase(address), allocated -= size, CUDA_SUCCESS;
}

CUresult cuMemHostAlloc(void **address, size_t size, unsigned) {
  auto lock = in_context();
  *address = std::aligned_alloc(4096, size);
  return page_locked[(CUdeviceptr)*address] = size, CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
  auto lock = in_context();
  require(flags == CU_STREAM_NON_BLOCKING, "a stream that waits for the default one");
  return *stream = new CUstream_st, CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream) {
  auto lock = in_context();
  return run_to(stream, stream->done + stream->queued.size()), CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *event, unsigned flags) {
  auto lock = in_context();
  require(flags == CU_EVENT_DISABLE_TIMING, "an event that keeps time");
  return *event = new CUevent_st, CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  auto lock = in_context();
  return *event = {stream, stream->done + stream->queued.size()}, CUDA_SUCCESS;
}

CUresult cuEventSynchronize(CUevent event) {
  auto lock = in_context();
  if (event->stream) run_to(event->stream, event->position);
  return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr dst, const void *src, size_t size, CUstream stream) {
  auto lock = in_context();
  stream->queued.push_back([=] { std::memcpy(within(allocations, dst, size), within(page_locked, (CUdeviceptr)src, size), size); });
  return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoHAsync_v2(void *dst, CUdeviceptr src, size_t size, CUstream stream) {
  auto lock = in_context();
  stream->queued.push_back([=] { std::memcpy(within(page_locked, (CUdeviceptr)dst, size), within(allocations, src, size), size); });
  return CUDA_SUCCESS;
}

CUresult cuMemsetD8Async(CUdeviceptr dst, unsigned char value, size_t size, CUstream stream) {
  auto lock = in_context();
  stream->queued.push_back([=] { std::memset(within(allocations, dst, size), value, size); });
  return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned blocks, unsigned grid_y, unsigned grid_z, unsigned threads,
                        unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream stream, void **arguments, void **extra) {
  auto lock = in_context();
  if (blocks == 0 || blocks >> 31 || grid_y * grid_z * block_y * block_z != 1 || shared_bytes || extra) return CUDA_ERROR_INVALID_VALUE;
  Launch launch{function, {}};
  size_t count = 0;
  for (; arguments[count] && count < MOST_PARAMETERS; count++) launch.arguments[count] = *(unsigned long long *)arguments[count];
  require(count == function->parameters, function->name + " got the wrong number of arguments");
  stream->queued.push_back([=]() mutable {
    auto body = [](void *launch) { call_kernel((Launch *)launch, std::make_index_sequence<MOST_PARAMETERS>()); };
    const char *problem = run_grid(blocks, threads, body, &launch);
    require(!problem, function->name + ": " + (problem ? problem : ""));
  });
  return CUDA_SUCCESS;
}
