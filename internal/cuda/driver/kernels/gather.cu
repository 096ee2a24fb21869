// Choosing rows, and moving their values.
#include "columns.h"

HELPER u32 true_lanes(const u8 *truth, const u64 *valid, u64 count) {
  u64 row = thread_number();
  return __ballot_sync(ALL_LANES, row < count && truth[row] && is_valid(valid, row));
}

// gather_count counts the rows that are true and not null, for each WARP of them.
KERNEL gather_count(const u8 *truth, const u64 *valid, u64 count, u64 *counts) {
  u32 lanes = true_lanes(truth, valid, count);
  if (lane() == 0 && thread_number() < count) counts[thread_number() / WARP] = __popc(lanes);
}

// gather_select lists those rows in order, given the running totals of the counts.
KERNEL gather_select(const u8 *truth, const u64 *valid, u64 count, const u64 *before, u32 *rows) {
  u32 lanes = true_lanes(truth, valid, count);
  if (lanes >> lane() & 1) rows[before[thread_number() / WARP] + rank_among(lanes)] = thread_number();
}

template <class T> HELPER void move(const void *values, u64 from, void *taken, u64 to) { ((T *)taken)[to] = ((const T *)values)[from]; }

// gather_values takes the values at rows. A view or a dictionary's code is a value like any other.
KERNEL gather_values(const void *values, u64 width, const u32 *rows, u64 count, void *taken) {
  u64 i = thread_number();
  if (i >= count) return;
  switch (width) {
    case 1: return move<u8>(values, rows[i], taken, i);
    case 2: return move<unsigned short>(values, rows[i], taken, i);
    case 4: return move<u32>(values, rows[i], taken, i);
    case 8: return move<u64>(values, rows[i], taken, i);
    default: return move<Pair>(values, rows[i], taken, i);
  }
}

// gather_bits takes the bits at rows, into whole words of 64. Each warp makes half of one.
KERNEL gather_bits(const u64 *bits, const u32 *rows, u64 count, u32 *taken) {
  u64 i = thread_number();
  u32 lanes = __ballot_sync(ALL_LANES, i < count && is_valid(bits, rows[i]));
  if (lane() == 0 && i / 64 * 64 < count) taken[i / WARP] = lanes;
}
