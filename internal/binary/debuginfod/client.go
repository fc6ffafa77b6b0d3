// Package debuginfod fetches binaries and debug files by build ID, with the
// environment variables and the cache of elfutils' client.
package debuginfod

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/proflens/proflens/internal/binary/elffile"
	"github.com/proflens/proflens/internal/stream/atomicfile"
)

// A Kind is what a server is asked for.
type Kind string

// The kinds.
const (
	DebugInfo  Kind = "debuginfo"
	Executable Kind = "executable"
)

const (
	defaultTimeout = 90 * time.Second
	// missLifetime is how long an empty file in the cache stands for "not found".
	missLifetime = 10 * time.Minute
	// progressBytes must arrive within each timeout.
	progressBytes = 100 << 10
)

// A Client asks a list of servers. It is safe for concurrent use.
type Client struct {
	servers          []string
	cache            string
	timeout, maxTime time.Duration
	maxSize          int64
	// down holds the servers that did not answer, so that each costs one wait.
	down sync.Map
}

// FromEnvironment returns nil unless DEBUGINFOD_URLS names a server.
func FromEnvironment() *Client {
	c := &Client{cache: cacheDir(), timeout: defaultTimeout, maxSize: number("DEBUGINFOD_MAXSIZE")}
	for server := range strings.FieldsSeq(os.Getenv("DEBUGINFOD_URLS")) {
		if strings.HasPrefix(server, "ima:") {
			continue
		}
		if !strings.Contains(server, "://") {
			server = "http://" + server
		}
		c.servers = append(c.servers, strings.TrimRight(server, "/"))
	}
	c.timeout = cmp.Or(time.Duration(number("DEBUGINFOD_TIMEOUT"))*time.Second, c.timeout)
	c.maxTime = time.Duration(number("DEBUGINFOD_MAXTIME")) * time.Second
	if len(c.servers) == 0 {
		return nil
	}
	return c
}

func number(variable string) int64 {
	n, _ := strconv.ParseInt(os.Getenv(variable), 10, 64)
	return max(n, 0)
}

func cacheDir() string {
	if dir := os.Getenv("DEBUGINFOD_CACHE_PATH"); dir != "" {
		return dir
	}
	home := cmp.Or(os.Getenv("HOME"), os.TempDir())
	old := filepath.Join(home, ".debuginfod_client_cache")
	if _, err := os.Stat(old); err == nil {
		return old
	}
	return filepath.Join(cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(home, ".cache")), "debuginfod_client")
}

var errNotFound = errors.New("not found")

// Fetch returns the path in the cache of a file that has the build ID, or "" if
// no server has one. The error says which servers failed; it may come with a path.
func (c *Client) Fetch(buildID string, kind Kind) (string, error) {
	if buildID == "" || strings.Trim(buildID, "0123456789abcdef") != "" {
		return "", nil
	}
	path := filepath.Join(c.cache, buildID, string(kind))
	if info, err := os.Stat(path); err == nil && info.Size() == 0 && time.Since(info.ModTime()) < missLifetime {
		return "", nil
	}
	if verify(path, buildID) == nil {
		return path, nil
	}
	var failures []error
	denials := 0
	for _, server := range c.servers {
		if _, down := c.down.Load(server); down {
			continue
		}
		switch err := c.download(server, buildID, kind, path); {
		case err == nil:
			return path, errors.Join(failures...)
		case errors.Is(err, errNotFound):
			denials++
		default:
			failures = append(failures, fmt.Errorf("debuginfod server %s: %w", withoutPassword(server), err))
		}
	}
	// Without this note the next run asks again, which does no harm.
	if denials == len(c.servers) && os.MkdirAll(filepath.Dir(path), 0o700) == nil {
		_ = os.Remove(path)
		_ = os.WriteFile(path, nil, 0o600)
	}
	return "", errors.Join(failures...)
}

func withoutPassword(server string) string {
	if parsed, err := url.Parse(server); err == nil {
		return parsed.Redacted()
	}
	return server
}

func (c *Client) download(server, buildID string, kind Kind, path string) error {
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	giveUp := func(variable string) func() {
		return func() {
			c.down.Store(server, true)
			cancel(fmt.Errorf("timed out; %s sets the limit", variable))
		}
	}
	stall := time.AfterFunc(c.timeout, giveUp("DEBUGINFOD_TIMEOUT"))
	defer stall.Stop()
	if c.maxTime > 0 {
		defer time.AfterFunc(c.maxTime, giveUp("DEBUGINFOD_MAXTIME")).Stop()
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, server+"/buildid/"+buildID+"/"+string(kind), nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		c.down.Store(server, true)
		return cmp.Or(context.Cause(ctx), errors.Unwrap(err), err)
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
		return c.store(response.Body, buildID, path, func() { stall.Reset(c.timeout) })
	case http.StatusNotFound:
		return errNotFound
	default:
		return errors.New(response.Status)
	}
}

// store puts a download in the cache, once it is whole and verified.
func (c *Client) store(body io.Reader, buildID, path string, progress func()) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomicfile.Install(path, 0o600, func(partial *os.File) (err error) {
		for size, n := int64(0), int64(0); !errors.Is(err, io.EOF); progress() {
			n, err = io.CopyN(partial, body, progressBytes)
			if err != nil && !errors.Is(err, io.EOF) {
				return err
			}
			size += n
			if c.maxSize > 0 && size > c.maxSize {
				return errors.New("the file is larger than DEBUGINFOD_MAXSIZE")
			}
		}
		return verify(partial.Name(), buildID)
	})
}

func verify(path, buildID string) error {
	file, err := elffile.Open(path)
	if err != nil {
		return fmt.Errorf("what it sent for build ID %s is not a sound ELF file", buildID)
	}
	defer file.Close()
	if file.BuildID != buildID {
		return fmt.Errorf("it sent a file with build ID %q for %s", file.BuildID, buildID)
	}
	return nil
}
