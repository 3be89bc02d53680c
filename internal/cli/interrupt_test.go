//go:build unix

package cli

import (
	"bytes"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/signal"
	"path/filepath"
	"sync"
	"syscall"
	"testing"

	"github.com/cachedrill/cachedrill/strategies"
)

// ctrlC is a defence that sends a signal, as Ctrl-C does, once its run has begun.
type ctrlC struct{}

var (
	pressOnce *sync.Once
	pressed   syscall.Signal
)

func (ctrlC) Build(b *strategies.Builder) {
	if b.Popular != nil { // a run builds it, not the scenario's check
		pressOnce.Do(func() { _ = syscall.Kill(os.Getpid(), pressed) })
	}
}

func contents(t *testing.T, folder string) map[string]string {
	all := map[string]string{}
	if err := filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
		content, _ := os.ReadFile(path) // a folder has none
		all[path] = string(content)
		return err
	}); err != nil {
		t.Fatal(err)
	}
	return all
}

func TestCtrlCLeavesEarlierResultsWhole(t *testing.T) {
	if _, known := strategies.Lookup("ctrl_c"); !known {
		strategies.Register(strategies.Part{Name: "ctrl_c", Role: strategies.Defence, New: func() strategies.Options { return &ctrlC{} }})
	}
	file, out := filepath.Join(t.TempDir(), "a.yaml"), t.TempDir()
	if err := os.WriteFile(file, []byte("duration: 2s\ndata: {keys: 100}\nworkload: {rate: 1k/s}\nstrategies: cache-aside"), 0o666); err != nil {
		t.Fatal(err)
	}
	var stderr bytes.Buffer
	if code := Main([]string{"run", file, "--out", out}, io.Discard, &stderr); code != 0 {
		t.Fatalf("exit code %d: %s", code, &stderr)
	}
	before := contents(t, out)
	for _, pressed = range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		if pressed == syscall.SIGHUP && signal.Ignored(pressed) { // the tests run under nohup
			continue
		}
		pressOnce = new(sync.Once)
		// Left alone, this would run for hours.
		code := Main([]string{"run", file, "--out", out, "--set", "duration=1y", "--set", "defaults.ctrl_c=true"}, io.Discard, &stderr)
		if code != 130 || !maps.Equal(contents(t, out), before) {
			t.Errorf("%v: exit code %d, or the folder changed: %s", pressed, code, &stderr)
		}
	}
}
