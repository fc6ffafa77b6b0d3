package investigate

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/proflens/proflens/internal/command/bench"
)

// CommandLine is the command that asks for these options, without -o, --max-time and the filters.
func (o *Options) CommandLine() []string {
	args := []string{"proflens", "investigate"}
	add := func(flag string, values ...string) {
		for _, value := range values {
			if value != "" {
				args = append(args, "--"+flag, value)
			}
		}
	}
	for i, list := range [][]Named{o.Builds, o.Profiles, o.Workloads} {
		for _, named := range list {
			add([]string{"build", "profile", "workload"}[i], named.Name+"="+named.Value)
		}
	}
	for i, list := range [][]Given{o.Recordings, o.Scores} {
		for _, given := range list {
			add([]string{"recording", "scores"}[i],
				strings.TrimPrefix(strings.TrimSuffix(given.Build+"/"+given.Workload, "/")+"="+given.Path, "="))
		}
	}
	add("compile", o.Compile)
	add("field", o.Field)
	add("score", o.Score)
	for _, metric := range slices.Sorted(maps.Keys(o.Better)) {
		add("better", strings.TrimPrefix(metric+"="+string(o.Better[metric]), "="))
	}
	add("ignore-output", o.IgnoreOutput)
	if o.Threshold != 0 {
		add("threshold", fmt.Sprintf("%.4g%%", 100*o.Threshold))
	}
	if !o.CallChains {
		args = append(args, "--call-chains=false")
	}
	if o.Jobs > 1 {
		add("jobs", strconv.Itoa(o.Jobs))
	}
	if o.Layouts > 0 {
		add("layouts", strconv.Itoa(o.Layouts))
	}
	if o.Slice == bench.DefaultSlice {
		args = append(args, "--slice")
	} else if o.Slice > 0 {
		args = append(args, "--slice="+o.Slice.String())
	}
	add("binary", o.Symbols.Binaries...)
	add("debug-dir", o.Symbols.DebugDirs...)
	add("symfs", o.Symbols.SymFS...)
	add("buildid-dir", o.Symbols.BuildIDDirs...)
	return args
}
