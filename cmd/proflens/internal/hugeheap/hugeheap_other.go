//go:build !linux

package hugeheap

func advise() {}
