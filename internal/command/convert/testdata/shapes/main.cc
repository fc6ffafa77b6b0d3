// With other.cc: templates, a virtual call, an exception, a tail call, a recursion, static
// functions of one name, and a function that goes one way for each of its two callers.
#include <stdio.h>

#define APART __attribute__((noinline))

volatile unsigned sink;
unsigned elsewhere(unsigned x);

APART static unsigned step(unsigned x) {
  if (x & 2)
    sink = x;
  return x * 69069 + 1;
}

template <int N> static inline unsigned fold(unsigned x) {
  for (unsigned i = 0; i < 2 + x % N; i++)
    sink = x >> i;
  return x + N;
}

struct Shape {
  virtual unsigned grow(unsigned x) = 0;
};
struct Disc : Shape {
  APART unsigned grow(unsigned x) override { return fold<3>(x); }
};
struct Ring : Shape {
  APART unsigned grow(unsigned x) override { return fold<5>(x) ^ 9; }
};

extern "C" {
APART void odd(unsigned x) { sink = x + 1; }
APART void even(unsigned x) { sink = x + 2; }

APART unsigned shared(unsigned x, bool way) {
  if (way)
    odd(x);
  else
    even(x);
  return x + sink;
}

APART unsigned first(unsigned x) { return shared(x, true) + 1; }
APART unsigned second(unsigned x) { return shared(x + 3, false); }

APART unsigned descend(unsigned x, int depth) {
  if (depth == 0)
    return x;
  sink = descend(x + 1, depth - 1);
  return sink;
}
}

APART static void fail(unsigned x) { throw x; }

int main() {
  Disc disc;
  Ring ring;
  Shape *volatile shapes[] = {&disc, &ring};
  unsigned x = 1;
  for (int i = 0; i < 4000000; i++) {
    x = second(first(step(x)));
    x = elsewhere(shapes[i % 8 == 0]->grow(x));
    x = descend(x, i % 4);
    try {
      if (i % 100000 == 0)
        fail(x);
    } catch (unsigned thrown) {
      x = thrown + 1;
    }
  }
  printf("%u\n", x);
}
