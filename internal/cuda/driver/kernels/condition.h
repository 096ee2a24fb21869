// The stack machine for a join's condition; see expr.Program. Where the CPU would fail, or would need more than 64 bits,
// a value is UNKNOWN, and so is whatever the CPU would go on to make of it.
#pragma once
#include "common.h"

enum Tag : u32 { UNKNOWN, NULL_VALUE, EXACT, FLOAT, LOCAL_TIME, ZONED_TIME, TEXT };

struct alignas(16) Value {
  i64 bits;   // digits, a float's bits, seconds, or a text's address
  int extra;  // places, nanoseconds, or a text's length
  Tag tag;
};

enum Op : u32 {
  LOAD_PROBE, LOAD_BUILD, LOAD_CONSTANT, LOAD_UNKNOWN,
  TO_FLOAT, ABSOLUTE, SQUARE_ROOT, NOT, IS_NULL,
  ADD, SUBTRACT, MULTIPLY, DIVIDE, QUOTIENT, REMAINDER, COMPARE, CONNECT,
  CHOOSE,
};

struct alignas(8) Step {
  Op op;
  u32 argument;
};

// Operands is one input's values: all the rows of the first operand, then of the second, and so on.
struct Operands {
  const Value *values;
  u64 rows;
};

constexpr int STACK_DEPTH = 12;
constexpr i64 LEAST_I64 = -0x7fffffffffffffff - 1, EXACT_IN_FLOAT = 1ll << 53;

HELPER Value unknown() { return {0, 0, UNKNOWN}; }
HELPER Value truth(bool holds) { return {holds, 0, EXACT}; }
HELPER double float_of(Value v) { return __longlong_as_double(v.bits); }
HELPER bool is_finite(double x) { return fabs(x) <= 1.7976931348623157e308; }
HELPER Value float_value(double x) { return is_finite(x) ? Value{__double_as_longlong(x), 0, FLOAT} : unknown(); }

// multiply reports whether the product fits.
HELPER bool multiply(i64 a, i64 b, i64 &product) {
  product = (i64)((u64)a * (u64)b);
  return __mul64hi(a, b) == product >> 63;
}

// align gives two exact numbers the same places, and reports whether they still fit.
HELPER bool align(Value &a, Value &b) {
  for (; a.extra < b.extra; a.extra++) {
    if (!multiply(a.bits, 10, a.bits)) return false;
  }
  for (; b.extra < a.extra; b.extra++) {
    if (!multiply(b.bits, 10, b.bits)) return false;
  }
  return true;
}

// to_float divides only where both numbers are floats exactly, so that the one rounding gives the nearest.
HELPER Value to_float(Value v) {
  if (v.extra == 0) return float_value((double)v.bits);
  if (v.extra > 22 || v.bits >= EXACT_IN_FLOAT || v.bits <= -EXACT_IN_FLOAT) return unknown();
  double power = 1;
  for (int i = 0; i < v.extra; i++) power *= 10;
  return float_value((double)v.bits / power);
}

HELPER Value exact_arithmetic(Op op, Value a, Value b) {
  if (op == MULTIPLY) return multiply(a.bits, b.bits, a.bits) ? Value{a.bits, a.extra + b.extra, EXACT} : unknown();
  if (!align(a, b) || a.bits == LEAST_I64 || b.bits == LEAST_I64) return unknown();
  if (op == QUOTIENT || op == REMAINDER) {
    if (b.bits == 0) return unknown();
    return op == QUOTIENT ? Value{a.bits / b.bits, 0, EXACT} : Value{a.bits % b.bits, a.extra, EXACT};
  }
  i64 term = op == ADD ? b.bits : -b.bits, sum = (i64)((u64)a.bits + (u64)term);
  return ((sum ^ a.bits) & (sum ^ term)) < 0 ? unknown() : Value{sum, a.extra, EXACT};
}

// A division by zero needs no test of its own, since its result is never finite.
HELPER Value float_arithmetic(Op op, double a, double b) {
  switch (op) {
    case ADD: return float_value(a + b);
    case SUBTRACT: return float_value(a - b);
    case MULTIPLY: return float_value(a * b);
    case DIVIDE: return float_value(a / b);
    case QUOTIENT: return float_value(trunc(a / b));
    default: return float_value(fmod(a, b));
  }
}

// An order is the bit of expr.Outcomes that holds, or 0 if that is not known.
constexpr u32 LESS = 1, EQUAL = 2, GREATER = 4;

template <class T> HELPER u32 order_of(T a, T b) { return a < b ? LESS : a == b ? EQUAL : GREATER; }

// NaN comes after every number, and equals itself.
HELPER u32 float_order(double a, double b) { return b != b ? (a != a ? EQUAL : LESS) : order_of(a, b); }

HELPER u32 text_order(Value a, Value b) {
  const u8 *x = (const u8 *)a.bits, *y = (const u8 *)b.bits;
  for (int i = 0; i < a.extra && i < b.extra; i++) {
    if (x[i] != y[i]) return order_of(x[i], y[i]);
  }
  return order_of(a.extra, b.extra);
}

// mixed_order trusts a tie between an exact number and a float only if the first lost nothing by becoming a float.
HELPER u32 mixed_order(Value a, Value b) {
  Value exact = a.tag == EXACT ? a : b, rounded = to_float(exact);
  if (rounded.tag == UNKNOWN) return 0;
  u32 order = a.tag == EXACT ? float_order(float_of(rounded), float_of(b)) : float_order(float_of(a), float_of(rounded));
  return order != EQUAL || (exact.extra == 0 && fabs(float_of(rounded)) < (double)EXACT_IN_FLOAT) ? order : 0;
}

HELPER u32 value_order(Value a, Value b) {
  if (a.tag != b.tag) return a.tag <= FLOAT && b.tag <= FLOAT ? mixed_order(a, b) : 0;
  switch (a.tag) {
    case EXACT: return align(a, b) ? order_of(a.bits, b.bits) : 0;
    case FLOAT: return float_order(float_of(a), float_of(b));
    case TEXT: return text_order(a, b);
    default: return a.bits != b.bits ? order_of(a.bits, b.bits) : order_of(a.extra, b.extra);
  }
}

HELPER Value unary(Op op, Value v) {
  if (op == IS_NULL && v.tag != UNKNOWN) return truth(v.tag == NULL_VALUE);
  if (v.tag <= NULL_VALUE) return v;
  switch (op) {
    case TO_FLOAT: return to_float(v);
    case SQUARE_ROOT: return float_value(sqrt(float_of(v)));
    case NOT: return truth(v.bits == 0);
    default:
      if (v.tag == FLOAT) return float_value(fabs(float_of(v)));
      return v.bits == LEAST_I64 ? unknown() : Value{v.bits < 0 ? -v.bits : v.bits, v.extra, EXACT};
  }
}

// connect is "and" or "or". The CPU does not look at b where a decides, and does where a is unknown.
HELPER Value connect(i64 decisive, Value a, Value b) {
  if (a.tag == UNKNOWN || (a.tag == EXACT && a.bits == decisive)) return a;
  if (b.tag == UNKNOWN || (b.tag == EXACT && b.bits == decisive)) return b;
  return a.tag == NULL_VALUE ? a : b;
}

HELPER Value binary(Step step, Value a, Value b) {
  if (step.op == CONNECT) return connect(step.argument, a, b);
  if (a.tag <= NULL_VALUE || b.tag <= NULL_VALUE) return a.tag < b.tag ? a : b;
  if (step.op == COMPARE) {
    u32 order = value_order(a, b);
    return order == 0 ? unknown() : truth((order & step.argument) != 0);
  }
  return a.tag == FLOAT ? float_arithmetic(step.op, float_of(a), float_of(b)) : exact_arithmetic(step.op, a, b);
}

// evaluate runs a program on a pair of rows. The top of the stack stays in registers.
HELPER Value evaluate(const Step *steps, u64 step_count, Operands probe, u32 probe_row, Operands build, u32 build_row,
                      const Value *constants) {
  Value below[STACK_DEPTH], top = unknown();
  int depth = 0;
  for (u64 i = 0; i < step_count; i++) {
    Step step = steps[i];
    if (step.op <= LOAD_UNKNOWN) {
      below[depth++] = top;
      top = step.op == LOAD_PROBE      ? probe.values[step.argument * probe.rows + probe_row]
            : step.op == LOAD_BUILD    ? build.values[step.argument * build.rows + build_row]
            : step.op == LOAD_CONSTANT ? constants[step.argument]
                                       : unknown();
    } else if (step.op < ADD) {
      top = unary(step.op, top);
    } else if (step.op < CHOOSE) {
      top = binary(step, below[--depth], top);
    } else {
      Value condition = below[--depth], otherwise = below[--depth];
      top = condition.tag == UNKNOWN ? condition : condition.tag == EXACT && condition.bits ? top : otherwise;
    }
  }
  return top;
}
