// Calls spends its time in a leaf that is too big to inline without a profile,
// and in a method that it calls through an interface.
package main

import "os"

func scramble(x uint64) uint64 {
	x ^= x<<13 + x>>7*0x9e37 + x>>31
	x ^= x<<11 + x>>5*0x79b9 + x>>29
	x ^= x<<17 + x>>9*0x7f4a + x>>23
	x ^= x<<19 + x>>3*0x7c15 + x>>37
	x ^= x<<23 + x>>2*0x85eb + x>>41
	x ^= x<<29 + x>>4*0xca6b + x>>43
	x ^= x<<31 + x>>6*0xc2b2 + x>>47
	return x
}

type stepper interface{ step(uint64) uint64 }

type divider struct{ by uint64 }

func (d *divider) step(x uint64) uint64 { return x + x/(d.by|1)%(x>>40|1) }

type adder struct{}

func (*adder) step(x uint64) uint64 { return x + 1 }

//go:noinline
func work(s stepper, x uint64) uint64 {
	for range 1000 {
		x = scramble(x)
		x = s.step(x)
	}
	return x
}

func main() {
	steppers, x := []stepper{&adder{}, &divider{7}}, uint64(1)
	for range 12000 {
		x = work(steppers[len(os.Args)%2], x)
	}
	if x == 0 {
		os.Exit(1)
	}
}
