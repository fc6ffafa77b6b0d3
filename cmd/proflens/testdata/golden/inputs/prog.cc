// A program without a C library, so that every instruction of a run is known.
// With an argument it runs the benchmark workload, and without one the field's.

#define OUTLINED __attribute__((noinline))
#ifdef TEST_BUILD
#define INLINED_IN_BASE OUTLINED
#else
#define INLINED_IN_BASE __attribute__((always_inline)) inline
#endif

static volatile unsigned sink;

namespace text {
static INLINED_IN_BASE unsigned mix(unsigned state, unsigned byte) {
  state ^= byte;
  state *= 16777619U;
  return state ^ (state >> 13);
}

OUTLINED unsigned hash(unsigned length) {
  unsigned state = sink;
  for (unsigned i = 0; i < length; i++) {
    state = mix(state, i);
  }
  return state;
}
} // namespace text

template <typename T> OUTLINED T sum(T count) {
  T total = 0;
  for (T i = 0; i < count; i++) {
    total += sink;
  }
  return total;
}

extern "C" {
OUTLINED void on_word(unsigned token) { sink = token + 1; }
OUTLINED void on_number(unsigned token) { sink = token * 3; }
static void (*volatile handlers[])(unsigned) = {on_word, on_number};

OUTLINED void parse(unsigned tokens) {
  for (unsigned i = 0; i < tokens; i++) {
    if (i % 8 == 7) {
      sink = text::hash(6);
    } else {
      handlers[i % 4 == 0](i);
    }
  }
}

#ifdef TEST_BUILD
OUTLINED void validate(unsigned count) {
  while (count-- > 0) {
    sink = count;
  }
}
#else
OUTLINED void report_error(unsigned code) { sink = ~code; }
#endif

OUTLINED void run(long argc) {
  for (unsigned round = 0; round < 10; round++) {
    if (argc > 1) {
      sink = sum<long>(100);
      continue;
    }
    parse(32);
    sink = sum<int>(30) + sum<long>(8);
#ifdef TEST_BUILD
    validate(20);
#endif
  }
}
}

asm(".globl _start\n.type _start, @function\n_start:\n"
    "mov (%rsp), %rdi\ncall run\nmov $60, %eax\nxor %edi, %edi\nsyscall\n"
    ".size _start, . - _start");
