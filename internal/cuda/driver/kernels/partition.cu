// Spark's Murmur3, a column at a time.
#include "columns.h"
#include "keys.h"

// Form is how a column's values are hashed. internal/gpu has the same list.
enum Form { SIGNED_INT, UNSIGNED_INT, UNSIGNED_LONG, SCALED_LONG, FLOAT, DOUBLE, NARROW_DECIMAL, WIDE_DECIMAL, UNSIGNED_DECIMAL, BYTES };

HELPER u32 rotate(u32 x, u32 by) { return x << by | x >> (32 - by); }
HELPER u32 mix(u32 hash, u32 word) { return rotate(hash ^ rotate(word * 0xcc9e2d51, 15) * 0x1b873593, 13) * 5 + 0xe6546b64; }

HELPER u32 finish(u32 hash, u32 size) {
  hash ^= size;
  hash = (hash ^ hash >> 16) * 0x85ebca6b;
  hash = (hash ^ hash >> 13) * 0xc2b2ae35;
  return hash ^ hash >> 16;
}

HELPER u32 hash_int(u32 hash, u32 value) { return finish(mix(hash, value), 4); }
HELPER u32 hash_long(u32 hash, u64 value) { return finish(mix(mix(hash, value), value >> 32), 8); }

// hash_bytes gets the bytes four at a time from word_at. Each after the last whole word has a round of its own.
template <class Words> HELPER u32 hash_bytes(u32 hash, u32 size, Words word_at) {
  for (u32 i = 0; i < size / 4; i++) hash = mix(hash, word_at(i));
  for (u32 i = 0; i < size % 4; i++) hash = mix(hash, (signed char)(word_at(size / 4) >> 8 * i));
  return finish(hash, size);
}

HELPER u32 hash_text(u32 hash, Key key) {
  return hash_bytes(hash, length(key), [=](u32 i) -> u32 {
    if (!is_inline(key)) return ((const u32 *)words(key))[i];
    return i == 0 ? key.head >> 32 : key.tail >> 32 * (i - 1);
  });
}

// hash_decimal hashes the shortest big-endian two's complement.
HELPER u32 hash_decimal(u32 hash, Pair value) {
  auto byte_at = [=](u32 i) -> u8 { return (i < 8 ? value.low : value.high) >> 8 * (i % 8); };
  u32 size = 16;
  while (size > 1 && (signed char)byte_at(size - 1) == (signed char)byte_at(size - 2) >> 7) size--;
  return hash_bytes(hash, size, [=](u32 i) {
    u32 word = 0;
    for (u32 j = 0; j < 4 && 4 * i + j < size; j++) word |= (u32)byte_at(size - 1 - 4 * i - j) << 8 * j;
    return word;
  });
}

// canonical gives a float's bits one zero and one NaN.
HELPER u64 canonical(u64 bits, u64 sign, u64 infinity, u64 nan) {
  u64 magnitude = bits & ~sign;
  return magnitude == 0 ? 0 : magnitude > infinity ? nan : bits;
}

HELPER i64 divide_down(i64 value, i64 by) { return by == 1 ? value : value / by - (value % by < 0); }

HELPER u32 hash_value(u32 hash, const void *values, u64 width, u64 form, u64 times, u64 over, u64 row) {
  switch (form) {
    case SIGNED_INT: return hash_int(hash, signed_at(values, width, row));
    case UNSIGNED_INT: return hash_int(hash, unsigned_at(values, width, row));
    case UNSIGNED_LONG: return hash_long(hash, unsigned_at(values, width, row));
    case SCALED_LONG: return hash_long(hash, (u64)divide_down(signed_at(values, width, row), over) * times);
    case FLOAT: return hash_int(hash, canonical(unsigned_at(values, width, row), 1ull << 31, 0x7f800000, 0x7fc00000));
    case DOUBLE: return hash_long(hash, canonical(unsigned_at(values, width, row), 1ull << 63, 0x7ffull << 52, 0x7ff8ull << 48));
    case NARROW_DECIMAL: return hash_long(hash, ((const Pair *)values)[row].low);
    case WIDE_DECIMAL: return hash_decimal(hash, ((const Pair *)values)[row]);
    case UNSIGNED_DECIMAL: return hash_decimal(hash, Pair{unsigned_at(values, width, row), 0});
    default: return hash_text(hash, ((const Key *)values)[row]);
  }
}

// partition_seed starts each row's hash.
KERNEL partition_seed(u32 *hashes, u64 count, u64 seed) {
  if (thread_number() < count) hashes[thread_number()] = seed;
}

// partition_hash takes a column into each row's hash. A SCALED_LONG is first divided by over, and multiplied by times.
KERNEL partition_hash(u32 *hashes, u64 count, const void *values, const u64 *valid, u64 width, u64 form, u64 times, u64 over) {
  u64 row = thread_number();
  if (row < count && is_valid(valid, row)) hashes[row] = hash_value(hashes[row], values, width, form, times, over, row);
}

// partition_choose replaces each hash with its part, of fewer than 2^31.
KERNEL partition_choose(int *hashes, u64 count, u64 parts) {
  if (thread_number() >= count) return;
  int rest = hashes[thread_number()] % (int)parts;
  hashes[thread_number()] = rest < 0 ? rest + (int)parts : rest;
}
