// A program with the shapes that DWARF readers get wrong: inlining several
// levels deep, lambdas, local classes, cold parts and calls across units.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

int checksum(const int *values, int count);

namespace {
struct Counter {
  int total = 0;
  void add(int value) {
    if (__builtin_expect(value < 0, 0)) {
      std::printf("negative: %d\n", value);
      std::abort();
    }
    total += value;
  }
};
}  // namespace

static __attribute__((noinline)) int sorted_sum(std::vector<int> &values) {
  struct Local {
    __attribute__((noinline)) static int twice(int value) { return 2 * value + std::rand(); }
  };
  auto weigh = [](int value) __attribute__((noinline)) { return Local::twice(value) + 1; };
  std::make_heap(values.begin(), values.end(), [](int a, int b) { return a > b; });
  Counter counter;
  for (int value : values) counter.add(weigh(value));
  return counter.total;
}

int main(int count, char **) {
  std::vector<int> values(100 * count);
  for (int &value : values) value = std::rand();
  return sorted_sum(values) + checksum(values.data(), count);
}
