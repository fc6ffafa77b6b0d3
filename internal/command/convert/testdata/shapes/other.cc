extern volatile unsigned sink;

__attribute__((noinline)) static unsigned step(unsigned x) {
  for (unsigned i = 0; i < 1 + x % 3; i++)
    if ((x >> i) % 5 == 0)
      sink = i;
  return x ^ x >> 7;
}

unsigned elsewhere(unsigned x) { return step(x) + 1; }
