package investigate

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"github.com/proflens/proflens/internal/record/watch"
)

// mostWatched is the number of changed functions beyond which some of them surely run.
const mostWatched = 2000

// trace runs a command once to list its files.
func (s *survey) trace(ctx context.Context, command []string) error {
	start := time.Now()
	seen, err := watch.Run(ctx, command, nil)
	if err != nil {
		return err
	}
	s.Traced, s.Failed, s.Seconds = true, seen.Failed, time.Since(start).Seconds()
	for _, path := range seen.Code {
		role := library
		if slices.Contains(seen.Programs, path) {
			role = program
		}
		s.Files = append(s.Files, newFile(path, role))
	}
	for _, path := range seen.Read {
		target, _ := filepath.EvalSymlinks(path)
		if !slices.Contains(seen.Code, target) {
			s.Files = append(s.Files, newFile(path, input))
		} else if target != path {
			s.Files = append(s.Files, newFile(path, link))
		}
	}
	return nil
}

// watchChanges learns which changed functions run at all. One that takes no time may still decide how long the others take.
func (v *investigation) watchChanges(ctx context.Context, build Build, workload Workload) {
	path := v.reachedPath(build, workload.Name)
	binaries, _, complete := v.differences(build, workload.Name)
	if !complete || v.readJSON(path, new([]string)) {
		return
	}
	type entry struct {
		path   string
		offset uint64
	}
	entries, names := [2]map[string][]uint64{{}, {}}, map[entry]string{}
	for _, pair := range binaries {
		changes, err := v.changesIn(pair, build)
		if err != nil || len(changes.Functions) > mostWatched {
			return
		}
		for _, function := range changes.Functions {
			for side, f := range pair {
				entries[side][f.Path] = append(entries[side][f.Path], function.Entries[side]...)
				for _, offset := range function.Entries[side] {
					names[entry{f.Path, offset}] = function.Name
				}
			}
		}
	}
	if len(names) == 0 {
		return
	}
	ran := []string{}
	for side, b := range []Build{v.plan.Builds[0], build} {
		seen, err := watch.Run(ctx, b.firstArgs(workload), entries[side])
		if err != nil || seen.Failed || seen.Reached == nil {
			return
		}
		for file, offsets := range seen.Reached {
			for _, offset := range offsets {
				ran = append(ran, names[entry{file, offset}])
			}
		}
	}
	slices.Sort(ran)
	_ = v.writeJSON(path, slices.Compact(ran)) // without it, the judgement is more careful
}
