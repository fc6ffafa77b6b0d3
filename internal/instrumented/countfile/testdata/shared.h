extern volatile unsigned sink;
void benchmark(int n);
__attribute__((noinline)) inline void both(int n) { for (int i = 0; i < n; i++) if (i % 5 == 0) sink = sink / (n % 3 + 1); }
