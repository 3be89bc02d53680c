package main

// This file fits each recording, and sets the scenario's figures beside the real servers'.

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"

	"github.com/cachedrill/cachedrill/internal/results"
)

var inputs = []struct {
	name   string
	files  []string // none for the one that record has fitted
	ranged bool     // it is judged by its range, and not by its scenario
}{
	{"capture and two `INFO`", []string{"monitor.txt", "before.txt", "after.txt"}, false},
	{"capture alone", []string{"monitor.txt"}, false},
	{"sampled", nil, false},
	{"two `INFO`", []string{"before.txt", "after.txt"}, true},
	{"one `INFO`", []string{"after.txt"}, true},
}

func printTables(ctx context.Context, folders []string) error {
	fmt.Printf("| service | `fit` saw | %s | %s | %s |\n|---|---|---|---|---|\n", conditions[0], conditions[1], conditions[2])
	for _, folder := range folders {
		var real [3]outcome
		if err := readJSON(filepath.Join(folder, "real.json"), &real); err != nil {
			return err
		}
		fmt.Printf("| **%s** | the real servers |", filepath.Base(folder))
		for _, o := range real {
			fmt.Printf(" %.1f%%, %.0f/s |", 100*o.HitRatio, o.Misses)
		}
		fmt.Println()
		for i, input := range inputs {
			out := filepath.Join(folder, input.name)
			var fit results.Fit
			err := readJSON(filepath.Join(out, results.FileName), &fit)
			if input.files != nil {
				out = filepath.Join(folder, "fit"+strconv.Itoa(i))
				args := []string{"fit", "--out", out}
				for _, file := range input.files {
					args = append(args, filepath.Join(folder, file))
				}
				err = cachedrill(ctx, &fit, args...)
			}
			if err == nil {
				err = printRow(ctx, input.name, input.ranged, &fit, filepath.Join(out, "scenario.yaml"), real)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func readJSON(path string, into any) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}

var capacityLine = regexp.MustCompile(`\n  capacity: ([\d.]+)MiB`)

func printRow(ctx context.Context, name string, ranged bool, fit *results.Fit, scenario string, real [3]outcome) error {
	if !fit.Close {
		name += " (no ✓)"
	}
	fmt.Printf("| | %s |", name)
	defer fmt.Println()
	if ranged {
		for i, a := range fit.Service.Answers[:len(real)] {
			fmt.Printf(" %.0f to %.0f/s%s |", a.Fewest, a.Most, crossIf(real[i].Misses < a.Fewest || real[i].Misses > a.Most))
		}
		return nil
	}
	var memory float64 // in MiB
	for i, o := range real {
		set := []string{"load=1", "load=3", fmt.Sprintf("cache.capacity=%.2fMiB", memory/2)}[i]
		var run results.Results
		if err := cachedrill(ctx, &run, "run", scenario, "--no-report", "--set", "runs=1", "--set", set); err != nil {
			return err
		}
		metrics := run.Strategies[0].Metrics
		if i == 0 {
			memory = float64(metrics.Get("cache_bytes_peak").Mean) / (1 << 20)
			if limit := capacityLine.FindStringSubmatch(fit.Scenario); limit != nil {
				memory, _ = strconv.ParseFloat(limit[1], 64) // it is a number
			}
		}
		points, share := 100*(float64(metrics.Get("hit_ratio").Mean)-o.HitRatio), 100*(float64(metrics.Get("db_reads").Mean)/run.Duration/o.Misses-1)
		far := max(points, -points) > []float64{2, 3, 3}[i] || max(share, -share) > 10
		fmt.Printf(" %+.1f, %+.0f%%%s |", points, share, crossIf(far))
	}
	return nil
}

// crossIf returns the mark for a figure that is too far from the real servers'.
func crossIf(far bool) string {
	if far {
		return " ✗"
	}
	return ""
}
