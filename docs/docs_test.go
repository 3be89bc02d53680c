// Package docs_test follows the manual as a newcomer would.
package docs_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/cachedrill/cachedrill"
	"github.com/cachedrill/cachedrill/internal/simtest"
	"github.com/cachedrill/cachedrill/scenarios"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"cachedrill": cachedrill.Main}) }

func eachPage(t *testing.T, check func(t *testing.T, page, text string)) {
	pages, _ := filepath.Glob("*.md")
	for _, page := range append(pages, "../README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		t.Run(filepath.Base(page), func(t *testing.T) { check(t, page, string(text)) })
	}
}

func blocks(text, language string) (all []string) {
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(text, -1) {
		all = append(all, match[1])
	}
	return all
}

// workplace makes the files that the examples speak of. Its tour has a hundredth of the real one's traffic.
func workplace(t *testing.T) string {
	tour, _ := scenarios.Source("tour")
	var capture strings.Builder
	for i := range 6000 {
		at, user := fmt.Sprintf("%d.%02d0000 [0 127.0.0.1:5000]", 1800000000+i/100, i%100), 6000/(1+i*7919%6000)
		if fmt.Fprintf(&capture, "%s \"get\" \"user:%d\"\n", at, user); i%10 == 0 {
			fmt.Fprintf(&capture, "%s \"set\" \"user:%d\" \"a name\"\n", at, user)
		}
	}
	folder := t.TempDir()
	for name, text := range map[string]string{
		"tour":     regexp.MustCompile(`rate: (\d+)k/s`).ReplaceAllString(string(tour), "rate: ${1}0/s"),
		"shop.txt": capture.String(),
		"shop.yaml": "runs: 2\nduration: 2s\ndata: {keys: 20}\nworkload: {rate: 500/s}\n" +
			"strategies: [{name: guarded, pattern: delete-first, single_flight: true}]\nslo: [error_ratio < 1%]\n",
	} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

// shell runs a line, which may end in a finding but not in an error.
func shell(t *testing.T, folder, line string) {
	cmd := exec.CommandContext(t.Context(), "sh", "-c", line)
	cmd.Dir = folder
	output, err := cmd.CombinedOutput()
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || exit.ExitCode() != 3) {
		t.Errorf("%s: %v\n%s", line, err, output)
	}
}

func TestEveryCommandRuns(t *testing.T) {
	eachPage(t, func(t *testing.T, page, text string) {
		if page == "tutorial.md" {
			return // TestTutorial runs these, on the tutorial's own files
		}
		if page == "verify.md" {
			simtest.OnlyInFull(t)
		}
		folder := workplace(t)
		for line := range strings.Lines(strings.Join(blocks(text, "sh"), "")) {
			line, _, _ = strings.Cut(strings.Replace(line, "go run ./cmd/cachedrill", "cachedrill", 1), " | ")
			switch {
			case !strings.HasPrefix(line, "cachedrill "):
			case strings.HasPrefix(line, "cachedrill live"), strings.HasPrefix(line, "cachedrill calibrate"), strings.HasPrefix(line, "cachedrill race --read"),
				strings.HasPrefix(line, "cachedrill fit --redis"):
				// These take real time or real servers, so only their flags are read. Package live runs them.
				shell(t, folder, strings.Join(slices.Insert(strings.Fields(line), 2, "--help"), " "))
			default:
				shell(t, folder, line)
			}
		}
	})
}

func TestEveryScenarioIsValid(t *testing.T) {
	eachPage(t, func(t *testing.T, _, text string) {
		folder := workplace(t)
		for _, block := range blocks(text, "yaml") {
			for _, required := range []string{"workload: {rate: 1k/s}\n", "strategies: [cache-aside]\n"} {
				if key, _, _ := strings.Cut(required, " "); !strings.Contains("\n"+block, "\n"+key) {
					block += required
				}
			}
			if err := os.WriteFile(filepath.Join(folder, "block.yaml"), []byte(block), 0o666); err != nil {
				t.Fatal(err)
			}
			shell(t, folder, "cachedrill check block.yaml")
		}
	})
}

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	eachPage(t, func(t *testing.T, page, text string) {
		for _, link := range regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]+))?\)`).FindAllStringSubmatch(text, -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			content, _ := os.ReadFile(target) // a folder has none
			headings := strings.NewReplacer(" ", "-", "`", "", ",", "", ":", "", ".", "").Replace(strings.ToLower(string(content)))
			if _, err := os.Stat(target); err != nil || link[2] != "" && !strings.Contains(headings, "#-"+link[2]+"\n") {
				t.Errorf("%s leads nowhere", link[0])
			}
		}
	})
}
