package tally

// An index is an open-addressed hash table of positions in some slice. Its user
// compares the keys, which makes it several times as fast as a Go map:
//
//	for probe := hash; x.next(hash, &probe); probe++ { … x.at(probe) … }
type index struct {
	slots []slot
	used  int
}

type slot struct {
	hash uint32
	// after is the position plus one, so that 0 marks an empty slot.
	after int32
}

func newIndex() index { return index{slots: make([]slot, 1<<10)} }

// next moves probe on to a slot that has this hash, and reports whether there is one.
func (x *index) next(hash uint32, probe *uint32) bool {
	for ; ; *probe++ {
		if s := x.slots[int(*probe)&(len(x.slots)-1)]; s.after == 0 || s.hash == hash {
			return s.after != 0
		}
	}
}

func (x *index) at(probe uint32) int32 { return x.slots[int(probe)&(len(x.slots)-1)].after - 1 }

// add enters the next position, and returns it.
func (x *index) add(hash uint32) int32 {
	if x.used++; 2*x.used > len(x.slots) {
		old := x.slots
		x.slots = make([]slot, growth(len(old))*len(old))
		for _, s := range old {
			if s.after != 0 {
				x.insert(s)
			}
		}
	}
	x.insert(slot{hash, int32(x.used)})
	return int32(x.used - 1)
}

func (x *index) insert(s slot) {
	mask := len(x.slots) - 1
	i := int(s.hash) & mask
	for x.slots[i].after != 0 {
		i = (i + 1) & mask
	}
	x.slots[i] = s
}

// mix folds a value into a hash. The upper half of the result is the better one.
func mix(hash, value uint64) uint64 { return (hash ^ hash>>32 ^ value) * 0x9e3779b97f4a7c15 }
