// From the leaders that a batch of probe rows found to pairs of rows, in probe order and then build order.
//
// The candidates of all the rows are numbered in that order, and each warp takes a span of numbers. So every warp has the
// same work, whether a row has one candidate or a billion.
#include "condition.h"

constexpr u64 ROUNDS = 32, SPAN = ROUNDS * WARP;

// pairs_count gives each row's number of candidates. With no starts, no key repeats. With keep_unmatched, a row that found
// nothing has one candidate, which is NONE.
KERNEL pairs_count(const u32 *leaders, u64 rows, const u32 *starts, u64 keep_unmatched, u64 *counts) {
  u64 row = thread_number();
  if (row >= rows) return;
  u32 leader = leaders[row];
  counts[row] = leader == NONE ? keep_unmatched : starts ? starts[leader + 1] - starts[leader] : 1;
}

// Cursor finds the rows of candidates, whose numbers must rise. offsets has each row's first number, and then the total.
struct Cursor {
  const u64 *offsets;
  const u32 *leaders;
  u64 rows;
  const u32 *starts, *members;
  u32 probe, build;
};

HELPER void seek(Cursor &c, u64 number) {
  if (c.offsets[c.probe + 1] <= number) {
    for (u32 beyond = (u32)c.rows; c.probe + 1 < beyond;) {
      u32 middle = c.probe + (beyond - c.probe) / 2;
      if (c.offsets[middle] <= number) {
        c.probe = middle;
      } else {
        beyond = middle;
      }
    }
  }
  u32 leader = c.leaders[c.probe];
  c.build = leader == NONE || !c.starts ? leader : c.members[c.starts[leader] + (number - c.offsets[c.probe])];
}

// pairs_try runs a program on the candidates from first on. It gives a bit for each that is kept, and each span's count of
// those. A candidate of which the program does not know is kept, and sets *unsettled. With no steps, all are kept.
KERNEL pairs_try(const u64 *offsets, const u32 *leaders, u64 rows, const u32 *starts, const u32 *members, u64 first, u64 count,
                 const Step *steps, u64 step_count, const Value *probe, const Value *build, u64 build_rows,
                 const Value *constants, u32 *kept, u64 *span_counts, u32 *unsettled) {
  u64 span = thread_number() / WARP, from = span * SPAN, to = least(from + SPAN, count), total = 0;
  if (from >= count) return;  // the whole warp does
  Cursor cursor{offsets, leaders, rows, starts, members, 0, 0};
  bool doubted = false;
  for (u64 round = from; round < to; round += WARP) {
    bool keep = round + lane() < to;
    if (keep && step_count > 0) {
      seek(cursor, first + round + lane());
      Value verdict = evaluate(steps, step_count, {probe, rows}, cursor.probe, {build, build_rows}, cursor.build, constants);
      doubted |= verdict.tag == UNKNOWN;
      keep = verdict.tag == UNKNOWN || (verdict.tag == EXACT && verdict.bits);
    }
    u32 bits = __ballot_sync(ALL_LANES, keep);
    total += __popc(bits);
    if (lane() == 0) kept[round / WARP] = bits;
  }
  if (lane() == 0) span_counts[span] = total;
  if (doubted) atomicOr(unsettled, 1u);
}

// pairs_write gives the rows of some of the kept candidates: wanted of them, after skipped. before has the number that are
// kept ahead of each span, and then the total.
KERNEL pairs_write(const u64 *offsets, const u32 *leaders, u64 rows, const u32 *starts, const u32 *members, u64 first, u64 count,
                   const u32 *kept, const u64 *before, u64 skipped, u64 wanted, u32 *probe_rows, u32 *build_rows) {
  u64 span = thread_number() / WARP, from = span * SPAN, to = least(from + SPAN, count);
  if (from >= count) return;
  u64 ahead = before[span], end = least(before[span + 1], skipped + wanted);
  if (end <= skipped) return;
  Cursor cursor{offsets, leaders, rows, starts, members, 0, 0};
  for (u64 round = from; round < to && ahead < end; round += WARP) {
    u32 bits = kept[round / WARP];
    u64 place = ahead + rank_among(bits);
    if ((bits >> lane() & 1) && place >= skipped && place < end) {
      seek(cursor, first + round + lane());
      probe_rows[place - skipped] = cursor.probe;
      build_rows[place - skipped] = cursor.build;
    }
    ahead += __popc(bits);
  }
}
