// Trained on one shape or the other, the compiler promotes the virtual call to that one's method.
#include <cstdlib>
#include <numeric>
#include <vector>

struct Shape {
	virtual unsigned area(unsigned scale) const = 0;
};
struct Square : Shape {
	unsigned area(unsigned scale) const override { return scale * scale + 3; }
};
struct Line : Shape {
	unsigned area(unsigned scale) const override { return scale ^ scale >> 3; }
};

__attribute__((noinline)) unsigned total(const Shape &shape, const std::vector<unsigned> &scales) {
	return std::accumulate(scales.begin(), scales.end(), 0u, [&](unsigned sum, unsigned scale) { return sum + shape.area(scale); });
}

int main(int argc, char **argv) {
	Square square;
	Line line;
	const Shape *shapes[] = {&square, &line};
	std::vector<unsigned> scales(1000, argc);
	unsigned sum = 0;
	for (int i = std::atoi(argv[2]); i > 0; i--) sum += total(*shapes[std::atoi(argv[1])], scales);
	return sum == 42;
}
