// A hash table of keys. A slot is 0, or the low half of a hash above a row plus one. Collisions go to the next slot, and
// there is always an empty one. Of the rows with one key, whichever is inserted first is its leader.
#include "keys.h"

HELPER u32 leader_in(u64 slot) { return (u32)slot - 1; }

HELPER bool slot_holds(u64 slot, u64 hash, const Key *held, Key key) {
  return (u32)(slot >> 32) == (u32)hash && same_key(held[leader_in(slot)], key);
}

// table_insert fills slots, which start as zeros. It sets followed[row] to the row's leader plus one, or to 0 for a leader
// or a key that is left out, and sets *repeats if any is not 0.
KERNEL table_insert(const Key *keys, u64 count, u64 empty_matches, u64 seed, u64 *slots, u64 slot_count, u32 *followed,
                    u32 *repeats) {
  u64 row = thread_number();
  if (row >= count) return;
  Key key = keys[row];
  followed[row] = 0;
  if (length(key) == 0 && !empty_matches) return;
  u64 hash = hash_key(key, seed);
  for (u64 at = home(hash, slot_count);; at = after(at, slot_count)) {
    // Atomics on one slot take turns and loads do not, and in a cross join every row has the same slot.
    u64 slot = *(volatile u64 *)&slots[at];
    if (slot == 0) slot = atomicCAS(&slots[at], 0ull, hash << 32 | (row + 1));
    if (slot == 0) return;
    if (slot_holds(slot, hash, keys, key)) {
      followed[row] = leader_in(slot) + 1;
      if (*(volatile u32 *)repeats == 0) atomicOr(repeats, 1u);
      return;
    }
  }
}

// table_find gives each key's leader, or NONE.
KERNEL table_find(const Key *keys, u64 count, u64 seed, const Key *held, const u64 *slots, u64 slot_count, u32 *leaders) {
  u64 row = thread_number();
  if (row >= count) return;
  Key key = keys[row];
  u64 hash = hash_key(key, seed), at = home(hash, slot_count), slot = slots[at];
  while (slot != 0 && !slot_holds(slot, hash, held, key)) {
    at = after(at, slot_count);
    slot = slots[at];
  }
  leaders[row] = leader_in(slot);
}
