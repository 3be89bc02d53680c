//go:build unix

package race

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

// The process in the background holds a pipe open for as long as it lives.
func TestAnInterruptLeavesNoProcess(t *testing.T) {
	for _, rest := range []string{"", "sleep 60"} {
		path := filepath.Join(t.TempDir(), "pipe")
		if err := syscall.Mkfifo(path, 0o600); err != nil {
			t.Fatal(err)
		}
		ctx, interrupt := context.WithCancel(t.Context())
		go func() { _, _ = Shell(`sleep 60 >"$VALUE" & `+rest)(ctx, path) }()
		pipe, err := os.Open(path)
		if err != nil {
			t.Fatal(err)
		}
		began := time.Now()
		interrupt()
		if _, _ = io.ReadAll(pipe); time.Since(began) > 30*time.Second {
			t.Errorf("the process outlived %q", rest)
		}
		pipe.Close()
	}
}
