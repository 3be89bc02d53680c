// Package process builds cachedrill and times whole processes, for the benchmarks.
package process

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"time"
)

// Main runs a benchmark with a scratch folder and the path of a freshly built cachedrill.
func Main(benchmark func(folder, cachedrill string) error) {
	folder, err := os.MkdirTemp("", "cachedrill-bench-")
	if err == nil {
		binary := filepath.Join(folder, "cachedrill")
		if _, err = Run("", "go", "build", "-o", binary, "github.com/cachedrill/cachedrill/cmd/cachedrill"); err == nil {
			err = benchmark(folder, binary)
		}
		_ = os.RemoveAll(folder)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// Usage is what one process printed and took.
type Usage struct {
	Output    []byte
	CPU, Wall time.Duration
	PeakKiB   int64 // on Linux
}

// Run runs a command in a folder.
func Run(folder string, words ...string) (Usage, error) {
	cmd := exec.Command(words[0], words[1:]...)
	var complaints bytes.Buffer
	cmd.Dir, cmd.Stderr = folder, &complaints
	began := time.Now()
	output, err := cmd.Output()
	if cmd.ProcessState == nil {
		return Usage{}, err
	}
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s", cmd, err, &complaints)
	}
	usage := Usage{Output: output, CPU: cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), Wall: time.Since(began)}
	if runtime.GOOS == "linux" {
		usage.PeakKiB = reflect.ValueOf(cmd.ProcessState.SysUsage()).Elem().FieldByName("Maxrss").Int()
	}
	return usage, err
}
