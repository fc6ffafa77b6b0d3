package perfdata

import (
	"math/bits"
	"slices"

	"github.com/proflens/proflens/internal/perf/perfevent"
	"github.com/proflens/proflens/internal/perf/perffile"
	"github.com/proflens/proflens/profile"
)

// unwinding is the reader's state for the copies of stacks.
type unwinding struct {
	// unwinder is nil until a sample needs it.
	unwinder profile.Unwinder
	stack    profile.StackCopy
	addFrame func(address uint64, isReturn bool)
	// skipFrame is set while the next frame is the sampled instruction, which the stack has already.
	skipFrame bool
}

func copiesStacks(event perffile.Event) bool {
	const both = perfevent.SampleRegsUser | perfevent.SampleStackUser
	return event.Attr.SampleType&both == both && event.Attr.SampleStackUser > 0
}

// unwinds reports whether the recording has stacks to unwind, and someone who wants that.
func (r *reader) unwinds() bool {
	return r.options.Unwinder != nil && !r.options.LeafOnly && slices.ContainsFunc(r.file.Events, copiesStacks)
}

// userState returns a sample's registers and stack, if they are to be unwound.
func (r *reader) userState(event int) (registers, stack []byte, err error) {
	if r.options.Unwinder == nil || r.options.LeafOnly || !copiesStacks(r.file.Events[event]) {
		return nil, nil, nil
	}
	return r.file.Formats[event].UserState(&r.view)
}

// appendUnwound adds the user-space callers to r.locations, and says why they break off, if they do.
func (r *reader) appendUnwound(s *sample, state []byte) (broken string) {
	u := &r.unwinding
	if u.unwinder == nil {
		r.describe()
		r.index = newFileIndex(&r.file)
		u.unwinder = r.options.Unwinder(r.result)
		u.stack.Find = r.findIdentified
		u.addFrame = func(address uint64, isReturn bool) {
			if !u.skipFrame {
				r.locations = append(r.locations, r.tally.Address(r.current.thread.User(address), address, isReturn))
			}
			u.skipFrame = false
		}
	}
	mask := r.file.Formats[s.event].Attr.SampleRegsUser
	size := 8 * bits.OnesCount64(mask)
	u.stack.RegisterMask, u.stack.Registers, u.stack.Stack = mask, state[:size], state[size:]
	u.skipFrame, r.judged[s.event] = s.mode == perfevent.MiscUser, true
	return u.unwinder.Unwind(&u.stack, u.addFrame)
}

// findIdentified gives a mapping what is known so far of its file, which is all but its age.
func (r *reader) findIdentified(address uint64) *profile.Mapping {
	m := r.current.thread.User(address)
	if m != nil && m != r.lastIdentified && !r.identified[m] {
		r.identified[m], r.result.Mappings = true, r.tracker.Mappings
		r.tracker.IdentifyOne(m, r.identify)
	}
	r.lastIdentified = m
	return m
}
