#include <algorithm>
#include <cstdlib>
#include <vector>

static inline int mix(int state, int value) { return state * 31 + (value ^ std::rand()); }

int checksum(const int *values, int count) {
  std::vector<int> copy(values, values + count);
  int state = 0;
  for (int value : copy) state = mix(mix(state, value), std::min(value, count));
  return state;
}
