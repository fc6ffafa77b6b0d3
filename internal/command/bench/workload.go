package bench

import (
	"fmt"
	"strings"
)

// A Workload is a command line that every build runs, and that no shell reads. {} stands for the build.
type Workload struct {
	Name    string `json:"name"`
	Command string `json:"command,omitempty"`
}

// Check finds what is wrong with the command line.
func (w Workload) Check() error {
	_, special, err := Split(w.Command)
	switch {
	case err != nil:
		return fmt.Errorf("--workload %s: %w", w.Name, err)
	case !strings.Contains(w.Command, "{}"):
		return fmt.Errorf("--workload %s: write {} where the build goes, as in '{} input.js'", w.Name)
	case special != 0:
		return fmt.Errorf("--workload %s: no shell runs it, so quote the %c, or write sh -c '\"$0\" …' {}", w.Name, special)
	}
	return nil
}

// Args is the command for one build. Check has passed.
func (w Workload) Args(build string) []string {
	args, _, _ := Split(w.Command)
	for i, arg := range args {
		args[i] = strings.ReplaceAll(arg, "{}", build)
	}
	return args
}
