// What every kernel shares. The source is compiled twice: by nvcc to PTX, and by g++ into the emulator, so it uses only
// what the emulator's threads.h provides.
//
// The kernel a_b is in a.cu. Each of its parameters is a pointer or a u64. Blocks and grids have one dimension, a block
// has BLOCK threads, and all 32 lanes of a warp take part in each shuffle or vote.
#pragma once

typedef unsigned char u8;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef long long i64;

#define KERNEL extern "C" __global__ void
#define HELPER static __device__ inline

constexpr u32 BLOCK = 256, WARP = 32, WARPS = BLOCK / WARP, ALL_LANES = 0xffffffff;

// NONE stands for no row.
constexpr u32 NONE = 0xffffffff;

HELPER u64 thread_number() { return (u64)blockIdx.x * BLOCK + threadIdx.x; }
HELPER u32 lane() { return threadIdx.x % WARP; }
HELPER u64 least(u64 a, u64 b) { return a < b ? a : b; }

// warp_sum_through returns the sum of value over this lane and those before it.
HELPER u64 warp_sum_through(u64 value) {
  for (u32 distance = 1; distance < WARP; distance *= 2) {
    u64 earlier = __shfl_up_sync(ALL_LANES, value, distance);
    if (lane() >= distance) value += earlier;
  }
  return value;
}

// block_sum_before returns the sum of value over the block's earlier threads, and sets total to that over all of them.
// Every thread must call it.
HELPER u64 block_sum_before(u64 value, u64 &total) {
  __shared__ u64 of_warp[WARPS];
  u64 through = warp_sum_through(value);
  if (lane() == WARP - 1) of_warp[threadIdx.x / WARP] = through;
  __syncthreads();
  u64 before = through - value;
  total = 0;
  for (u32 warp = 0; warp < WARPS; warp++) {
    if (warp < threadIdx.x / WARP) before += of_warp[warp];
    total += of_warp[warp];
  }
  __syncthreads();  // before a later call writes of_warp again
  return before;
}
