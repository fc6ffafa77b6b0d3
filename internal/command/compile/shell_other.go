//go:build !unix

package compile

import "os/exec"

func isolate(*exec.Cmd) {}

func statusOf(exit *exec.ExitError) int { return exit.ExitCode() }
