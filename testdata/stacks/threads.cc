// Threads that sort, throw and read the clock, so that their stacks pass through libraries, stubs and the vDSO.
#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <ctime>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

static volatile std::size_t sink;

[[gnu::noinline]] static void descend(int depth) {
	if (depth == 0) throw std::runtime_error("bottom");
	descend(depth - 1);
	sink = sink + 1;
}

[[gnu::noinline]] static void work(double seconds) {
	while (static_cast<double>(std::clock()) < seconds * CLOCKS_PER_SEC) {
		std::vector<std::string> words;
		for (int i = 0; i < 500; i++) words.push_back(std::to_string(std::chrono::steady_clock::now().time_since_epoch().count() * 7919));
		std::sort(words.begin(), words.end());
		try {
			descend(8);
		} catch (const std::exception &) {
			sink = sink + words.size();
		}
	}
}

int main(int count, char **arguments) {
	const double seconds = count > 1 ? std::strtod(arguments[1], nullptr) : 1;
	std::thread first(work, seconds), second(work, seconds);
	work(seconds);
	first.join();
	second.join();
}
