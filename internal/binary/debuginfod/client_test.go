package debuginfod_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/proflens/proflens/internal/binary/debuginfod"
	"github.com/proflens/proflens/internal/testing/testenv"
)

const buildID = "0123456789abcdef"

// A site is a folder laid out as a server's paths are, and an empty cache.
type site struct {
	*testing.T
	folder, cache string
	requests      atomic.Int32
}

func newSite(t *testing.T) *site {
	s := &site{T: t, folder: t.TempDir(), cache: t.TempDir()}
	testenv.WriteFile(t, s.folder, "buildid/"+buildID+"/empty.c", "int x;")
	testenv.Run(t, filepath.Join(s.folder, "buildid", buildID), "gcc", "-shared", "-nostdlib", "-Wl,--build-id=0x"+buildID,
		"-o", "executable", "empty.c")
	for _, name := range []string{"TIMEOUT", "MAXTIME", "MAXSIZE", "RETRY_LIMIT", "HEADERS_FILE"} {
		t.Setenv("DEBUGINFOD_"+name, "")
	}
	t.Setenv("DEBUGINFOD_CACHE_PATH", s.cache)
	return s
}

// serve starts a server on loopback that answers with a status, or with the file for 200.
func (s *site) serve(status func(*http.Request) int) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.requests.Add(1)
		if code := status(r); code != http.StatusOK {
			w.WriteHeader(code)
			return
		}
		http.FileServer(http.Dir(s.folder)).ServeHTTP(w, r)
	}))
	s.Cleanup(server.Close)
	return server.URL
}

func always(status int) func(*http.Request) int { return func(*http.Request) int { return status } }

// expect fetches as a new run would, and leaves no file in the cache but a note of a miss.
func (s *site) expect(urls string, found bool, requests int32, failure string) {
	s.Helper()
	s.Setenv("DEBUGINFOD_URLS", urls)
	s.requests.Store(0)
	path, err := debuginfod.FromEnvironment().Fetch(buildID, debuginfod.Executable)
	if (path != "") != found || s.requests.Load() != requests || (err == nil) != (failure == "") ||
		err != nil && !strings.Contains(err.Error(), failure) {
		s.Errorf("%s: got %q and %v in %d requests", urls, path, err, s.requests.Load())
	}
	_ = os.Remove(path)
}

func TestAFolderServes(t *testing.T) {
	s := newSite(t)
	s.expect("file://"+t.TempDir()+" file://"+s.folder+"/", true, 0, "")
	s.expect("file://"+t.TempDir(), false, 0, "")
}

func TestHeadersComeFromTheirFile(t *testing.T) {
	s := newSite(t)
	server := s.serve(func(r *http.Request) int {
		if r.Header.Get("Authorization") != "Bearer a:b" || r.Header.Get("X-Team") != "tools" {
			return http.StatusForbidden
		}
		return http.StatusOK
	})
	s.expect(server, false, 1, "403")
	t.Setenv("DEBUGINFOD_HEADERS_FILE", filepath.Join(s.folder, "headers"))
	s.expect(server, false, 1, "DEBUGINFOD_HEADERS_FILE")
	testenv.WriteFile(t, s.folder, "headers", "\ufeffAuthorization: Bearer a:b\r\n\r\nno header\r\nX-Team:tools")
	s.expect(server, true, 1, "")
}

func TestATimeoutOfZeroOrLessIsNone(t *testing.T) {
	s := newSite(t)
	server := s.serve(func(*http.Request) int {
		time.Sleep(20 * time.Millisecond)
		return http.StatusOK
	})
	for _, timeout := range []string{"0", "-1", "99999999999999"} {
		t.Setenv("DEBUGINFOD_TIMEOUT", timeout)
		s.expect(server, true, 1, "")
	}
}

func TestAMissIsBelievedForAsLongAsTheCacheSays(t *testing.T) {
	s := newSite(t)
	good := s.serve(always(http.StatusOK))
	s.expect(s.serve(always(http.StatusNotFound)), false, 1, "")
	s.expect(good, false, 0, "")
	earlier := time.Now().Add(-time.Hour)
	if err := os.Chtimes(filepath.Join(s.cache, buildID, "executable"), earlier, earlier); err != nil {
		t.Fatal(err)
	}
	testenv.WriteFile(t, s.cache, "cache_miss_s", "7200\n")
	s.expect(good, false, 0, "")
	testenv.WriteFile(t, s.cache, "cache_miss_s", "0")
	s.expect(good, true, 1, "")
}

func TestAPassingFailureIsTriedAgain(t *testing.T) {
	s := newSite(t)
	flaky := s.serve(func(*http.Request) int {
		if s.requests.Load() < 3 {
			return http.StatusServiceUnavailable
		}
		return http.StatusOK
	})
	s.expect(flaky, true, 3, "")
	s.expect(flaky+" "+s.serve(always(http.StatusOK)), true, 2, "503")
	t.Setenv("DEBUGINFOD_RETRY_LIMIT", "1")
	s.expect(flaky, false, 2, "503")
}

func TestNothingIsDownloadedThatMustHaveASignature(t *testing.T) {
	s := newSite(t)
	good := s.serve(always(http.StatusOK))
	s.expect("ima:enforcing "+good, false, 0, "cannot check IMA signatures")
	s.expect("ima:enforcing ima:misspelt "+good, false, 0, "cannot check IMA signatures")
	s.expect(s.serve(always(http.StatusNotFound))+" ima:enforcing "+good, false, 1, "cannot check IMA signatures")
	s.expect("ima:enforcing "+good+" ima:ignore "+good, true, 1, "")
}
