// Running totals. A block has a tile of BLOCK * SCAN_EACH values.
#include "common.h"

constexpr u32 SCAN_EACH = 8;

// warp_sum_through returns the sum of value over this lane and those before it.
HELPER u64 warp_sum_through(u64 value) {
  for (u32 distance = 1; distance < WARP; distance *= 2) {
    u64 earlier = __shfl_up_sync(ALL_LANES, value, distance);
    if (lane() >= distance) value += earlier;
  }
  return value;
}

// block_sum_before returns the sum of value over the block's earlier threads, and sets total to that over all of them.
// Every thread must call it, once. of_warp is shared.
HELPER u64 block_sum_before(u64 value, u64 &total, u64 *of_warp) {
  u64 through = warp_sum_through(value);
  if (lane() == WARP - 1) of_warp[threadIdx.x / WARP] = through;
  __syncthreads();
  u64 before = through - value;
  total = 0;
  for (u32 warp = 0; warp < WARPS; warp++) {
    if (warp < threadIdx.x / WARP) before += of_warp[warp];
    total += of_warp[warp];
  }
  return before;
}

// scan_tiles replaces each value with the sum of those before it in its tile, and gives each tile's total.
KERNEL scan_tiles(u64 *values, u64 count, u64 *totals) {
  __shared__ u64 of_warp[WARPS];
  u64 from = thread_number() * SCAN_EACH, to = least(from + SCAN_EACH, count), sum = 0, total;
  for (u64 i = from; i < to; i++) sum += values[i];
  sum = block_sum_before(sum, total, of_warp);
  for (u64 i = from; i < to; i++) {
    u64 value = values[i];
    values[i] = sum;
    sum += value;
  }
  if (threadIdx.x == 0) totals[blockIdx.x] = total;
}

// scan_spread adds to each value the sum of the tiles before its own.
KERNEL scan_spread(u64 *values, u64 count, const u64 *before) {
  u64 i = thread_number();
  if (i < count) values[i] += before[i / (BLOCK * SCAN_EACH)];
}
