package symbolize_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/proflens/proflens/internal/testing/symcase"
	"github.com/proflens/proflens/internal/testing/testenv"
	"github.com/proflens/proflens/symbolize"
)

// servedScript leaves a recording whose binary and debug file are only in served/.
const servedScript = `build prog -fuse-ld=lld; split prog; record -N ./prog
	mkdir served; mv prog prog.debug served; build other -DREORDERED`

func askServers(t *testing.T, dir, cache string, urls ...string) (name, warnings string) {
	t.Helper()
	t.Setenv("DEBUGINFOD_URLS", strings.Join(urls, " "))
	t.Setenv("DEBUGINFOD_CACHE_PATH", cache)
	p := resolve(t, dir+"/perf.data", symbolize.Options{BuildIDDirs: []string{dir + "/.debug"}})
	return nameOf(hottest(t, p)), strings.Join(p.Warnings, "\n")
}

// The server from elfutils cannot be told to listen on
// loopback alone, so it gets a network namespace that has nothing else. The test runs
// again in there.
func TestRealDebuginfod(t *testing.T) {
	server := testenv.Tool(t, "debuginfod")
	dir := os.Getenv("SERVED_CASE")
	if dir == "" {
		if exec.Command("unshare", "-rn", "true").Run() != nil {
			t.Skip("no network namespaces here")
		}
		t.Setenv("SERVED_CASE", symcase.Build(t, servedScript))
		testenv.Run(t, "", "unshare", "-rn", os.Args[0], "-test.run=^TestRealDebuginfod$")
		return
	}
	raiseLoopback(t)
	const url = "http://127.0.0.1:8002"
	cmd := exec.CommandContext(t.Context(), server, "-F", "-d", filepath.Join(t.TempDir(), "index"), "-p", "8002", dir+"/served")
	cmd.Env = []string{"HOME=" + dir}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	// The server answers "not found" until it has scanned its folder.
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(100 * time.Millisecond) {
		name, warnings := askServers(t, dir, t.TempDir(), url)
		if name == "busy" && !strings.Contains(warnings, "inferred") {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("got %q; %s", name, warnings)
		}
	}
}

func TestServersThatMisbehave(t *testing.T) {
	dir := symcase.Build(t, servedScript)
	serve := func(handle http.HandlerFunc) string {
		server := httptest.NewServer(handle)
		t.Cleanup(server.Close)
		return server.URL
	}
	good := serve(func(w http.ResponseWriter, r *http.Request) {
		http.ServeFile(w, r, dir+map[string]string{"executable": "/served/prog",
			"debuginfo": "/served/prog.debug"}[filepath.Base(r.URL.Path)])
	})
	t.Setenv("DEBUGINFOD_TIMEOUT", "1")
	t.Setenv("DEBUGINFOD_RETRY_LIMIT", "0")
	for want, handle := range map[string]http.HandlerFunc{
		"it sent a file with build ID": func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, dir+"/other") },
		"not a sound ELF file":         func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>") },
		"unexpected EOF":               func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "99") },
		"503":                          func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) },
		"DEBUGINFOD_TIMEOUT":           func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
	} {
		cache := t.TempDir()
		name, warnings := askServers(t, dir, cache, serve(handle))
		left, _ := filepath.Glob(cache + "/*/*")
		if name != "" || !strings.Contains(warnings, want) && !strings.Contains(warnings, "TIMEOUT") || len(left) > 0 {
			t.Errorf("%s: got %q, %q, and the cache holds %q", want, name, warnings, left)
		}
	}
	t.Setenv("DEBUGINFOD_TIMEOUT", "")
	cache, missing := t.TempDir(), serve(http.NotFound)
	for _, urls := range [][]string{{missing, good + "/"}, {missing}} {
		if name, warnings := askServers(t, dir, cache, urls...); name != "busy" {
			t.Errorf("from %v, then the cache: got %q; %s", urls, name, warnings)
		}
	}
}

func raiseLoopback(t *testing.T) {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err == nil {
		request.SetUint16(unix.IFF_UP)
		err = unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
	}
	if err != nil {
		t.Fatal(err)
	}
}
