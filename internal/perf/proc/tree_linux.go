package proc

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// KillTree kills a child that has not been reaped, its descendants, and its process
// group if it leads one.
func KillTree(pid int) {
	family := []int{pid}
	for i := 0; i < len(family); i++ {
		_ = unix.Kill(family[i], unix.SIGSTOP) // so that it neither forks nor orphans a child meanwhile
		for _, tid := range Threads(family[i]) {
			family = append(family, Children(tid)...)
		}
	}
	for _, member := range append(family, -pid) {
		_ = unix.Kill(member, unix.SIGKILL) // it may be gone already
	}
}

// Children lists the processes that a thread has started.
func Children(tid int) []int {
	var children []int
	list, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", tid))
	for field := range strings.FieldsSeq(string(list)) {
		if child, err := strconv.Atoi(field); err == nil {
			children = append(children, child)
		}
	}
	return children
}

// Forward passes signals to a child, and kills its tree when ctx ends, until stop is called.
func Forward(ctx context.Context, signals <-chan os.Signal, child *os.Process) (stop func()) {
	quit, finished := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(finished)
		for {
			select {
			case signal := <-signals:
				_ = child.Signal(signal) // it may have ended
			case <-ctx.Done():
				if child.Signal(unix.SIGSTOP) == nil { // or it has ended, and its ID may be another's
					KillTree(child.Pid)
				}
				return
			case <-quit:
				return
			}
		}
	}()
	return func() {
		close(quit)
		<-finished
	}
}

// Threads lists the threads of a process.
func Threads(pid int) []int { return Numbered(fmt.Sprintf("/proc/%d/task", pid)) }

// Numbered lists the entries of a directory whose names are numbers.
func Numbered(dir string) []int {
	entries, _ := os.ReadDir(dir)
	var numbers []int
	for _, entry := range entries {
		if number, err := strconv.Atoi(entry.Name()); err == nil {
			numbers = append(numbers, number)
		}
	}
	return numbers
}
