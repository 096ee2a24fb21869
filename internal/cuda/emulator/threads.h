// CUDA's threads, for a C++ compiler: this is included before each kernel's source. A block's threads are fibers that take
// turns, and blocks run one after another, so it shows a kernel's logic but none of its races.
#pragma once
#include <cmath>
#include <cstring>

#define __global__ __attribute__((visibility("default")))
#define __device__
#define __shared__ static

struct Index {
  unsigned x;
};
extern Index threadIdx, blockIdx, gridDim;

// run_grid calls body as every thread of every block. It returns what went wrong, or null.
const char *run_grid(unsigned blocks, unsigned threads, void (*body)(void *), void *argument);

void __syncthreads();

// exchange waits for all the warp's lanes, and returns the values that they passed.
const unsigned long long *exchange(unsigned mask, unsigned long long value);

template <class To, class From> inline To same_bits(From value) {
  To result{};
  std::memcpy(&result, &value, sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From));
  return result;
}

// shuffle returns the value of a lane, or the caller's own if there is no such lane.
template <class T> inline T shuffle(unsigned mask, T value, unsigned from) {
  const unsigned long long *values = exchange(mask, same_bits<unsigned long long>(value));
  return from < 32 ? same_bits<T>(values[from]) : value;
}
template <class T> inline T __shfl_sync(unsigned mask, T value, unsigned from) { return shuffle(mask, value, from % 32); }
template <class T> inline T __shfl_up_sync(unsigned mask, T value, unsigned by) { return shuffle(mask, value, threadIdx.x % 32 - by); }

inline unsigned lanes_with(const unsigned long long *values, unsigned long long value) {
  unsigned lanes = 0;
  for (unsigned lane = 0; lane < 32; lane++) lanes |= unsigned(values[lane] == value) << lane;
  return lanes;
}
inline unsigned __ballot_sync(unsigned mask, bool vote) { return lanes_with(exchange(mask, vote), 1); }
inline unsigned __match_any_sync(unsigned mask, unsigned long long value) { return lanes_with(exchange(mask, value), value); }
inline void __syncwarp() { exchange(0xffffffff, 0); }

// A fiber gives way only at a barrier or an exchange, so plain operations are atomic.
template <class T> inline T replace(T *at, T value) {
  T old = *at;
  *at = value;
  return old;
}
template <class T> inline T atomicCAS(T *at, T expected, T value) { return replace(at, *at == expected ? value : *at); }
template <class T> inline T atomicAdd(T *at, T value) { return replace(at, *at + value); }
template <class T> inline T atomicOr(T *at, T value) { return replace(at, *at | value); }
template <class T> inline T atomicMin(T *at, T value) { return replace(at, value < *at ? value : *at); }

inline int __popc(unsigned bits) { return __builtin_popcount(bits); }
inline int __ffs(unsigned bits) { return __builtin_ffs(bits); }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) { return (unsigned __int128)a * b >> 64; }
inline long long __mul64hi(long long a, long long b) { return (__int128)a * b >> 64; }
inline double __longlong_as_double(long long bits) { return same_bits<double>(bits); }
inline long long __double_as_longlong(double value) { return same_bits<long long>(value); }
