// usage: kernels ROUNDS [FUNCTION]
// Runs eight functions, or all but one. Where a function is hot, a compiler
// inlines its call, and can then multiply in place of dividing.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

uint64_t mix(uint64_t x, uint64_t divisor) {
	x = x / divisor + (x << 3) + 1;
	x = x / divisor + (x << 4) + 2;
	x = x / divisor + (x << 5) + 3;
	x = x / divisor + (x << 6) + 4;
	x = x / divisor + (x << 7) + 5;
	x = x / divisor + (x << 3) + 6;
	x = x / divisor + (x << 4) + 7;
	x = x / divisor + (x << 5) + 8;
	x = x / divisor + (x << 6) + 9;
	x = x / divisor + (x << 7) + 10;
	x = x / divisor + (x << 3) + 11;
	x = x / divisor + (x << 4) + 12;
	x = x / divisor + (x << 5) + 13;
	x = x / divisor + (x << 6) + 14;
	return x;
}

__attribute__((noinline)) uint64_t scan(uint64_t x) {
	for (int i = 0; i < 40; i++) {
		x = mix(x, 7) + 1;
	}
	return x;
}

__attribute__((noinline)) uint64_t parse(uint64_t x) {
	for (int i = 0; i < 40; i++) {
		x = mix(x, 11) + 1;
	}
	return x;
}

__attribute__((noinline)) uint64_t fold(uint64_t x) {
	for (int i = 0; i < 40; i++) {
		x = mix(x, 13) + 1;
	}
	return x;
}

__attribute__((noinline)) uint64_t lower(uint64_t x) {
	for (int i = 0; i < 40; i++) {
		x = mix(x, 17) + 1;
	}
	return x;
}

__attribute__((noinline)) uint64_t place(uint64_t x) {
	for (int i = 0; i < 40; i++) {
		x = mix(x, 19) + 1;
	}
	return x;
}

__attribute__((noinline)) uint64_t route(uint64_t x) {
	for (int i = 0; i < 40; i++) {
		x = mix(x, 23) + 1;
	}
	return x;
}

__attribute__((noinline)) uint64_t pack(uint64_t x) {
	for (int i = 0; i < 40; i++) {
		x = mix(x, 29) + 1;
	}
	return x;
}

__attribute__((noinline)) uint64_t emit(uint64_t x) {
	for (int i = 0; i < 40; i++) {
		x = mix(x, 31) + 1;
	}
	return x;
}

int main(int argc, char **argv) {
	const struct {
		const char *name;
		uint64_t (*run)(uint64_t);
	} kernels[] = {{"scan", scan},   {"parse", parse}, {"fold", fold}, {"lower", lower},
	               {"place", place}, {"route", route}, {"pack", pack}, {"emit", emit}};
	if (argc < 2) {
		return 2;
	}
	uint64_t x = 1;
	for (long round = strtol(argv[1], NULL, 10); round > 0; round--) {
		for (size_t i = 0; i < sizeof kernels / sizeof *kernels; i++) {
			if (argc < 3 || strcmp(argv[2], kernels[i].name) != 0) {
				x = kernels[i].run(x);
			}
		}
	}
	printf("%llu\n", (unsigned long long)x);
	return 0;
}
