//go:build unix

package race

import (
	"context"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

// leftovers counts the commands that have ended and left a process running.
var leftovers sync.WaitGroup

// shell gives a line a process group of its own, so that all of its processes can be ended.
func shell(ctx context.Context, line string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", line)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}

// endLeftovers ends the command's group with the context. It forgets a group that is empty, whose number may be used again.
func endLeftovers(ctx context.Context, cmd *exec.Cmd) {
	if cmd.Process == nil {
		return
	}
	leftovers.Go(func() {
		for syscall.Kill(-cmd.Process.Pid, 0) == nil {
			select {
			case <-ctx.Done():
				_ = cmd.Cancel() // it may have ended by itself
				return
			case <-time.After(50 * time.Millisecond):
			}
		}
	})
}

// AwaitShells waits until all that Shell commands have started is gone. Their contexts must be done.
func AwaitShells() { leftovers.Wait() }
