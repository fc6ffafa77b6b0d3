// App spends its time in one call, which is too large to inline without a profile.
package main

func mix(x uint64) uint64 { return (x^x>>29)*(x|1) + x>>7 }

func step(x uint64) uint64 { return mix(mix(mix(mix(mix(mix(mix(mix(x)))))))) }

func main() {
	x := uint64(3)
	for range 500_000 {
		x = step(x)
	}
	println(x)
}
