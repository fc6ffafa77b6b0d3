// Three functions call a fourth. Macros say which of the calls are inlined.
volatile unsigned input, state;

unsigned mix(unsigned v) { return (v ^ v >> 7) * 31 + (v >> 3) + 5; }

#define CALLER(name, inlining)                                             \
	[[gnu::noinline]] void name(int n) {                                   \
		while (n--) [[clang::inlining]] state = mix(state + input);        \
	}

CALLER(first, always_inline)
CALLER(second, SECOND)
CALLER(third, THIRD)

int main(int argc, char **argv) {
	first(argc);
	second(argc);
	third(argc);
	return argv == 0;
}
