package main

import (
	"bufio"
	"fmt"
	"io"
	"testing"

	"github.com/proflens/proflens/internal/testing/testenv"
)

func TestSymbolizeAnswersBeforeTheNextQuestion(t *testing.T) {
	dir := t.TempDir()
	testenv.WriteFile(t, dir, "a.c", "int f(int i) { return i; }")
	testenv.Run(t, dir, "gcc", "-c", "a.c")
	stdin, ask := io.Pipe()
	answers, stdout := io.Pipe()
	done := make(chan int)
	go func() { done <- run(t.Context(), []string{"symbolize", dir + "/a.o"}, stdin, stdout, io.Discard) }()
	lines := bufio.NewScanner(answers)
	for address := range 3 {
		_, _ = fmt.Fprintln(ask, address)
		for _, want := range []string{fmt.Sprintf("%#x: f", address), ""} {
			if !lines.Scan() || lines.Text() != want {
				t.Fatalf("got %q, want %q", lines.Text(), want)
			}
		}
	}
	ask.Close()
	if status := <-done; status != 0 {
		t.Errorf("exit %d", status)
	}
}
