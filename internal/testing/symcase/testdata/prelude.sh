set -eu
compile() { gcc -w -g -O1 -fno-toplevel-reorder -fcf-protection=none -Wl,--build-id "$@"; }
build() { out=$1; shift; compile program.c -o "$out" "$@"; }
record() { perf record -q --no-bpf-event -e cpu-clock:u -F 1999 -o perf.data "$@"; }

# split FILE moves the symbols and DWARF to FILE.debug, and link FILE names that in FILE.
split() { objcopy --only-keep-debug "$1" "$1.debug"; strip "$1"; }
link() { objcopy --add-gnu-debuglink="$1.debug" "$1"; }

# later lets the clock that stamps files move on.
later() { sleep 0.03; }
