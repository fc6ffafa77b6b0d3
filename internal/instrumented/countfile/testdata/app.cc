extern "C" { int atoi(const char *); void *memcpy(void *, const void *, unsigned long); }
#include "shared.h"
volatile unsigned sink;
char from[256], to[256];
struct Shape { virtual int area(int n) = 0; };
struct Square : Shape { int area(int n) override { return n * n; } };
struct Line : Shape { int area(int n) override { return n & 1 ? n : 0; } };
Square square; Line line;
Shape *volatile shapes[] = {&square, &square, &line};
__attribute__((noinline)) static void step(int n) { for (int i = 0; i < n; i++) if (i % 3) sink = i; }
__attribute__((noinline)) void field(int n) {
  for (int i = 0; i < n; i++) { sink = shapes[i % 3]->area(i); memcpy(to, from, sink % 7 + 1); }
  step(n);
}
int main(int, char **argv) {
  int n = atoi(argv[2]);
  if (argv[1][0] == 'f' && n > 0) field(n); else benchmark(n);
  both(n);
}
