// A vector's values and validity, as they lie on the host.
#pragma once
#include "common.h"

// Pair is a value of 16 bytes, which moves in one instruction.
struct alignas(16) Pair {
  u64 low, high;
};

// is_valid takes a null bitmap to have every bit set.
HELPER bool is_valid(const u64 *valid, u64 row) { return !valid || (valid[row / 64] >> row % 64 & 1); }

// unsigned_at and signed_at widen a value of up to 8 bytes.
HELPER u64 unsigned_at(const void *values, u64 width, u64 row) {
  switch (width) {
    case 1: return ((const u8 *)values)[row];
    case 2: return ((const unsigned short *)values)[row];
    case 4: return ((const u32 *)values)[row];
    default: return ((const u64 *)values)[row];
  }
}

HELPER i64 signed_at(const void *values, u64 width, u64 row) {
  u32 unused = 64 - 8 * width;
  return (i64)(unsigned_at(values, width, row) << unused) >> unused;
}
