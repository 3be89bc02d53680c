package study

import (
	"context"
	"flag"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/sim"
)

var pool = flag.Int("pool", 0, "measure the coverage of intervals on every rare race, from so many seeds of each")

const smallShop = "data: {keys: 5k}\nworkload: {rate: 200/s, mix: {read: 98%, update: 2%}}\n"

// rareRaces each have a figure that most seeds put far from its mean. The first few are cheap enough to try always.
var rareRaces = []struct{ name, metric, text string }{
	{"late fill, short", "stale_ratio", "duration: 10s\ndata: {keys: 200}\nworkload: {rate: 200/s, mix: {read: 97%, update: 3%}}\nstrategies: [{pattern: cache-aside, ttl: 5s}]"},
	{"lost deletes of hot rows, short", "stale_ratio", `
duration: 10s
data: {keys: 300}
workload: {rate: 200/s, write_popularity: uniform}
faults: [{kind: lost-op, ops: [delete], chance: 2%}]
strategies: [{pattern: lease, ttl: 5s}]`},
	{"late fill", "stale_ratio", smallShop + "strategies: [cache-aside]"},
	{"late fill, in a span", "stale_ratio", smallShop + "strategies: [cache-aside]\nslo: [{that: stale_ratio < 0.03%, during: [30s, 60s]}]"},
	{"writes out of order", "stale_ratio", smallShop + "strategies: [update-after]"},
	{"fill before the commit", "stale_ratio", "data: {keys: 5k}\nworkload: {rate: 200/s, mix: {read: 98%, update: 2%}, write_popularity: uniform}\nstrategies: [delete-first]"},
	{"lost deletes", "stale_ratio", smallShop + "faults: [{kind: lost-op, ops: [delete], chance: 0.1%}]\nstrategies: [lease]"},
	{"lost deletes of hot rows", "stale_ratio", `
data: {keys: 5k}
workload: {rate: 200/s, write_popularity: uniform}
faults: [{kind: lost-op, ops: [delete], chance: 2%}]
strategies: [{pattern: lease, ttl: 1m}]`},
	{"replica lag", "stale_ratio", "data: {keys: 5k}\nworkload: {rate: 200/s, mix: {read: 99.8%, update: 0.2%}}\ndb: {replicas: 1, replica_lag: 10ms}\nstrategies: [cache-aside]"},
	{"lost broadcasts", "stale_ratio", smallShop + "faults: [{kind: broadcast-loss, chance: 0.2%}]\nstrategies: [{pattern: lease, local: {ttl: 30s, invalidation: broadcast}}]"},
	{"dirty reads", "dirty_reads", smallShop + "faults: [{kind: db-errors, chance: 0.1%}]\nstrategies: [update-first]"},
	{"timeouts", "error_ratio", smallShop + "app: {timeout: 70ms}\nstrategies: [{pattern: cache-aside, single_flight: true}]"},
}

// exactWidth returns the width of Garwood's interval for a Poisson count. No interval that keeps its
// promise can be much narrower, even if it is told how large an incident is.
func exactWidth(count float64) float64 {
	return distuv.Gamma{Alpha: count + 1, Beta: 1}.Quantile(0.975) - distuv.Gamma{Alpha: count, Beta: 1}.Quantile(0.025)
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// The truth is the mean of a pool of seeds, and each study draws its own seeds from that pool.
func TestIntervalsHoldTheMeanOfManySeeds(t *testing.T) {
	races, seeds, studies := rareRaces[:2], 500, 100
	if *pool > 0 {
		races, seeds, studies = rareRaces, *pool, 400
	}
	for _, race := range races {
		t.Run(race.name, func(t *testing.T) {
			s := parse(t, race.text)
			all, err := Perform(t.Context(), Tasks(withSeeds(s, seeds)), withoutDetail(sim.Run), Options{})
			if err != nil {
				t.Fatal(err)
			}
			scope := append(layOut(s, 0).slo, 0)[0]
			whole := samplesOf(withSeeds(s, seeds), all)[0].estimate(scope, race.metric)
			truth, incident := whole.Mean, stat.Variance(results.WithData(whole.Runs), nil)/float64(whole.Mean)
			if truth == 0 {
				t.Fatal("the race never happened")
			}
			source := random.New(1, "studies")
			draw := func(context.Context, sim.Config) (*measure.Result, error) {
				return all[source.Below(uint64(seeds))], nil
			}
			for _, adds := range []bool{false, true} {
				var held, tooLow, studentHeld int
				var widths, excesses, counts []float64
				for range studies {
					s.AddsSeeds = adds
					sampled, runs, err := Sample(t.Context(), s, draw, Options{Jobs: 1})
					if err != nil {
						t.Fatal(err)
					}
					e := samplesOf(sampled, runs)[0].estimate(scope, race.metric)
					if e.Low <= truth && truth <= e.High {
						held++
					} else if e.High < truth {
						tooLow++
					}
					if mean, margin := results.Difference(e.Runs, make([]results.Number, len(e.Runs))); mean-margin <= truth && truth <= mean+margin {
						studentHeld++
					}
					n := float64(sampled.Runs)
					widths, counts = append(widths, float64((e.High-e.Low)/truth)), append(counts, n)
					excesses = append(excesses, float64(e.High-e.Low)/(exactWidth(n*float64(truth)/incident)*incident/n))
				}
				t.Logf("truth %.3g, %v seeds: %d of %d held it (Student's: %d) and %d were too low; the median width is %.2g times the truth and %.2g times an exact interval's",
					truth, median(counts), held, studies, studentHeld, tooLow, median(widths), median(excesses))
				// The pool must have some incidents to tell how large they are. And those of a local tier are smaller
				// than the one in the shared cache that an interval has to allow for.
				alike := float64(seeds)*float64(truth)/incident > 10 && !strings.Contains(race.text, "local:")
				if 10*held < 9*studies || alike && median(excesses) > 2 {
					t.Error("too few held it, or they are too wide")
				}
			}
		})
	}
}
