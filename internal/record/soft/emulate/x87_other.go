//go:build !amd64

package emulate

const hasX87 = false

func executeX87(*[x87Size]byte, uint64, *[16]byte, uint64) uint64 { return 0 }
