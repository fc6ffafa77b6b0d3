package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/proflens/proflens/internal/record"
	"github.com/proflens/proflens/internal/warn"
)

// recordDir is DIR/COMMAND or, in a sweep, DIR/CONFIGURATION/COMMAND.
func (r *runner) recordDir(point configuration, command int) string {
	name := fileName(r.labels[command])
	if name != r.labels[command] { // the number keeps similar command lines apart
		name = fmt.Sprintf("%d-%.60s", command+1, name)
	}
	if len(point.params) == 0 {
		return filepath.Join(r.RecordDir, name)
	}
	return filepath.Join(r.RecordDir, fileName(point.name), name)
}

func fileName(text string) string {
	parts := strings.FieldsFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-=", r)
	})
	return strings.TrimLeft(strings.Join(parts, "_"), "._-")
}

// checkRecordDir refuses to mix recordings, which diff would take for repeats.
func (r *runner) checkRecordDir(grid []configuration) error {
	if r.RecordDir == "" {
		return nil
	}
	taken := map[string]bool{}
	for _, point := range grid {
		for command := range r.Commands {
			dir := r.recordDir(point, command)
			if old, _ := os.ReadDir(dir); len(old) > 0 || taken[dir] {
				return fmt.Errorf("--record: %s is in use; remove it, or choose another directory or other names", dir)
			}
			taken[dir] = true
		}
	}
	return nil
}

// record profiles the commands in rounds of their own, after the timed ones.
func (t *trial) record(ctx context.Context) error {
	if t.RecordDir == "" {
		return nil
	}
	first := len(t.result.Recordings)
	for command, label := range t.labels {
		t.result.Recordings = append(t.result.Recordings, Recording{t.name, label, t.recordDir(t.configuration, command), 0})
	}
	for round := range t.RecordRounds {
		t.progress("recording", int64(round), int64(t.RecordRounds))
		for _, command := range order(len(t.Commands), round) {
			if err := t.recordOnce(ctx, command, round, &t.result.Recordings[first+command]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *trial) recordOnce(ctx context.Context, index, round int, into *Recording) error {
	command, stderr, point := t.Commands[index], t.logs[index].stderr, t.configuration
	if t.Layouts > 0 {
		point = t.withLayout(round%t.Layouts + 1)
	}
	prepared := t.runHelper(ctx, "--prepare", point.fill(command.Prepare))
	if err := errors.Join(prepared, os.MkdirAll(into.Dir, 0o755), empty(stderr)); err != nil {
		return err
	}
	limited := ctx
	if t.Timeout > 0 {
		var cancel func()
		limited, cancel = context.WithTimeout(ctx, t.Timeout)
		defer cancel()
	}
	path := filepath.Join(into.Dir, fmt.Sprintf("run-%03d.data", into.Files+1))
	result, err := record.Run(limited, record.Options{Command: point.fill(command.Args), Stderr: stderr, Output: path})
	if err == nil && result.ExitStatus == 0 {
		into.Files++
		t.diagnostics.Add(warn.About("--record", result.Diagnostics...)...)
		return nil
	}
	_ = os.Remove(path) // it may not have been begun
	failure := fmt.Sprintf("exit status %d", result.ExitStatus)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case limited.Err() != nil:
		failure = fmt.Sprintf("timed out after %v", t.Timeout)
	case err != nil:
		return fmt.Errorf("--record: %w", err)
	}
	if !t.IgnoreFailure {
		return t.failed("recording "+into.Label, failure, stderr)
	}
	t.diagnostics.Add(warn.RecordingFailed.New(warn.Subject(into.Label), failure))
	return nil
}
