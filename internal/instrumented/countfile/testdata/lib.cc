#include "shared.h"
__attribute__((noinline)) static void step(int n) { for (int i = 0; i < n; i++) sink = i; }
void benchmark(int n) { step(2 * n); both(1); }
