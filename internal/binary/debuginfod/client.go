// Package debuginfod fetches binaries and debug files by build ID, with the
// environment variables and the cache of elfutils' client.
package debuginfod

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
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

// progressBytes must arrive within each timeout.
const progressBytes = 100 << 10

// A Client asks a list of servers. It is safe for concurrent use.
type Client struct {
	servers []string
	// faults are those of the environment. They matter only once a file is not in the cache.
	faults  []error
	headers http.Header
	cache   string
	// missLifetime is how long an empty file in the cache stands for "not found".
	missLifetime time.Duration
	// A limit of 0 is none.
	timeout, maxTime time.Duration
	maxSize, retries int64
	// down holds the servers that never answered, so that only one file waits for each.
	down sync.Map
}

var (
	errNotFound = errors.New("not found")
	errTooLarge = errors.New("the file is larger than DEBUGINFOD_MAXSIZE")
	errMaxTime  = errors.New("timed out; DEBUGINFOD_MAXTIME sets the limit")
	errTimeout  = errors.New("timed out; DEBUGINFOD_TIMEOUT sets the limit")
)

// A passingError may not come again on another try. silent is set if the server did not answer, or stalled.
type passingError struct {
	error
	silent bool
}

// Fetch returns the path in the cache of a file that has the build ID, or "" if
// no server has one. The error says which servers failed; it may come with a path.
func (c *Client) Fetch(buildID string, kind Kind) (string, error) {
	if buildID == "" || strings.Trim(buildID, "0123456789abcdef") != "" {
		return "", nil
	}
	path := filepath.Join(c.cache, buildID, string(kind))
	if info, err := os.Stat(path); err == nil && info.Size() == 0 && time.Since(info.ModTime()) < c.missLifetime {
		return "", nil
	}
	if verify(path, buildID) == nil {
		return path, nil
	}
	found, errs := c.askAll(buildID, kind, path)
	var failures []error
	denials := 0
	for i, err := range errs {
		if errors.Is(err, errNotFound) {
			denials++
		} else if err != nil {
			failures = append(failures, fmt.Errorf("debuginfod server %s: %w", withoutPassword(c.servers[i]), err))
		}
	}
	if found {
		return path, errors.Join(failures...)
	}
	// elfutils believes this note too. Without it the next run asks again, which does no harm.
	if denials == len(c.servers) && len(c.faults) == 0 && os.MkdirAll(filepath.Dir(path), 0o700) == nil {
		_ = os.Remove(path)
		_ = os.WriteFile(path, nil, 0o600)
	}
	return "", errors.Join(append(failures, c.faults...)...)
}

// askAll tries each server before it tries any again, and returns the last error of each.
func (c *Client) askAll(buildID string, kind Kind, path string) (found bool, errs []error) {
	errs = make([]error, len(c.servers))
	for round, again := int64(0), true; again && !found && round <= c.retries; round++ {
		again = false
		for i, server := range c.servers {
			_, down := c.down.Load(server)
			if _, passing := errors.AsType[passingError](errs[i]); found || down || round > 0 && !passing {
				continue
			}
			errs[i] = c.download(server, buildID, kind, path)
			found, again = errs[i] == nil, true
		}
	}
	for i, err := range errs {
		if passing, _ := errors.AsType[passingError](err); passing.silent || errors.Is(err, errMaxTime) {
			c.down.Store(c.servers[i], true)
		}
	}
	return found, errs
}

func withoutPassword(server string) string {
	if parsed, err := url.Parse(server); err == nil {
		return parsed.Redacted()
	}
	return server
}

// localFiles is a client of its own, so that no server can redirect to a file.
var localFiles = &http.Client{Transport: http.NewFileTransport(http.Dir("/"))}

func (c *Client) download(server, buildID string, kind Kind, path string) error {
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	timeout := cmp.Or(c.timeout, math.MaxInt64)
	stall := time.AfterFunc(timeout, func() { cancel(passingError{errTimeout, true}) })
	defer stall.Stop()
	defer time.AfterFunc(cmp.Or(c.maxTime, math.MaxInt64), func() { cancel(errMaxTime) }).Stop()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, server+"/buildid/"+buildID+"/"+string(kind), nil)
	if err != nil {
		return cmp.Or(errors.Unwrap(err), err)
	}
	request.Header, request.Host = c.headers.Clone(), cmp.Or(c.headers.Get("Host"), request.Host)
	client := http.DefaultClient
	if request.URL.Scheme == "file" {
		client = localFiles
	}
	response, err := client.Do(request)
	if err != nil {
		return cmp.Or[error](context.Cause(ctx), passingError{cmp.Or(errors.Unwrap(err), err), true})
	}
	defer response.Body.Close()
	switch status := response.StatusCode; {
	case status == http.StatusOK:
		err := c.store(response.Body, buildID, path, func() { stall.Reset(timeout) })
		if err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
		return nil
	case status == http.StatusNotFound:
		return errNotFound
	case status == http.StatusNotAcceptable:
		return errTooLarge
	case status >= http.StatusInternalServerError:
		return passingError{error: errors.New(response.Status)}
	}
	return errors.New(response.Status)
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
				return passingError{error: err}
			}
			size += n
			if c.maxSize > 0 && size > c.maxSize {
				return errTooLarge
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
