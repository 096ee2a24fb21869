// The fibers behind threads.h. Only one grid runs at a time.
#include "threads.h"

Index threadIdx, blockIdx, gridDim;

// switch_stack leaves the running stack in *from, and continues on the stack to. It saves only what the x86-64 calling
// convention requires: ucontext also makes a system call for the signal mask, which would be most of the time.
extern "C" void switch_stack(void **from, void *to);
asm(R"(
  .text
  .hidden switch_stack
  .globl switch_stack
switch_stack:
  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
  ret
)");

namespace {

constexpr unsigned MOST_THREADS = 1024, LANES = 32, SAVED_REGISTERS = 6;
constexpr unsigned STACK_WORDS = 4096 + 40;  // the odd size spreads the stacks over the cache's sets

enum State { READY, AT_BARRIER, AT_EXCHANGE, DONE };

struct Fiber {
  void *top;
  State state;
  unsigned long long offered;
};

alignas(16) void *stacks[MOST_THREADS][STACK_WORDS];
Fiber fibers[MOST_THREADS];
unsigned long long exchanged[MOST_THREADS];
void *scheduler;
void (*thread_body)(void *);
void *thread_argument;
const char *problem;

void give_way(State state) {
  Fiber &self = fibers[threadIdx.x];
  self.state = state;
  switch_stack(&self.top, scheduler);
}

void fiber_main() {
  thread_body(thread_argument);
  give_way(DONE);
}

unsigned count_in(State state, unsigned from, unsigned to) {
  unsigned count = 0;
  for (unsigned i = from; i < to; i++) count += fibers[i].state == state;
  return count;
}

// run_warp lets a warp go as far as it can by itself, so that a missing barrier between warps shows.
void run_warp(unsigned first, bool backwards) {
  for (;;) {
    for (unsigned i = 0; i < LANES; i++) {
      threadIdx.x = first + (backwards ? LANES - 1 - i : i);
      if (fibers[threadIdx.x].state == READY) switch_stack(&scheduler, fibers[threadIdx.x].top);
    }
    unsigned waiting = count_in(AT_EXCHANGE, first, first + LANES);
    if (waiting < LANES) {
      if (waiting > 0) problem = "some lanes of a warp missed a shuffle or a vote";
      return;
    }
    for (unsigned i = first; i < first + LANES; i++) {
      exchanged[i] = fibers[i].offered;
      fibers[i].state = READY;
    }
  }
}

void run_block(unsigned threads, bool backwards) {
  for (unsigned i = 0; i < threads; i++) {
    void **entry = &stacks[i][STACK_WORDS - 2];  // as after a call, the stack is then 8 bytes off alignment
    *entry = (void *)fiber_main;
    fibers[i] = {entry - SAVED_REGISTERS, READY, 0};
  }
  while (!problem) {
    for (unsigned i = 0; i < threads; i += LANES) run_warp(backwards ? threads - LANES - i : i, backwards);
    unsigned waiting = count_in(AT_BARRIER, 0, threads);
    if (waiting == 0) return;
    if (waiting < threads) problem = "some threads of a block missed a barrier";
    for (unsigned i = 0; i < threads; i++) fibers[i].state = READY;
  }
}

}  // namespace

void __syncthreads() { give_way(AT_BARRIER); }

const unsigned long long *exchange(unsigned mask, unsigned long long value) {
  if (mask != 0xffffffff) problem = "a shuffle or a vote names only some lanes";
  fibers[threadIdx.x].offered = value;
  give_way(AT_EXCHANGE);
  return &exchanged[threadIdx.x / LANES * LANES];
}

const char *run_grid(unsigned blocks, unsigned threads, void (*body)(void *), void *argument) {
  if (threads % LANES != 0 || threads > MOST_THREADS) return "a block is not up to 32 whole warps";
  // Grids run forwards and backwards at random, since a card promises no order.
  static unsigned long long random = 1;
  random = random * 6364136223846793005 + 1442695040888963407;
  bool backwards = random >> 63;
  thread_body = body, thread_argument = argument, problem = nullptr, gridDim.x = blocks;
  for (unsigned i = 0; i < blocks && !problem; i++) {
    blockIdx.x = backwards ? blocks - 1 - i : i;
    run_block(threads, backwards);
  }
  return problem;
}
