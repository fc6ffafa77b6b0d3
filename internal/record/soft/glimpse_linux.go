package soft

import (
	"encoding/binary"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// A glimpse is the state of a thread a moment before its stop, which the kernel noted as it ran.
type glimpse struct {
	registers [17]uint64
	stack     [glimpsedStack]byte
	// age is the time that the thread had for itself from then to the stop.
	age time.Duration
}

const glimpsedStack = 256

// shortestAge is long beside the uncertainty of an interrupt's cost.
func shortestAge(interruptCost time.Duration) time.Duration {
	return max(12*time.Microsecond, interruptCost)
}

// glimpse returns the one that goes with the timer's last signal, or nil.
func (t *timer) glimpse(interruptCost time.Duration) *glimpse {
	var record struct {
		Header, Time, ABI uint64
		Registers         [17]uint64
		Size              uint64
		Stack             [glimpsedStack]byte
		Filled            uint64
	}
	if t.lead == nil {
		return nil
	}
	data := t.lead.newest(binary.Size(record))
	_, _ = binary.Decode(data, binary.LittleEndian, &record)
	age := t.fired() - time.Duration(record.Time) - interruptCost
	// A much older one means that the thread lost its CPU in between.
	least, most := shortestAge(interruptCost)/2, 2*firesPerPeriod*(shortestAge(interruptCost)+interruptCost)+50*time.Microsecond
	if uint32(record.Header) != unix.PERF_RECORD_SAMPLE || record.Size != glimpsedStack || age < least || age > most {
		return nil
	}
	clear(record.Stack[min(record.Filled, glimpsedStack):])
	return &glimpse{record.Registers, record.Stack, age}
}

// measureInterrupt finds how long a glimpse keeps a thread from running, by taking some of this one.
// That is about a microsecond on bare metal, and tens in some virtual machines.
func measureInterrupt(registers uint64) time.Duration {
	const period, count = 50 * time.Microsecond, 15
	c, err := newClock(0, period, registers)
	if err != nil {
		return 0
	}
	defer c.close()
	var gaps []time.Duration
	start := time.Now()
	for seen, before, last := c.head(), time.Duration(0), time.Duration(0); len(gaps) < count && last < 100*count*period; {
		head, at := c.head(), time.Since(start)
		if head != seen {
			seen, gaps = head, append(gaps, at-before)
		}
		before, last = last, at
	}
	if len(gaps) == 0 {
		return 0
	}
	slices.Sort(gaps)
	return gaps[len(gaps)/2]
}
