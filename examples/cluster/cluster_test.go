// Package cluster_test runs the recipes for many machines on this one.
package cluster_test

import (
	"bytes"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/cachedrill/cachedrill"
)

var slurm = flag.Bool("slurm", false, "also start a one-node Slurm, which needs root, slurm-wlm and iproute2")

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"cachedrill": cachedrill.Main}) }

const scenario = "runs: 3\nduration: 3s\nworkload: {rate: 500/s}\nstrategies: [cache-aside, ttl-only]\n"

// sameAsOneRun runs a recipe, whose words come before the scenario's.
func sameAsOneRun(t *testing.T, recipe ...string) {
	folder := t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "shop.yaml"), []byte(scenario), 0o666); err != nil {
		t.Fatal(err)
	}
	var saved [2][]byte
	for i, words := range [][]string{recipe, {"cachedrill", "run"}} {
		cmd := exec.CommandContext(t.Context(), words[0], append(words[1:], "shop.yaml", "--vary", "db.read=1ms,{exponential: 2ms}")...)
		cmd.Dir = folder
		output, err := cmd.CombinedOutput()
		if err == nil {
			saved[i], err = os.ReadFile(filepath.Join(folder, "results", "shop", "results.json"))
		}
		if err != nil {
			t.Fatalf("%s: %v\n%s", cmd, err, output)
		}
	}
	if !bytes.Equal(saved[0], saved[1]) {
		t.Error("the merged results differ from those of one run")
	}
}

func here(t *testing.T, name string) string {
	path, err := filepath.Abs(name)
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func TestGNUParallel(t *testing.T) {
	if version, _ := exec.Command("parallel", "--version").Output(); !bytes.HasPrefix(version, []byte("GNU parallel")) {
		t.Skip("GNU parallel is not installed")
	}
	sameAsOneRun(t, "sh", here(t, "parallel.sh"), "3")
}

func TestSlurm(t *testing.T) {
	if !*slurm {
		t.Skip("it runs with -slurm")
	}
	sameAsOneRun(t, "unshare", "--net", "--uts", "sh", here(t, "testdata/with-slurm.sh"), "sh", here(t, "slurm.sh"), "3")
}
