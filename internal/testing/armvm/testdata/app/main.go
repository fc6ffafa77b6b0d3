// App spends its time in one call.
package main

//go:noinline
func step(x uint64) uint64 { return x*x + 1 }

func main() {
	x := uint64(3)
	for range 4_000_000 {
		x = step(x)
	}
	println(x)
}
