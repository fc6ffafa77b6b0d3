package compile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
)

// CheckSyntax has the shell read a command without running it.
func CheckSyntax(command string) error {
	if said, err := exec.Command("sh", "-n", "-c", command).CombinedOutput(); err != nil {
		return fmt.Errorf("the shell cannot read it: %s (%w)", strings.TrimSpace(string(said)), err)
	}
	return nil
}

// Shell runs a command with sh, and keeps what it prints in the file log. A
// signal gives the status 128 + its number. If ctx ends, so does all that the
// command started.
func Shell(ctx context.Context, command, log string) (status int, err error) {
	file, err := os.Create(log)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	cmd := exec.CommandContext(ctx, "sh", "-c", command)
	cmd.Stdout, cmd.Stderr = file, file
	isolate(cmd)
	err = cmd.Run()
	if ctx.Err() != nil {
		return 0, ctx.Err()
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return statusOf(exit), nil
	}
	return 0, err
}

// LastLines words the end of a log so that it can follow the log's name.
func LastLines(log string) string {
	const most = 1000
	file, err := os.Open(log)
	if err != nil {
		return ""
	}
	defer file.Close()
	size, _ := file.Seek(0, io.SeekEnd)
	end, _ := io.ReadAll(io.NewSectionReader(file, max(0, size-most), most))
	if text := strings.TrimSpace(strings.ToValidUTF8(string(end), "")); text != "" {
		return ", and ends:\n" + text
	}
	return ""
}
