//go:build !unix

package race

import (
	"context"
	"os/exec"
)

// shell needs an sh on the path, such as the one that comes with Git.
func shell(ctx context.Context, line string) *exec.Cmd {
	return exec.CommandContext(ctx, "sh", "-c", line)
}

func endLeftovers(context.Context, *exec.Cmd) {}

// AwaitShells returns at once: without process groups, only the shells themselves are ended.
func AwaitShells() {}
