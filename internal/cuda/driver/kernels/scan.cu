// Running totals. A block has a tile of BLOCK * SCAN_EACH values.
#include "common.h"

constexpr u32 SCAN_EACH = 8;

// scan_tiles replaces each value with the sum of those before it in its tile, and gives each tile's total.
KERNEL scan_tiles(u64 *values, u64 count, u64 *totals) {
  u64 from = thread_number() * SCAN_EACH, to = least(from + SCAN_EACH, count), sum = 0, total;
  for (u64 i = from; i < to; i++) sum += values[i];
  sum = block_sum_before(sum, total);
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
