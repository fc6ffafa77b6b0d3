package fdata

import (
	"errors"
	"fmt"

	"github.com/proflens/proflens/internal/binary/bat"
	"github.com/proflens/proflens/internal/feedback/execution"
	"github.com/proflens/proflens/profile/bolt"
)

// An original finds places in the binary that BOLT will be given. If BOLT wrote the
// one that ran, that is the binary from before.
type original struct {
	*execution.Execution
	names map[uint64]string
	// fragments is nil unless BOLT wrote the binary. It lacks the functions that BOLT left alone.
	fragments map[uint64]*bat.Fragment
}

func originalOf(e *execution.Execution) (*original, error) {
	fragments, err := readTranslation(e.Binary)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", e.Binary.Name, err)
	}
	return &original{e, symbolNames(e.Binary, fragments != nil), fragments}, nil
}

func readTranslation(binary *execution.Binary) (map[uint64]*bat.Fragment, error) {
	note, err := binary.SectionData(bat.Section)
	switch {
	case err != nil:
		return nil, err
	case note != nil:
		return bat.Read(note)
	case binary.HasSection(bat.InfoSection):
		return nil, errors.New("BOLT rewrote it without address translation, so its profile would not fit the original; " +
			"run llvm-bolt with --enable-bat, or record the original")
	}
	return nil, nil
}

func (o *original) source(in execution.Instruction) bolt.Place {
	return o.place(in, (*bat.Fragment).Source)
}

func (o *original) target(in execution.Instruction) bolt.Place {
	return o.place(in, (*bat.Fragment).Target)
}

func (o *original) place(in execution.Instruction, translate func(*bat.Fragment, uint64) uint64) bolt.Place {
	if in.Function == nil {
		return bolt.Place{}
	}
	start, offset := in.Start, in.Code[in.Index].Address-in.Start
	if fragment := o.fragments[start]; fragment != nil {
		start, offset = fragment.Address, translate(fragment, offset)
	}
	if o.names[start] == "" {
		return bolt.Place{}
	}
	return bolt.Place{Symbol: o.names[start], Offset: offset}
}

// translatedFallThroughs is fallThroughs for code that BOLT laid out, whose blocks it has listed.
func (o *original) translatedFallThroughs(f *execution.Function, add func(from, to bolt.Place, count uint64)) {
	fragment, name := o.fragments[f.Start], o.names[o.fragments[f.Start].Address]
	var previous *bat.Mark
	for i, mark := range fragment.Marks {
		// An empty block shares its offset with the next.
		if mark.Branch || i+1 < len(fragment.Marks) && fragment.Marks[i+1].Output == mark.Output && !fragment.Marks[i+1].Branch {
			continue
		}
		if first, found := f.Find(f.Start + mark.Output); found && previous != nil && f.FallsInto(first) > 0 {
			add(bolt.Place{Symbol: name, Offset: previous.Input}, bolt.Place{Symbol: name, Offset: mark.Input}, f.FallsInto(first))
		}
		previous = &fragment.Marks[i]
	}
}
