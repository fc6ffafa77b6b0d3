package watch

import (
	"context"
	"debug/elf"
	"errors"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/proflens/proflens/internal/testing/testenv"
)

const (
	plugin = "int used(void) { return 7; }\nint unused(void) { return 8; }\n"
	host   = `#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
static void *load(void *result) {
	int (*used)(void) = dlsym(dlopen("./plugin.so", RTLD_NOW), "used");
	*(int *)result = used() + used();
	return 0;
}
int main(int argc, char **argv) {
	fopen("input", "r"), fopen("absent", "r"), fopen("log", "r"), fopen("log", "a");
	int result;
	pthread_t thread;
	if (argc > 1) { for (int i = atoi(argv[1]); i > 0; i--) getppid(); load(&result); }
	else pthread_create(&thread, 0, load, &result), pthread_join(thread, 0);
	return result != 14;
}`
)

func TestFollowsAWrapperToAPlugin(t *testing.T) {
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	t.Chdir(dir)
	in := func(name string) string { return filepath.Join(dir, name) }
	testenv.WriteFile(t, dir, "input", "")
	testenv.WriteFile(t, dir, "wrapper", `sleep 600 & ./host "$@"`)
	testenv.Run(t, dir, "gcc", "-shared", "-fPIC", testenv.WriteFile(t, dir, "plugin.c", plugin), "-o", "plugin.so")
	testenv.Run(t, dir, "gcc", "-pthread", testenv.WriteFile(t, dir, "host.c", host), "-o", "host")
	file, err := elf.Open("plugin.so")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	symbols, _ := file.DynamicSymbols()
	offset := func(name string) uint64 {
		symbol := symbols[slices.IndexFunc(symbols, func(s elf.Symbol) bool { return s.Name == name })]
		return symbol.Value - file.Sections[symbol.Section].Addr + file.Sections[symbol.Section].Offset
	}
	entries := map[string][]uint64{in("plugin.so"): {offset("used"), offset("unused")}}

	got, err := Run(t.Context(), []string{"sh", "wrapper"}, entries)
	if err != nil || got.Failed {
		t.Fatalf("%+v, %v", got, err)
	}
	if !slices.Equal(got.Reached[in("plugin.so")], []uint64{offset("used")}) {
		t.Errorf("reached %v of %v", got.Reached, entries)
	}
	if !slices.Contains(got.Code, in("plugin.so")) || !slices.Contains(got.Programs, in("host")) ||
		slices.Contains(got.Programs, in("plugin.so")) {
		t.Errorf("code %v, programs %v", got.Code, got.Programs)
	}
	for name, want := range map[string]bool{"wrapper": true, "host": true, "input": true, "absent": true, "log": false} {
		if slices.Contains(got.Read, in(name)) != want {
			t.Errorf("%s is among those read: want %t in %v", name, want, got.Read)
		}
	}

	late, err := Run(t.Context(), []string{"./host", "11000"}, entries)
	if err != nil || late.Failed || late.Reached != nil || !slices.Contains(late.Code, in("plugin.so")) {
		t.Errorf("a plugin that is loaded late must be found, and its functions unknown: %+v, %v", late, err)
	}
}

func TestEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if _, err := Run(ctx, []string{"sh", "-c", "sleep 600; sleep 600"}, nil); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	if got, err := Run(t.Context(), []string{"sh", "-c", "kill -SEGV $$"}, nil); err != nil || !got.Failed {
		t.Errorf("a crash: %+v, %v", got, err)
	}
}
