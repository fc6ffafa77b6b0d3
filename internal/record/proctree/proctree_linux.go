// Package proctree ends a process together with all that it started.
package proctree

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// Kill kills a child that has not been reaped, its descendants, and its process
// group if it leads one.
func Kill(pid int) {
	family := []int{pid}
	for i := 0; i < len(family); i++ {
		_ = unix.Kill(family[i], unix.SIGSTOP) // so that it neither forks nor orphans a child meanwhile
		family = append(family, children(family[i])...)
	}
	for _, member := range append(family, -pid) {
		_ = unix.Kill(member, unix.SIGKILL) // it may be gone already
	}
}

func children(pid int) []int {
	var pids []int
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		text, _ := os.ReadFile(list)
		for field := range strings.FieldsSeq(string(text)) {
			if child, err := strconv.Atoi(field); err == nil {
				pids = append(pids, child)
			}
		}
	}
	return pids
}
