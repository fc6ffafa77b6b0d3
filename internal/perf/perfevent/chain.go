package perfevent

import "math"

// CutUserChain returns the part of a call chain before user space, and appends
// the return addresses in user space to callers.
func (o Order) CutUserChain(chain []byte, callers []uint64) (kernel []byte, _ []uint64) {
	kernel = chain[:o.userStart(chain)]
	for at := len(kernel) + 16; at+8 <= len(chain); at += 8 { // after the marker and the thread's own place
		callers = append(callers, o.Uint64(chain[at:]))
	}
	return kernel, callers
}

// ReachesUser reports whether a call chain has an address in user space.
func (o Order) ReachesUser(chain []byte) bool { return o.userStart(chain)+8 < len(chain) }

func (o Order) userStart(chain []byte) (at int) {
	for at+8 <= len(chain) && o.Uint64(chain[at:]) != ContextUser {
		at += 8
	}
	return at
}

// CutEnd takes off the word with which proflens ends a broken chain, and returns it, or else 0.
func (o Order) CutEnd(chain []byte) (rest []byte, end uint8) {
	if last := len(chain) - 8; last >= 0 && o.Uint64(chain[last:]) <= math.MaxUint8 {
		return chain[:last], uint8(o.Uint64(chain[last:]))
	}
	return chain, 0
}

// AppendUnwound appends a sample without its registers and stack, and with
// other words in user space after the kernel's part of its call chain. The
// event must have SampleCallchain, and neither SampleRead nor SampleRaw.
func (f *Format) AppendUnwound(b, record []byte, s *SampleView, kernel []byte, user []uint64) []byte {
	start, branches := len(b), record[f.fixed+8+len(s.Callchain):len(record)-len(s.rest)]
	b = AppendWords(append(b, record[:f.fixed]...), uint64(len(kernel)/8+len(user)))
	return EndRecord(append(AppendWords(append(b, kernel...), user...), branches...), start)
}
