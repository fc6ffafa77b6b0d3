// Package witness asks other tools what lies at an address, and parses what
// they say. It judges nothing. Start with [Find].
package witness

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/proflens/proflens/internal/binary/toolpath"
)

// A Frame is a source position as a tool gave it. What it did not know is zero.
type Frame struct {
	Function, File string
	Line           int
}

// A Tool is an installed program.
type Tool struct {
	Name, Path string
}

// Find looks for a program on PATH.
func Find(name string) (Tool, bool) {
	path, found := toolpath.Find(name)
	return Tool{Name: name, Path: path}, found
}

// maxLine is far above the longest mangled name.
const maxLine = 16 << 20

// run calls each for every line of output, which is valid only during the call.
func (t Tool) run(ctx context.Context, input io.Reader, each func(line []byte), args ...string) error {
	cmd := exec.CommandContext(ctx, t.Path, args...)
	// An empty list of servers overrides any default that a tool was built with.
	cmd.Env = append(os.Environ(), "LC_ALL=C", "DEBUGINFOD_URLS="+os.Getenv("DEBUGINFOD_URLS"))
	var complaint firstBytes
	reader, writer := io.Pipe()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = input, writer, &complaint
	cmd.WaitDelay = time.Second // perf's own children may hold the pipes
	finished := make(chan error, 1)
	go func() {
		finished <- cmd.Run()
		writer.Close()
	}()
	lines := bufio.NewScanner(reader)
	lines.Buffer(make([]byte, 64<<10), maxLine)
	for lines.Scan() {
		each(lines.Bytes())
	}
	reader.Close()
	switch err := <-finished; {
	case err != nil && ctx.Err() != nil:
		return fmt.Errorf("%s was stopped: %w", t.Name, context.Cause(ctx))
	case err != nil:
		return fmt.Errorf("%s failed (%w): %s", t.Name, err, bytes.Join(bytes.Fields(complaint), []byte(" ")))
	}
	return lines.Err()
}

// firstBytes keeps the start of what is written to it.
type firstBytes []byte

func (b *firstBytes) Write(p []byte) (int, error) {
	const limit = 300
	*b = append(*b, p[:min(len(p), limit-len(*b))]...)
	return len(p), nil
}

// parsePosition reads "file:line", with whatever binutils and perf put after it.
func parsePosition(text string) (file string, line int) {
	text, _, _ = strings.Cut(strings.TrimSpace(text), " (discriminator ")
	colon := strings.LastIndexByte(text, ':')
	line, err := strconv.Atoi(text[colon+1:])
	if colon < 0 || err != nil || line <= 0 {
		return "", 0
	}
	return known(text[:colon]), line
}

// known turns the tools' words for no answer into an empty string.
func known(text string) string {
	if text == "??" || text == "[unknown]" || text == "<unknown>" {
		return ""
	}
	return text
}
