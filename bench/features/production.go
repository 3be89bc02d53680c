package main

// This file times runs of production size, each with its report and on one core.

import (
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/cachedrill/cachedrill/bench/internal/process"
)

//go:embed production/*.yaml
var productionFiles embed.FS

// timeProduction times each scenario through the command line and the Go API, in turns with another build if one is given.
func (b bench) timeProduction() error {
	files, err := productionFiles.ReadDir("production")
	if err != nil {
		return err
	}
	fmt.Printf("\n%-28s %12s %10s %14s %16s %8s\n", "production", "CPU s", "MiB", "Go API, CPU s", "other build, s", "ratio")
	var ratios []float64
	for _, file := range files {
		if err := b.writeProduction(file.Name()); err != nil {
			return err
		}
		var own, other []float64
		var last process.Usage
		for range *turns {
			if last, err = b.runCase(b.binary); err != nil {
				return err
			}
			if own = append(own, last.CPU.Seconds()); *beside != "" {
				usage, err := b.runCase(*beside)
				if err != nil {
					return err
				}
				other = append(other, usage.CPU.Seconds())
			}
		}
		api, err := process.Run(b.folder, os.Args[0], "-api", "case.yaml")
		if err != nil {
			return err
		}
		fmt.Printf("%-28s %12.1f %10d %14.1f", strings.TrimSuffix(file.Name(), ".yaml"), median(own), last.PeakKiB/1024, api.CPU.Seconds())
		if other != nil {
			ratios = append(ratios, median(own)/median(other))
			fmt.Printf(" %16.1f %8.2f", median(other), ratios[len(ratios)-1])
		}
		fmt.Println()
	}
	if ratios != nil {
		fmt.Printf("%-84s %8.2f\n", "geometric mean", stat.GeometricMean(ratios, nil))
	}
	return nil
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func (b bench) writeProduction(name string) error {
	source, err := productionFiles.ReadFile("production/" + name)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(b.folder, "case.yaml"), source, 0o666)
}

func (b bench) runCase(binary string, words ...string) (process.Usage, error) {
	out := filepath.Join(b.folder, "out")
	defer os.RemoveAll(out)
	return process.Run(b.folder, append([]string{binary, "run", "case.yaml", "--jobs", "1", "--out", out}, words...)...)
}

// settings each change the plain production scenario in one way. The first changes nothing.
var settings = []string{
	"runs=2",
	"cache.eviction=allkeys-lru", "cache.eviction=allkeys-lfu", "cache.eviction=volatile-lru", "cache.eviction=allkeys-random", "cache.eviction=volatile-ttl",
	"cache.replicas=1", "cache.sharding=ring", "cache.when_down=rehash", "cache.pool=20", "cache.expiry=lazy", "cache.server=memcached",
	"db.replicas=2", "app.instances=500", "app.workers=200", "app.retries=2",
	"strategies=[{pattern: lease, ttl: 1h}]", "strategies=[{pattern: write-through, ttl: 1h}]", "strategies=[{pattern: cdc-invalidate, ttl: 1h}]",
	"strategies.0.jitter=true", "strategies.0.mutex=true", "strategies.0.single_flight=true", "strategies.0.bloom=true", "strategies.0.id_set=true",
	"strategies.0.local={invalidation: broadcast}", "strategies.0.stale_while_revalidate=true", "strategies.0.early_refresh=true", "strategies.0.compress=true",
	"faults=[{kind: lost-op, ops: [delete], chance: 2%}]", "faults=[{kind: cache-crash, nodes: [0], at: 5s, for: 5s}]",
	"faults=[{kind: app-restart, at: 2s, for: 10s}]", "faults=[{kind: cache-flush, at: 5s}]",
}

// timeSettings looks for cliffs: single settings that make the plain scenario many times slower.
func (b bench) timeSettings() error {
	if err := b.writeProduction("plain.yaml"); err != nil {
		return err
	}
	fmt.Printf("\n%-60s %8s %8s %12s\n", "settings", "CPU s", "MiB", "times plain")
	var plain float64
	for i, setting := range settings {
		usage, err := b.runCase(b.binary, "--set", setting)
		if err != nil {
			return err
		}
		if i == 0 {
			plain = usage.CPU.Seconds()
		}
		fmt.Printf("%-60s %8.1f %8d %12.1f\n", setting, usage.CPU.Seconds(), usage.PeakKiB/1024, usage.CPU.Seconds()/plain)
	}
	return nil
}
