// One pass of a stable radix sort of pairs, by the digit at a bit of their 128. A block has a tile of BLOCK * SORT_EACH
// pairs, of which each warp has a stretch. Counts lie by digit and then by tile, so their running totals are places.
#include "columns.h"

constexpr u32 SORT_EACH = 8, DIGITS = 256;
static_assert(DIGITS == BLOCK, "each thread looks after one digit");

HELPER u32 digit_of(Pair pair, u64 bit) { return (bit < 64 ? pair.low : pair.high) >> bit % 64 & (DIGITS - 1); }
HELPER u64 stretch_start() { return (thread_number() - lane()) * SORT_EACH; }
HELPER u64 own_count() { return (u64)threadIdx.x * gridDim.x + blockIdx.x; }

// sort_count counts each digit in each tile.
KERNEL sort_count(const Pair *pairs, u64 count, u64 bit, u64 *counts) {
  __shared__ u32 seen[DIGITS];
  seen[threadIdx.x] = 0;
  __syncthreads();
  for (u32 i = 0; i < SORT_EACH; i++) {
    u64 at = stretch_start() + i * WARP + lane();
    if (at < count) atomicAdd(&seen[digit_of(pairs[at], bit)], 1u);
  }
  __syncthreads();
  counts[own_count()] = seen[threadIdx.x];
}

// sort_scatter moves each pair to its place, after the earlier ones that have its digit. There are fewer than 2^32.
KERNEL sort_scatter(const Pair *pairs, u64 count, u64 bit, const u64 *places, Pair *sorted) {
  __shared__ u32 seen[WARPS][DIGITS];
  for (u32 warp = 0; warp < WARPS; warp++) seen[warp][threadIdx.x] = 0;
  __syncthreads();

  u32 *own = seen[threadIdx.x / WARP], ranks[SORT_EACH] = {};
  Pair held[SORT_EACH] = {};
#pragma unroll
  for (u32 i = 0; i < SORT_EACH; i++) {
    u64 at = stretch_start() + i * WARP + lane();
    if (at < count) held[i] = pairs[at];
  }
#pragma unroll
  for (u32 i = 0; i < SORT_EACH; i++) {
    u64 first = stretch_start() + i * WARP;
    if (first >= count) break;  // the whole warp does
    bool live = first + lane() < count;
    u32 digit = live ? digit_of(held[i], bit) : DIGITS, peers = __match_any_sync(ALL_LANES, digit);
    if (live) ranks[i] = own[digit] + rank_among(peers);
    __syncwarp();
    if (live && rank_among(peers) == 0) own[digit] += __popc(peers);
    __syncwarp();
  }
  __syncthreads();

  u32 place = places[own_count()];
  for (u32 warp = 0; warp < WARPS; warp++) {
    u32 in_warp = seen[warp][threadIdx.x];
    seen[warp][threadIdx.x] = place;
    place += in_warp;
  }
  __syncthreads();

#pragma unroll
  for (u32 i = 0; i < SORT_EACH; i++) {
    if (stretch_start() + i * WARP + lane() < count) sorted[own[digit_of(held[i], bit)] + ranks[i]] = held[i];
  }
}
