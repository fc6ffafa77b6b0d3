package browser

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// A Firefox is a headless one, driven by its Marionette protocol. Debian has no geckodriver.
type Firefox struct {
	process *exec.Cmd
	conn    net.Conn
	replies *bufio.Reader
}

// With port 0, Firefox chooses one and writes it to a file. Without DNS it cannot call home.
const firefoxPreferences = `user_pref("marionette.port", 0);
user_pref("network.dns.disabled", true);
user_pref("network.proxy.type", 0);
user_pref("dom.ipc.processPrelaunch.enabled", false);
`

// StartFirefox starts the firefox-esr on PATH, with its profile in an empty directory.
func StartFirefox(ctx context.Context, dir string) (*Firefox, error) {
	if err := os.WriteFile(filepath.Join(dir, "user.js"), []byte(firefoxPreferences), 0o644); err != nil {
		return nil, err
	}
	f := &Firefox{process: exec.CommandContext(ctx, "firefox-esr", "--headless", "--marionette", "--no-remote", "--profile", dir)}
	f.process.Env = append(os.Environ(), "HOME="+dir)
	if err := f.process.Start(); err != nil {
		return nil, err
	}
	if err := f.connect(filepath.Join(dir, "MarionetteActivePort")); err != nil {
		_ = f.process.Process.Kill()
		return nil, errors.Join(err, f.process.Wait())
	}
	return f, nil
}

func (f *Firefox) connect(portFile string) (err error) {
	deadline := time.Now().Add(4 * time.Minute)
	var port []byte
	for len(port) == 0 {
		if time.Now().After(deadline) {
			return errors.New("firefox-esr did not start")
		}
		time.Sleep(100 * time.Millisecond)
		port, _ = os.ReadFile(portFile)
	}
	if f.conn, err = net.Dial("tcp", "127.0.0.1:"+strings.TrimSpace(string(port))); err != nil {
		return err
	}
	f.replies = bufio.NewReader(f.conn)
	var greeting any
	if err := errors.Join(f.conn.SetDeadline(deadline), f.read(&greeting)); err != nil {
		return err
	}
	return f.call("WebDriver:NewSession", map[string]any{"timeouts": map[string]int{"implicit": 60_000}}, nil)
}

// read takes one message: a length, a colon, and that much JSON.
func (f *Firefox) read(message any) error {
	var length int
	if _, err := fmt.Fscanf(f.replies, "%d:", &length); err != nil {
		return err
	}
	text := make([]byte, length)
	if _, err := io.ReadFull(f.replies, text); err != nil {
		return err
	}
	return json.Unmarshal(text, message)
}

func (f *Firefox) call(command string, parameters map[string]any, value any) error {
	request, err := json.Marshal([]any{0, 1, command, parameters})
	if err != nil {
		return err
	}
	if _, err := fmt.Fprintf(f.conn, "%d:%s", len(request), request); err != nil {
		return err
	}
	var failure struct{ Error, Message string }
	if err := f.read(&[]any{nil, nil, &failure, &struct{ Value any }{value}}); err != nil || failure.Error == "" {
		return err
	}
	return fmt.Errorf("%s: %s: %s", command, failure.Error, failure.Message)
}

// Evaluate loads a report, waits until it is drawn, and decodes what the body of a function returns.
func (f *Firefox) Evaluate(path string, value any, body string, arguments ...any) error {
	address, err := fileURL(path)
	if err != nil {
		return err
	}
	return errors.Join(
		f.call("WebDriver:Navigate", map[string]any{"url": address}, nil),
		f.call("WebDriver:FindElement", map[string]any{"using": "css selector", "value": ready}, nil),
		f.call("WebDriver:ExecuteScript", map[string]any{"script": body, "args": arguments}, value))
}

// Close waits until the browser has left its profile.
func (f *Firefox) Close() {
	if f.call("Marionette:Quit", map[string]any{}, nil) != nil {
		_ = f.process.Process.Kill()
	}
	_, _ = f.conn.Close(), f.process.Wait()
}
