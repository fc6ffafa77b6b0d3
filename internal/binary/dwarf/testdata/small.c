extern int next(int);

static inline __attribute__((always_inline)) int inner(int x) {
  return next(x) * 3;
}

static inline __attribute__((always_inline)) int outer(int x) {
  return x > 7 ? inner(x) + 1 : inner(x + 2) * 5;
}

static __attribute__((noinline)) int local(int x) {
  return next(x + 9) - 2;
}

int start(int x) {
  while (x < 100) x += outer(x);
  return local(x) + 1;
}

__attribute__((weak, noinline)) int next(int x) { return x + 1; }
