package record

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/proflens/proflens/internal/perf/proc"
)

// patience is how long a command has to end after Ctrl-C before it gets
// SIGTERM, and how long its orphans may hold its output pipes open.
const patience = 2 * time.Second

func newCommand(o *Options) (*exec.Cmd, error) {
	cmd := exec.Command(o.Command[0], o.Command[1:]...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = o.Dir, o.Env, patience
	cmd.Stdin, cmd.Stdout, cmd.Stderr = o.Stdin, o.Stdout, o.Stderr
	if errors.Is(cmd.Err, exec.ErrDot) {
		cmd.Err = nil // the user put "." in PATH, and a shell would honour that
	}
	err := cmd.Err
	if path := cmd.Path; err == nil && strings.Contains(path, "/") {
		if o.Dir != "" && !filepath.IsAbs(path) {
			path = o.Dir + "/" + path
		}
		_, err = exec.LookPath(path)
	}
	if err != nil {
		return nil, cannotRun(cmd, err)
	}
	return cmd, nil
}

func cannotRun(cmd *exec.Cmd, err error) error {
	return fmt.Errorf("cannot run %s: %w", cmd.Args[0], rootCause(err))
}

// startCommand starts the command from the calling thread, and kills it when ctx ends.
func (r *run) startCommand(ctx context.Context) error {
	if err := r.command.Start(); err != nil {
		return cannotRun(r.command, err)
	}
	running, ended := context.WithCancel(context.Background())
	r.running = running
	go func() {
		defer ended()
		defer proc.Forward(ctx, r.signals, r.command.Process)()
		_ = r.command.Wait() // the status says it all
		if state := r.command.ProcessState; state != nil {
			r.status = state.Sys().(syscall.WaitStatus)
		}
	}()
	return nil
}

// startTimer starts a command that is not recorded, but ends the recording.
func (r *run) startTimer() error {
	// The software sampler waits for any child of its own thread, so use another.
	started := make(chan error)
	go func() { started <- r.startCommand(context.Background()) }()
	if err := <-started; err != nil {
		return err
	}
	context.AfterFunc(r.running, r.stop)
	return nil
}

// endTimer ends that command, if the target ended first.
func (r *run) endTimer(ctx context.Context) {
	if r.running == nil || !r.attaches() {
		return
	}
	_ = r.command.Process.Signal(unix.SIGTERM)
	defer context.AfterFunc(ctx, func() { _ = r.command.Process.Kill() })()
	<-r.running.Done()
	if r.status.Signaled() && r.status.Signal() == unix.SIGTERM {
		r.status = 0
	}
}

// relaySignals acts on requests to end, until the function that it returns is
// called. That reports whether there was any.
func (r *run) relaySignals() func() bool {
	quit, interrupted := make(chan struct{}), make(chan bool)
	go func() {
		var escalate <-chan time.Time
		for asked := false; ; {
			select {
			case <-quit:
				interrupted <- asked || len(r.Signals) > 0
				return
			case <-escalate:
				r.send(unix.SIGTERM)
			case signal := <-r.Signals:
				r.pass(signal, asked)
				asked, escalate = true, time.After(patience)
			}
		}
	}()
	return func() bool {
		close(quit)
		return <-interrupted
	}
}

func (r *run) pass(signal os.Signal, again bool) {
	switch {
	case again:
		r.send(unix.SIGKILL)
	case signal != unix.SIGINT || !inForeground(): // else the terminal has told the command too
		r.send(signal)
	}
	if r.attaches() {
		r.stop()
	}
}

func (r *run) send(signal os.Signal) {
	select {
	case r.signals <- signal:
	default:
	}
}

func inForeground() bool {
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer terminal.Close()
	group, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && group == unix.Getpgrp()
}
