package debuginfod

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/proflens/proflens/internal/stream/pattern"
	"github.com/proflens/proflens/internal/stream/textin"
)

// These are elfutils' defaults. The times are in seconds.
const defaultTimeout, defaultMissLifetime, defaultRetries = 90, 600, 2

// FromEnvironment returns nil unless DEBUGINFOD_URLS names a server.
func FromEnvironment() *Client {
	c := &Client{cache: cacheDir(), headers: http.Header{}}
	c.listServers(os.Getenv("DEBUGINFOD_URLS"))
	if len(c.servers)+len(c.faults) == 0 {
		return nil
	}
	missLifetime, _ := os.ReadFile(filepath.Join(c.cache, "cache_miss_s"))
	c.missLifetime = seconds(string(missLifetime), defaultMissLifetime)
	c.timeout, c.maxTime = seconds(os.Getenv("DEBUGINFOD_TIMEOUT"), defaultTimeout), seconds(os.Getenv("DEBUGINFOD_MAXTIME"), 0)
	c.maxSize, c.retries = number(os.Getenv("DEBUGINFOD_MAXSIZE"), 0), number(os.Getenv("DEBUGINFOD_RETRY_LIMIT"), defaultRetries)
	if c.maxSize > 0 {
		c.headers.Set("X-Debuginfod-Maxsize", strconv.FormatInt(c.maxSize, 10))
	}
	if path := os.Getenv("DEBUGINFOD_HEADERS_FILE"); path != "" {
		c.readHeaders(path)
	}
	return c
}

// listServers reads URLs, and the words that say whether the files of those that follow must have an IMA signature.
func (c *Client) listServers(list string) {
	enforcing := false
	for word := range strings.FieldsSeq(list) {
		if policy, ok := strings.CutPrefix(word, "ima:"); ok {
			enforcing = policy == "enforcing" || enforcing && policy != "ignore"
			continue
		}
		if !strings.Contains(word, "://") {
			word = "http://" + word
		}
		if enforcing {
			c.faults = append(c.faults, fmt.Errorf("debuginfod server %s is not asked: it follows ima:enforcing, and proflens cannot "+
				"check IMA signatures; fetch the files with debuginfod-find, or put ima:ignore before it", withoutPassword(word)))
		} else {
			c.servers = append(c.servers, strings.TrimSuffix(word, "/"))
		}
	}
}

var headerLine = pattern.Lazy("^([!#-'*+.^-`|~0-9A-Za-z-]+):[ \t]*([^\\x00-\\x08\\x0a-\\x1f\\x7f]+)$")

// readHeaders passes over lines that are no header, as elfutils does. They may hold secrets, so no message quotes them.
func (c *Client) readHeaders(path string) {
	file, err := os.Open(path)
	if err == nil {
		defer file.Close()
		lines := textin.NewScanner(file)
		for lines.Scan() {
			if parts := headerLine().FindStringSubmatch(strings.TrimSpace(lines.Text())); parts != nil {
				c.headers.Add(parts[1], parts[2])
			}
		}
		err = lines.Err()
	}
	if err != nil {
		c.faults = append(c.faults, fmt.Errorf("DEBUGINFOD_HEADERS_FILE: %w", err))
	}
}

// number returns 0 for a negative one.
func number(text string, fallback int64) int64 {
	n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	if err != nil {
		return fallback
	}
	return max(n, 0)
}

func seconds(text string, fallback int64) time.Duration {
	return time.Duration(min(number(text, fallback), 1<<31)) * time.Second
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
