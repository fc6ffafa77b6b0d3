// Each function has one decision, which flags or macros change.
int atoi(const char *); // no header, so it compiles for any target

#define APART __attribute__((noinline))
#ifndef INLINING
#define INLINING unused
#endif
#ifndef EXPECTED
#define EXPECTED 1
#endif
#ifndef HEAT
#define HEAT hot
#endif

unsigned a[1024], b[1024], state;
volatile unsigned kept, dropped;

static __attribute__((INLINING)) unsigned mix(unsigned v) { return (v ^ v >> 7) * 31 + 5; }

APART void calls(int n) {
	for (int i = 0; i < n; i++)
		state = mix(state + kept);
}

APART void adds(int n) {
	for (int i = 0; i < n; i++)
		a[i] += b[i] >> 3;
}

APART unsigned chain(int n) {
	unsigned h = 1;
	for (int i = 0; i < n; i++)
		h = (h ^ a[i]) * 16777619;
	return h;
}

APART void keep(unsigned v) { kept = v; }
APART void drop(unsigned v) { dropped = v; }

APART void chooses(int n) {
	for (int i = 0; i < n; i++) {
		if (__builtin_expect_with_probability(b[i] != 77, EXPECTED, 0.99))
			keep(i);
		else
			drop(i);
		state++;
	}
}

APART __attribute__((HEAT)) void placed(int n) {
	while (n--) kept = kept * 3 + 1;
}

int main(int argc, char **argv) {
	int n = 998 + argc;
	for (int i = atoi(argv[1]); i > 0; i--) {
		calls(n);
		adds(n);
		adds(n);
		state += chain(n);
		chooses(n);
		placed(n);
	}
	return state == 42;
}
