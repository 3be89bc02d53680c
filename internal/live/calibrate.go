package live

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/stat"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/live/paced"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/units"
)

// Trial says how to calibrate.
type Trial struct {
	ValueSize   units.Bytes
	Step        time.Duration // how long each measurement takes
	Connections int           // the most to open to the database
}

// Check refuses a trial that cannot be run.
func (t Trial) Check() error {
	switch {
	case t.ValueSize < 1 || t.ValueSize > largestValue/2:
		return fmt.Errorf("--value-size must be from 1B to %v", units.Bytes(largestValue/2))
	case t.Step <= 0 || t.Step > 10*time.Minute:
		return errors.New("--step must be above 0s, and at most 10m")
	case t.Connections < 1:
		return errors.New("--connections must be at least 1")
	}
	return nil
}

const (
	trialRows  = 2000
	trialBytes = 32 << 20 // at most, in each store
	// pause keeps a server as idle between samples as it is between the requests of a light load.
	pause = time.Millisecond
)

// Calibrate measures the servers that were given, or else the embedded stores, and returns blocks for a scenario.
func (s Stores) Calibrate(ctx context.Context, trial Trial) (string, error) {
	c := calibration{Trial: trial, rows: min(trialRows, trialBytes/int(trial.ValueSize)), value: rows.Value{}.WithSize(int64(trial.ValueSize))}
	cacheName, dbName := s.Names()
	err := s.with(ctx, func(run *session) (err error) {
		c.session = run
		// Both are reached before either is measured.
		if s.redis != nil || s.Embedded() {
			err = run.openCache(1.3*float64(c.rows)*float64(trial.ValueSize+300) + 1<<20)
		}
		if err == nil && (s.db != nil || s.Embedded()) {
			err = run.openTable()
		}
		if err == nil && run.cache != nil {
			c.print("cache: # %s, with values of %v", cacheName, trial.ValueSize)
			err = run.cache.wrapError(c.measureCache())
		}
		if err == nil && run.table != nil {
			c.print("db: # %s", dbName)
			err = run.table.wrapError(c.measureDB())
		}
		return err
	})
	return c.text.String(), err
}

type calibration struct {
	Trial
	*session
	rows  int
	value rows.Value
	text  strings.Builder
}

func (c *calibration) print(format string, args ...any) { fmt.Fprintf(&c.text, format+"\n", args...) }

func (c *calibration) anyKey() rows.Key { return rows.Key(rand.IntN(c.rows)) }

func (c *calibration) measureCache() error {
	perEntry, err := c.fillCache()
	if err != nil {
		return err
	}
	opTime, err := c.opTime()
	if err != nil {
		return err
	}
	trips, err := c.sample(func() { c.Command(0, calls.Command{Verb: calls.Get, Key: c.anyKey()}, nil) })
	if err != nil {
		return err
	}
	for i := range trips {
		trips[i] = max(0, trips[i]-opTime) // the model adds it
	}
	c.print("  latency: %s", quantiles(trips))
	c.print("  op_time: %s", span(opTime))
	if c.embedded == nil {
		c.print("  overhead: %v # %.0f bytes an entry", units.Bytes(max(0, perEntry-float64(c.ValueSize))), perEntry)
	}
	return nil
}

// fillCache stores the trial's entries in parts, and returns the bytes for each in the median part,
// which other clients and growing buffers disturb least.
func (c *calibration) fillCache() (float64, error) {
	const parts = 5
	used := func() (float64, error) {
		if c.embedded != nil {
			return 0, nil
		}
		return c.total(c.ctx, "memory", "used_memory")
	}
	var each []float64
	for part := range parts {
		from, to := part*c.rows/parts, (part+1)*c.rows/parts
		before, err := used()
		for key := from; key < to && err == nil; key++ { // one by one, or the server's buffers would grow
			err = c.cache.load(slices.Values([]paced.Entry{{Key: rows.Key(key), Cell: calls.Cell{Value: c.value, Filled: true, Expires: time.Hour}}}))
		}
		if err != nil {
			return 0, err
		}
		after, err := used()
		if err != nil {
			return 0, err
		}
		each = append(each, (after-before)/float64(max(to-from, 1)))
	}
	slices.Sort(each)
	return each[parts/2], nil
}

// opTime returns the server's CPU time for a command that comes on its own, in seconds.
func (c *calibration) opTime() (float64, error) {
	counters := func() (cpu, commands float64, err error) {
		if cpu, err = c.total(c.ctx, "cpu", "used_cpu_sys", "used_cpu_user"); err == nil {
			commands, err = c.total(c.ctx, "stats", "total_commands_processed")
		}
		return cpu, commands, err
	}
	get := func() error { return c.client.Get(c.ctx, c.cache.name(0, c.anyKey())).Err() }
	if c.embedded != nil {
		rate, err := c.throughput(mostClients/2, get)
		return 1 / rate, err
	}
	cpuBefore, commandsBefore, err := counters()
	if err == nil {
		_, err = c.throughput(mostClients/2, get)
	}
	if err != nil {
		return 0, err
	}
	cpu, commands, err := counters()
	return (cpu - cpuBefore) / (commands - commandsBefore), err
}

// sample times one call after another, by the path that a run's calls take. It returns seconds, sorted.
// Only the instant of a completion matters, so its function is never run.
func (c *calibration) sample(call func()) (times []float64, err error) {
	const unsettled = 3 // the first calls open connections and prepare statements
	for end := c.Now() + c.Step; c.Now() < end || len(times) < 10*unsettled; {
		if _, err := c.Wait(c.Now() + pause); err != nil {
			return nil, err
		}
		sent := c.Now()
		call()
		completed, err := c.Wait(units.Never)
		if err != nil {
			return nil, err
		}
		times = append(times, (completed[0].At - sent).Seconds())
	}
	return slices.Sorted(slices.Values(times[unsettled:])), nil
}

// throughput returns the calls per second of clients that never pause.
func (c *calibration) throughput(clients int, call func() error) (float64, error) {
	var calls atomic.Int64
	var group errgroup.Group
	began := time.Now()
	for range clients {
		group.Go(func() (err error) {
			for more := true; more; more = err == nil && time.Since(began) < c.Step {
				err = call()
				calls.Add(1)
			}
			return err
		})
	}
	err := group.Wait()
	return float64(calls.Load()) / time.Since(began).Seconds(), err
}

func quantiles(sorted []float64) string {
	at := func(share float64) string { return span(stat.Quantile(share, stat.Empirical, sorted, nil)) }
	return fmt.Sprintf("{quantiles: {min: %s, p50: %s, p90: %s, p99: %s, max: %s}}", at(0), at(0.5), at(0.9), at(0.99), at(1))
}

// span writes seconds to three digits.
func span(seconds float64) string {
	nanoseconds := time.Duration(seconds * 1e9)
	return units.FormatDuration(nanoseconds.Round(time.Duration(math.Pow10(int(math.Log10(float64(max(nanoseconds, 100)))) - 2))))
}
