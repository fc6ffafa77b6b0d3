// Trained on one callback or the other, the compiler promotes the indirect call to that one.
#include <stdlib.h>

typedef unsigned (*pixel_op)(unsigned);
unsigned add_bias(unsigned v) { return (v ^ v >> 9) + (v << 3 ^ v >> 4) + 7; }
unsigned invert(unsigned v) { return ~v; }
pixel_op ops[] = {add_bias, invert};
unsigned pixels[1024];

__attribute__((noinline)) void apply_all(pixel_op op) {
	for (int i = 0; i < 1024; i++) pixels[i] = op(pixels[i]);
}

int main(int argc, char **argv) {
	pixel_op op = ops[atoi(argv[1])];
	for (int i = atoi(argv[2]); i > 0; i--) apply_all(op);
	return pixels[argc] == 42;
}
