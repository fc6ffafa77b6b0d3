// A program with an inlined function, an unrolled loop, an indirect call and a
// lopsided branch. With an argument it takes the other way at the last two.
#include <stdio.h>
#include <stdlib.h>

#define APART __attribute__((noinline))

unsigned cells[64];
volatile unsigned sink;

static inline unsigned mix(unsigned x) {
  x ^= x >> 7;
  if (x % 3 == 0)
    sink = x;
  return x * 2654435761u + 1;
}

APART static unsigned twice(unsigned x) {
  return 2 * x + 1;
}

APART static unsigned thrice(unsigned x) {
  return 3 * x + 1;
}

APART unsigned total(int count) {
  unsigned sum = 0;
  for (int i = 0; i < count; i++)
    sum += cells[i] ^ i;
  return sum;
}

APART void left(void) { sink++; }
APART void right(void) { sink--; }

unsigned (*steps[2])(unsigned) = {twice, thrice};

APART unsigned turn(unsigned x, int other) {
  int rare = (x >> 20) % 16 == 0;
  x = mix(x);
  x = steps[rare ^ other](x); // indirect
  if (rare ^ other) { // biased
    left();
    cells[x % 64]++;
  } else {
    right();
    x += 5;
  }
  return x + total(40 + x % 16);
}

int main(int argc, char **argv) {
  unsigned x = 1;
  for (int i = 0; i < 6000000; i++) {
    x = turn(x, argc > 1);
    if (x == 12345 && i < 0)
      abort();
  }
  printf("%u\n", x);
  return 0;
}
