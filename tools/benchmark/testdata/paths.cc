// A codec whose two workloads spend their time in the same two functions, on opposite sides of each one's branch.
// usage: paths field|benchmark ROUNDS
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace {

constexpr int size = 4096;
uint8_t packed[size];
uint32_t values[size];

[[gnu::noinline]] void decode(bool wide, uint32_t key) {
  if (wide) {
    for (int i = 0; i < size; i++) values[i] = (packed[i] << 8 | packed[i]) ^ key;
  } else {
    for (int i = 0; i < size; i++) values[i] = (packed[i] & 15) + (packed[i] >> 4) + key;
  }
}

[[gnu::noinline]] uint32_t digest(bool wide) {
  uint32_t sum = 0;
  if (wide) {
    for (int i = 0; i < size; i++) sum += values[i] ^ values[i] >> 7;
  } else {
    for (int i = 0; i < size; i++) sum ^= values[i] + (values[i] << 3);
  }
  return sum;
}

}  // namespace

int main(int argc, char **argv) {
  if (argc != 3) return 2;
  bool wide = std::strcmp(argv[1], "field") == 0;
  for (int i = 0; i < size; i++) packed[i] = i * 37 + argc;
  uint32_t key = 1;
  for (long i = 2000 * std::atol(argv[2]); i > 0; i--) {
    decode(wide, key);
    key += digest(wide);
  }
  std::printf("%u\n", key);
}
