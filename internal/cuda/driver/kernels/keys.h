// Byte strings as keys.
#pragma once
#include "common.h"

// Key is Arrow's string view, except that the tail of a long one is the address of its bytes. Those start at a multiple of
// 8, and are padded with zeros to the next.
struct alignas(16) Key {
  u64 head, tail;
};

HELPER u32 length(Key key) { return (u32)key.head; }
HELPER bool is_inline(Key key) { return length(key) <= 12; }
HELPER u32 word_count(Key key) { return (length(key) + 7) / 8; }
HELPER const u64 *words(Key key) { return (const u64 *)key.tail; }

HELPER bool same_key(Key a, Key b) {
  if (a.head != b.head) return false;
  if (is_inline(a)) return a.tail == b.tail;
  for (u32 i = 0; i < word_count(a); i++) {
    if (words(a)[i] != words(b)[i]) return false;
  }
  return true;
}

HELPER u64 fold(u64 a, u64 b) { return __umul64hi(a, b) ^ (a * b); }

// hash_key gives every key the hash 0 under the seed 0, which tests use to force collisions.
HELPER u64 hash_key(Key key, u64 seed) {
  if (seed == 0) return 0;
  u64 other = fold(seed, 0x9e3779b97f4a7c15), hash = key.head;
  if (is_inline(key)) {
    hash = fold(hash ^ seed, key.tail ^ other);
  } else {
    for (u32 i = 0; i < word_count(key); i++) hash = fold(hash ^ seed, words(key)[i] ^ other);
  }
  return fold(hash, other | 1);
}

// A search of a hash table starts at home, and goes on to the slot after.
HELPER u64 home(u64 hash, u64 slot_count) { return __umul64hi(hash, slot_count); }
HELPER u64 after(u64 at, u64 slot_count) { return at + 1 == slot_count ? 0 : at + 1; }
