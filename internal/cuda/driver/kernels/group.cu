// Numbering distinct keys in order of first appearance. A slot is NONE, or a row with the slot's key, and in the end the
// first. Collisions go to the next slot, and there is always an empty one.
#include "columns.h"
#include "keys.h"

// claim returns the slot of a row's key. Rows only ever give way to others of the same key, so a stale one compares alike.
HELPER u32 claim(const Key *keys, u32 row, u64 hash, u32 *slots, u64 slot_count) {
  for (u64 at = home(hash, slot_count);; at = after(at, slot_count)) {
    u32 held = *(volatile u32 *)&slots[at];
    if (held == NONE) held = atomicCAS(&slots[at], NONE, row);
    if (held == NONE) return at;
    if (same_key(keys[held], keys[row])) {
      if (row < held) atomicMin(&slots[at], row);
      return at;
    }
  }
}

// group_insert gives each row's slot. Of a warp's rows with one key, only the first goes to the table, so that few keys
// do not make every thread wait for the same few slots.
KERNEL group_insert(const Key *keys, u64 count, u64 seed, u32 *slots, u64 slot_count, u32 *slot_of) {
  if (thread_number() - lane() >= count) return;  // the whole warp does
  u64 row = least(thread_number(), count - 1);    // spare lanes shadow the last row
  u64 hash = hash_key(keys[row], seed);
  u32 peer = __ffs(__match_any_sync(ALL_LANES, hash)) - 1;
  bool follows = peer != lane() && same_key(keys[thread_number() - lane() + peer], keys[row]);
  u32 own = follows ? 0 : claim(keys, row, hash, slots, slot_count), peers = __shfl_sync(ALL_LANES, own, peer);
  if (thread_number() < count) slot_of[row] = follows ? peers : own;
}

// group_mark gives 1 for a row that is the first of its key, and 0 for any other, and for one row past the end.
KERNEL group_mark(const u32 *slots, const u32 *slot_of, u64 count, u64 *marks) {
  u64 row = thread_number();
  if (row <= count) marks[row] = row < count && slots[slot_of[row]] == row;
}

// group_number takes the running totals of the marks. It gives each row's group, by itself and paired with the row, and
// each group's first row.
KERNEL group_number(const u32 *slots, const u32 *slot_of, u64 count, const u64 *before, u32 *groups, Pair *members, u32 *firsts) {
  u64 row = thread_number();
  if (row >= count) return;
  u32 first = slots[slot_of[row]], group = before[first];
  groups[row] = group;
  members[row] = Pair{group, row};
  if (first == row) firsts[group] = row;
}
