package main

// The programs of the planted suite run four stages, and print an answer that does not depend on
// how much work they did. Their argument picks a workload: "front" leaves out emit, and "back" leaves out lex.
// Each $NAME is a knob; see plantedKnobs.

const plantedC = `#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
typedef unsigned long word;
#define SPIN(times, step) for (long i = 0; i < times * 3000L; i++) x = x * x + step; return x
word parse(word), left(word), right(word);
__attribute__((noinline)) word lex(word x) { SPIN($LEX, i); }
__attribute__((noinline)) word eval(word x) { SPIN(($EVAL + $PLACED * ((word)left > (word)right)), i + 2); }
__attribute__((noinline)) word emit(word x) { SPIN($EMIT, i + 3); }
static __attribute__(($INLINE)) unsigned char blend(unsigned char v) { return v + (v >> 3); }
unsigned char pixels[4096];
__attribute__((noinline)) void paint(void) {
	for (int n = 0; n < $PAINT; n++) for (int i = 0; i < 4096; i++) pixels[i] = blend(pixels[i] + n);
}
__attribute__((noinline)) word unused(word x) { return x * $UNUSED; }
volatile long rounds = $DATA;
volatile word sink;
int main(int argc, char **argv) {
	static char page[1 << 16];
	int zero = open("/dev/zero", O_RDONLY);
	if ($STAMP) printf("started at %ld as %d\n", (long)time(0), getpid());
	for (long r = 0; r < rounds * $ROUNDS; r++) {
		if (strcmp(argv[1], "back")) sink = lex(r);
		sink = eval(parse(r));
		if (strcmp(argv[1], "front")) sink = emit(r);
		paint();
		for (int n = 0; n < $READS; n++) sink = read(zero, page, sizeof page);
	}
	if ($SLEEP) usleep(1000 * $SLEEP);
	if (argc > 9) sink = unused(left(right(argc)));
	printf("answer %d\n", $ANSWER);
	return $STATUS;
}`

const plantedCLibrary = `unsigned long parse(unsigned long x) { for (long i = 0; i < $PARSE * 3000L; i++) x = x * x + i + 1; return x; }`

const plantedCPP = `#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>
using word = unsigned long;
volatile word sink;
namespace engine {
template <class Table, int Times> struct Stage {
	__attribute__((noinline)) static word lex(word x) { for (long i = 0; i < Times * 3000L; i++) x = x * x + i; return x; }
	__attribute__((noinline)) static word eval(word x) { for (long i = 0; i < Times * 3000L; i++) x = x * x + i + 2; return x; }
	__attribute__((noinline)) static word emit(word x) { for (long i = 0; i < Times * 3000L; i++) x = x * x + i + 3; return x; }
};
struct Index {
	std::vector<int> keys = std::vector<int>(500);
	__attribute__((noinline)) word parse(word x) { for (long i = 0; i < $PARSE * 3000L; i++) x = x * x + i + keys[0]; return x; }
};
}
std::mutex big_lock;
void work(const char *mode) {
	using Table = std::map<std::string, std::vector<int>>;
	engine::Index index;
	for (long r = 0; r < 10 * $ROUNDS; r++) {
		std::unique_lock<std::mutex> held(big_lock, std::defer_lock);
		if ($LOCK) held.lock();
		if (strcmp(mode, "back")) sink = engine::Stage<Table, $LEX>::lex(r);
		sink = engine::Stage<Table, $EVAL>::eval(index.parse(r));
		if (strcmp(mode, "front")) sink = engine::Stage<Table, $EMIT>::emit(r);
	}
}
int main(int, char **argv) {
	std::vector<std::thread> threads;
	for (int i = 0; i < $THREADS; i++) threads.emplace_back(work, argv[1]);
	for (auto &thread : threads) thread.join();
	if ($SLEEP) std::this_thread::sleep_for(std::chrono::milliseconds($SLEEP));
	std::printf("answer %d\n", $ANSWER);
}`

const plantedGo = `package main
import ("os"; "strconv"; "time")
var sink uint64
//go:noinline
func lex(x uint64) uint64 { for i := range uint64($LEX * 3000) { x = x*x + i }; return x }
//go:noinline
func parse(x uint64) uint64 { for i := range uint64($PARSE * 3000) { x = x*x + i + 1 }; return x }
//go:noinline
func eval(x uint64) uint64 { for i := range uint64($EVAL * 3000) { x = x*x + i + 2 }; return x }
//go:noinline
func emit(x uint64) uint64 { for i := range uint64($EMIT * 3000) { x = x*x + i + 3 }; return x }
//go:$INLINE
func blend(v byte) byte { return v + v>>3 }
var pixels [4096]byte
//go:noinline
func paint() { for n := range $PAINT { for i := range pixels { pixels[i] = blend(pixels[i] + byte(n)) } } }
func main() {
	for r := range uint64(10 * $ROUNDS) {
		if os.Args[1] != "back" { sink = lex(r) }
		sink = eval(parse(r))
		if os.Args[1] != "front" { sink = emit(r) }
		paint()
	}
	time.Sleep($SLEEP * time.Millisecond)
	os.Stdout.WriteString("answer " + strconv.Itoa($ANSWER) + "\n")
}`

const plantedRust = `static mut SINK: u64 = 0;
fn keep(x: u64) { unsafe { std::ptr::write_volatile(std::ptr::addr_of_mut!(SINK), x) } }
macro_rules! stage { ($name:ident, $times:expr, $step:expr) => {
	#[inline(never)] fn $name(mut x: u64) -> u64 {
		let mut i = 0u64;
		while i < $times * 3000 { x = x.wrapping_mul(x).wrapping_add(i + $step); i += 1; }
		x
	}
} }
stage!(lex, $LEX, 0);
stage!(parse, $PARSE, 1);
stage!(eval, $EVAL, 2);
stage!(emit, $EMIT, 3);
fn main() {
	let mode = std::env::args().nth(1).unwrap();
	for r in 0..10 * $ROUNDS {
		if mode != "back" { keep(lex(r)) }
		keep(eval(parse(r)));
		if mode != "front" { keep(emit(r)) }
	}
	std::thread::sleep(std::time::Duration::from_millis($SLEEP));
	println!("answer {}", $ANSWER);
}`

// plantedKnobs are the defaults. A stage's knob is its work, and the four together take about 30 ms.
var plantedKnobs = knobs{
	"LEX": "100", "PARSE": "100", "EVAL": "100", "EMIT": "100", "ROUNDS": "1", "DATA": "10",
	"PAINT": "0", "INLINE": "always_inline", "READS": "0", "SLEEP": "0", "THREADS": "1", "LOCK": "0",
	// PLACED is work that eval does only in one of the two link orders, as a stand-in for a cache conflict.
	"PLACED": "0", "ORDER": "left.c right.c", "UNUSED": "3",
	"ANSWER": "42", "STATUS": "0", "STAMP": "0", "FLAGS": "",
}
