// What every kernel shares. The source is compiled twice: by nvcc to PTX, and by g++ into the emulator, so it uses only
// what the emulator's threads.h provides.
//
// The kernel a_b is in a.cu. Each of its parameters is a pointer or a u64. Blocks and grids have one dimension, a block
// has BLOCK threads, and all 32 lanes of a warp take part in each shuffle or vote. Only a kernel declares shared
// memory: nvcc would name a helper's after the folder that the source is in, and the PTX would differ between checkouts.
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

// rank_among returns how many of some lanes come before this one.
HELPER u32 rank_among(u32 lanes) { return __popc(lanes & ((1u << lane()) - 1)); }
