// Command features times every feature on a small and a large input, through the command line and,
// where there is one, the Go API. The slowest of each group come first. Scenarios of production size follow.
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cachedrill/cachedrill"
	"github.com/cachedrill/cachedrill/bench/internal/process"
)

var (
	only   = flag.String("only", "", "time the groups whose name has this `text`")
	beside = flag.String("beside", "", "another build's `binary`, to time in turns on the production scenarios")
	turns  = flag.Int("turns", 3, "how often each production scenario is timed; the median counts")
	// A child starts with its parent's peak of memory, so the parent must stay small.
	viaAPI = flag.String("api", "", "run this `scenario` through the Go API, and nothing else")
)

// timing is one case at both sizes.
type timing struct {
	name         string
	small, large process.Usage
	api          process.Usage // the large one
}

func main() {
	if flag.Parse(); *viaAPI != "" {
		if _, err := cachedrill.Run(context.Background(), *viaAPI); err != nil {
			log.Fatal(err)
		}
		return
	}
	process.Main(func(folder, binary string) error {
		b := bench{folder, binary}
		for _, group := range groups() {
			if strings.Contains(group.name, *only) {
				if err := b.timeGroup(group); err != nil {
					return err
				}
			}
		}
		if strings.Contains("production", *only) {
			if err := b.timeProduction(); err != nil {
				return err
			}
		}
		if strings.Contains("settings", *only) {
			return b.timeSettings()
		}
		return nil
	})
}

type bench struct{ folder, binary string }

func (b bench) timeGroup(g group) error {
	var all []timing
	for _, c := range g.cases {
		t := timing{name: c.name}
		var err error
		if t.small, err = b.command(c, small); err == nil {
			t.large, err = b.command(c, large)
		}
		if err == nil && c.words == nil {
			t.api, err = process.Run(b.folder, os.Args[0], "-api", "case.yaml")
		}
		if err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
		all = append(all, t)
	}
	slices.SortStableFunc(all, func(a, b timing) int { return cmp.Compare(b.large.CPU, a.large.CPU) })
	fmt.Printf("\n%-28s %12s %12s %10s %14s\n", g.name, "small, CPU s", "large, CPU s", "large, MiB", "Go API, CPU s")
	for _, t := range all {
		api := "-"
		if t.api.CPU > 0 {
			api = fmt.Sprintf("%.2f", t.api.CPU.Seconds())
		}
		fmt.Printf("%-28s %12.2f %12.2f %10d %14s\n", t.name, t.small.CPU.Seconds(), t.large.CPU.Seconds(), t.large.PeakKiB/1024, api)
	}
	return nil
}

func (b bench) command(c benchCase, at size) (process.Usage, error) {
	if err := os.WriteFile(filepath.Join(b.folder, "case.yaml"), []byte(c.scenario(at)), 0o666); err != nil {
		return process.Usage{}, err
	}
	if slices.Contains(c.words, traceFile) {
		if err := writeTrace(filepath.Join(b.folder, traceFile), at); err != nil {
			return process.Usage{}, err
		}
	}
	if c.first != nil {
		if _, err := process.Run(b.folder, append([]string{b.binary}, c.first...)...); err != nil {
			return process.Usage{}, err
		}
	}
	words := c.words
	if words == nil {
		words = []string{"run", "case.yaml", "--no-report"}
	}
	return process.Run(b.folder, append([]string{b.binary}, words...)...)
}
