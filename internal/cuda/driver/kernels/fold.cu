// Aggregates of rows that have been sorted by group. States merge in a fixed tree and with no atomics, so a few large groups
// contend for nothing, and a sum of floats is the same in every run.
#include "columns.h"

// Fold is aggregate.Fold, which describes the words of each state.
enum Fold { COUNT = 1, INT_SUM, FLOAT_SUM, DECIMAL_SUM, LEAST, GREATEST };

// Number is how a column's values are read. internal/gpu has the same list.
enum Number { SIGNED, UNSIGNED, FLOATING };

constexpr u32 STATE_WORDS = 5;
constexpr u64 SIGN = 1ull << 63;
constexpr double LEAST_HUGE = 0x1p960, HUGE_UNIT = 0x1p64;

// State is all zeros for no rows.
struct State {
  u64 word[STATE_WORDS];
};

HELPER double as_double(u64 bits) { return __longlong_as_double(bits); }
HELPER u64 as_bits(double value) { return __double_as_longlong(value); }
HELPER u64 sign_fill(u64 word) { return (i64)word >> 63; }

// word_at returns an integer in 64 bits, or the bits of a double.
HELPER u64 word_at(const void *values, u64 width, u64 number, u64 row) {
  if (number == FLOATING && width == 4) return as_bits(((const float *)values)[row]);
  return number == SIGNED ? signed_at(values, width, row) : unsigned_at(values, width, row);
}

// ordered returns a word that compares as the value does. NaN is the greatest float, and -0 is less than 0.
HELPER u64 ordered(u64 word, u64 width, u64 number) {
  if (number != FLOATING) return number == UNSIGNED && width == 8 ? word : word ^ SIGN;
  if ((word & ~SIGN) > 0x7ffull << 52) word &= ~SIGN;
  return word ^ (sign_fill(word) | SIGN);
}

HELPER State lift(u64 fold, const void *values, u64 width, u64 number, u64 places, u64 row) {
  if (fold == COUNT) return {{1}};
  if (width == 16) {
    Pair digits = ((const Pair *)values)[row];
    return {{places, 1, digits.low, digits.high, sign_fill(digits.high)}};
  }
  u64 word = word_at(values, width, number, row);
  switch (fold) {
    case INT_SUM: return {{1, word, sign_fill(word)}};
    case FLOAT_SUM:
      if (fabs(as_double(word)) < LEAST_HUGE) return {{word, 1}};
      return {{0, 1, 0, as_bits(as_double(word) / HUGE_UNIT)}};
    case DECIMAL_SUM: return {{0, 1, word}};
    default: return {{ordered(word, width, number), 1}};
  }
}

// add_carrying adds a word and a carry to another, and returns the next carry.
HELPER u64 add_carrying(u64 &into, u64 word, u64 carry) {
  u64 partial = into + word;
  into = partial + carry;
  return partial < word || into < partial;
}

HELPER State merge(u64 fold, State state, State later) {
  u64 *a = state.word;
  const u64 *b = later.word;
  switch (fold) {
    case COUNT:
      a[0] += b[0];
      break;
    case INT_SUM:
      a[0] += b[0];
      add_carrying(a[2], b[2], add_carrying(a[1], b[1], 0));
      break;
    case FLOAT_SUM: {
      double x = as_double(a[0]), y = as_double(b[0]), sum = x + y, added = sum - x;
      a[0] = as_bits(sum);
      a[1] += b[1];
      a[2] = as_bits(as_double(a[2]) + as_double(b[2]) + ((x - (sum - added)) + (y - added)));
      a[3] = as_bits(as_double(a[3]) + as_double(b[3]));
      break;
    }
    case DECIMAL_SUM:
      a[0] |= b[0];  // every row has the same places
      a[1] += b[1];
      add_carrying(a[4], b[4], add_carrying(a[3], b[3], add_carrying(a[2], b[2], 0)));
      break;
    default:
      if (b[1] && (!a[1] || (fold == LEAST ? b[0] < a[0] : b[0] > a[0]))) return later;
  }
  return state;
}

// fold_blocks takes members, each a group and a row. It gives where each group starts among them, and sets partials, there
// and at the start of each block, to the state of the group's members from that one to the block's end.
KERNEL fold_blocks(const Pair *members, u64 count, u64 fold, const void *values, const u64 *valid, u64 width, u64 number, u64 places,
                   u32 *starts, State *partials) {
  __shared__ State states[BLOCK];
  __shared__ u32 groups[BLOCK];
  u64 at = thread_number();
  u32 self = threadIdx.x, live = least(count - (at - self), BLOCK);
  bool starts_group = false;
  if (self < live) {
    Pair member = members[at];
    starts_group = at == 0 || members[at - 1].low != member.low;
    if (starts_group) starts[member.low] = at;
    groups[self] = member.low;
    states[self] = is_valid(valid, member.high) ? lift(fold, values, width, number, places, member.high) : State{};
  }
  // Each round joins spans two by two. Only first halves are written, and only second halves are read by others.
  for (u32 span = 1; span < live; span *= 2) {
    __syncthreads();
    u32 first = self & ~(2 * span - 1), middle = first + span;
    if (self < middle && middle < live && (self == first || starts_group) && groups[middle] == groups[self]) {
      states[self] = merge(fold, states[self], states[middle]);
    }
  }
  if (self == 0 || starts_group) partials[at] = states[self];
}

// fold_groups merges each group's partials, and gives the first words of its state.
KERNEL fold_groups(const u32 *starts, u64 groups, u64 count, u64 fold, const State *partials, u64 words, u64 *states) {
  u64 group = thread_number();
  if (group >= groups) return;
  u64 start = starts[group], end = group + 1 < groups ? starts[group + 1] : count;
  State state = partials[start];
  for (u64 at = start / BLOCK * BLOCK + BLOCK; at < end; at += BLOCK) state = merge(fold, state, partials[at]);
#pragma unroll
  for (u32 i = 0; i < STATE_WORDS; i++) {
    if (i < words) states[group * words + i] = state.word[i];
  }
}
