// Functions that GCC makes up, and whose first line its debug information leaves out.
// Each has one loop, which its multiplier identifies.
#include <coroutine>
#include <cstdio>
#include <cstdlib>

volatile unsigned sink;

struct Stream {
  struct promise_type {
    unsigned value;
    Stream get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    std::suspend_always yield_value(unsigned next) {
      value = next;
      return {};
    }
    void return_void() {}
    void unhandled_exception() {}
  };
  std::coroutine_handle<promise_type> handle;
};

__attribute__((noinline)) Stream numbers(unsigned x) {
  for (;;) {
    for (unsigned i = 0; i < 20 + (x & 3); i++)
      sink = x = x * 1664525 + 3;
    co_yield x;
  }
}

__attribute__((noinline)) unsigned spread(unsigned seed) {
  unsigned sum = 0;
  seed |= 1;
#pragma omp parallel num_threads(1) reduction(+ : sum)
  {
    for (unsigned i = 0; i < 2000 + (sum & 3); i++)
      sink = sum = sum * 22695477 + seed;
  }
  return sum;
}

template <class F>
__attribute__((noinline)) unsigned repeat(F f, unsigned x) {
  for (unsigned i = 0; i < 100; i++) x = f(x + i);
  return x;
}

unsigned cells[67];

// At -O3 a vector loop and its remainder share a line. GCC 16 says how many iterations each stands for.
__attribute__((noipa)) void scale(unsigned* cells, unsigned count) {
  for (unsigned i = 0; i < count; i++)
    cells[i] = cells[i] * 134775813 + 1;
}

int main(int argc, char** argv) {
  auto inlined = [argc](unsigned x) {
    for (unsigned i = 0; i < 20 + (x & 3); i++)
      sink = x = x * 69069 + argc;
    return x;
  };
  auto called = [argc](unsigned x) __attribute__((noinline)) {
    x ^= 5;
    for (unsigned i = 0; i < 20 + (x & 3); i++)
      sink = x = x * 40503 + argc;
    return x;
  };
  Stream stream = numbers(argc);
  unsigned x = 1;
  for (long round = argc > 1 ? std::atol(argv[1]) : 8000; round > 0; round--) {
    x = spread(repeat(called, repeat(inlined, x)));
    for (int i = 0; i < 100; i++) {
      scale(cells, 67);
      stream.handle.resume();
      x += stream.handle.promise().value;
    }
  }
  stream.handle.destroy();
  std::printf("%u\n", x);
}
