// Walks trees, hash chains and a list that outgrow the caches, between spells of sorting.
#include <algorithm>
#include <cstdio>
#include <list>
#include <map>
#include <random>
#include <unordered_map>
#include <vector>

#define PHASE [[gnu::noinline]] static

constexpr unsigned keys = 100000;
static std::minstd_rand draw;

PHASE long searchTree(std::map<unsigned, long> &tree) {
  long sum = 0;
  for (unsigned i = 0; i < keys / 2; i++) sum += tree[draw() % keys]++;
  return sum;
}

PHASE long searchTable(std::unordered_map<unsigned, long> &table) {
  long sum = 0;
  for (unsigned i = 0; i < keys; i++) sum += table[draw() % (2 * keys) * 2654435761U]++;
  return sum;
}

PHASE long walkList(const std::list<unsigned> &list) {
  long sum = 0;
  for (unsigned value : list) sum = sum * 3 % 1000003 + value;
  return sum;
}

PHASE long sortArray() {
  std::vector<unsigned> values(keys / 4);
  std::generate(values.begin(), values.end(), std::ref(draw));
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

int main() {
  std::map<unsigned, long> tree;
  std::unordered_map<unsigned, long> table;
  std::list<unsigned> list(2 * keys);
  std::generate(list.begin(), list.end(), std::ref(draw));
  list.sort();
  long sum = 0;
  for (int round = 0; round < 5; round++) sum += searchTree(tree) + searchTable(table) + walkList(list) + sortArray();
  std::printf("%ld\n", sum);
}
