// usage: json field|benchmark ROUNDS
// A second program for the calibration, on Debian's nlohmann-json3-dev.
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <nlohmann/json.hpp>
#include <string>

using nlohmann::json;

namespace {

// What a service does: build documents, print and parse them, and compare versions.
std::size_t field(long round) {
  json rows = json::array();
  for (long i = 0; i < 400; i++) {
    rows.push_back({{"id", i},
                    {"name", "item \"" + std::to_string(i * 7919 % 10007) + "\" of the caf\u00e9"},
                    {"open", (i + round) % 3 == 0},
                    {"tags", {"a" + std::to_string(i % 13), "b" + std::to_string(i % 7), nullptr}}});
  }
  std::size_t total = 0;
  for (int indent = -1; indent < 3; indent++) {
    json edited = json::parse(rows.dump(indent));
    edited[round % 400]["name"] = "edited";
    total += static_cast<std::size_t>(edited == rows);
    if (indent == 0) {
      total += json::diff(rows, edited).size() + edited.flatten().size();
    }
  }
  return total;
}

// A narrow benchmark: one array of numbers, through a binary encoding and out as text.
std::size_t benchmark(long round) {
  json numbers = json::array();
  for (long i = 0; i < 20000; i++) {
    numbers.push_back(static_cast<double>(i + round) / 7);
  }
  std::size_t total = numbers.dump().size();
  for (int i = 0; i < 4; i++) {
    total += json::from_cbor(json::to_cbor(numbers)).size();
  }
  return total;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) {
    std::fputs("usage: json field|benchmark ROUNDS\n", stderr);
    return 2;
  }
  const bool isField = std::string(argv[1]) == "field";
  const long rounds = std::strtol(argv[2], nullptr, 10);
  std::size_t total = 0;
  for (long round = 0; round < rounds; round++) {
    total += isField ? field(round) : benchmark(round);
  }
  std::printf("%zu\n", total);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
