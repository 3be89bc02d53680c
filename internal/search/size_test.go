package search

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/study"
	"github.com/cachedrill/cachedrill/sim"
)

func TestTheGridSearchFindsWhatTryingEveryPointDoes(t *testing.T) {
	for seed := range uint64(60) {
		source := random.New(seed, "grid")
		lengths := make([]int, 1+source.Below(4))
		prices, gains := make([]float64, len(lengths)), make([]float64, len(lengths))
		for i := range lengths {
			lengths[i], prices[i], gains[i] = 2+int(source.Below(7)), source.Float(), source.Float()
		}
		// The first axis is like a pool: beyond some step, more of it does harm.
		needed, most := 1+8*source.Float(), int(source.Below(12))
		passes := func(steps []int) bool {
			product := 1.0
			for i, step := range steps {
				product *= 1 + gains[i]*float64(step)
			}
			return product > needed && steps[0] <= most
		}
		g := newGrid(lengths, func(steps []int) (cost float64) {
			for i, step := range steps {
				cost += prices[i] * float64(step)
			}
			return cost
		}, func(p *point) (bool, []int, error) {
			floor := make([]int, len(p.steps))
			if p.steps[0] > most {
				floor[0] = p.steps[0]
			}
			return passes(p.steps), floor, nil
		})
		if err := g.search(func() bool { return true }); err != nil {
			t.Fatal(err)
		}
		got, _ := g.best()
		if want := slices.IndexFunc(g.points, func(p *point) bool { return passes(p.steps) }); slices.Index(g.points, got) != want {
			t.Errorf("seed %d: got %+v, want point %d", seed, got, want)
		}
	}
}

// Keys are read evenly, so a cache of n entries leaves 1000 − n queries a second.
const sizeable = `
duration: 4s
data: {keys: 1000}
workload: {rate: 1k/s, popularity: uniform, mix: {read: 100%%}}
cache: {capacity: 500}
db: {read: 10ms}
strategies: [{pattern: cache-aside, ttl: never}]
slo: [%s]`

func sized(t *testing.T, slo string, prices ...string) results.System {
	t.Helper()
	sizes, err := NewSizes(sourceOf(fmt.Sprintf(sizeable, slo)), []string{"cache.capacity=100..800", "db.connections=1..30"}, prices)
	if err != nil {
		t.Fatal(err)
	}
	found, err := Size(t.Context(), sizes, Budget{Runs: 60}, sim.Run, study.Options{})
	if err != nil || !slices.Equal(found.SLO, []string{slo}) {
		t.Fatal(err, found)
	}
	return found.Sizing.Systems[0]
}

func TestSizingFollowsThePrices(t *testing.T) {
	// 900 queries of 10 ms keep 9 connections busy, which is under 47% of 20. 200 keep 2 busy, which is under 47% of 5.
	cheapPool, cheapCache := sized(t, "db_utilization < 47%", "cache.capacity=1/1", "db.connections=1"), sized(t, "db_utilization < 47%", "cache.capacity=1/1k", "db.connections=1")
	if s := cheapPool.Sizes; !cheapPool.Found || s[0].Value != "100" || s[1].Value != "20" || cheapPool.Cost != 120 || len(s[1].Missed) != 1 {
		t.Errorf("where the cache is dear: %+v", s)
	}
	if s := cheapCache.Sizes; !cheapCache.Found || s[0].Value != "800" || s[1].Value != "5" {
		t.Errorf("where the pool is dear: %+v", s)
	}
	if none := sized(t, "hit_ratio > 90%"); none.Found || none.Sizes[0].Value != "800" || len(none.Unmet()) != 1 {
		t.Errorf("no cache within the range hits 90%%: %+v", none.Sizes)
	}
}

func TestReplicasCostWhatTheirPrimaryDoes(t *testing.T) {
	sizes, err := NewSizes(sourceOf(fmt.Sprintf(sizeable, "reads > 0")),
		[]string{"cache.capacity=1GiB..1.5GiB", "cache.replicas=0..1", "db.capacity=1k/s..4k/s", "db.replicas=0..2"}, []string{"cache.capacity=$10/GiB", "db.capacity=50/1k/s", "db.replicas=7"})
	if err != nil {
		t.Fatal(err)
	}
	var top []int
	for _, a := range sizes.axes {
		top = append(top, len(a.values)-1)
	}
	if cost, _ := sizes.cost(top, sizes.Scenario.System); fmt.Sprintf("%.2f %s", cost, sizes.axes[0].text(1)) != "644.00 1.1GiB" { // 2 × 15 + 3 × 200 + 2 × 7
		t.Errorf("it costs %v, and the second size is %s", cost, sizes.axes[0].text(1))
	}
}

func TestBadSizesAndPricesAreRefused(t *testing.T) {
	for flags, says := range map[string]string{
		"load=1..2": "takes one of", "db.connections=9..1": "LOW..HIGH", "db.connections=1..9 db.connections=2..3": "twice", "db.connections=0..9": "at least",
		"db.connections=1..9;db.capacity=5/1k/s": "no --size", "db.connections=1..9;db.connections=-1": "above 0", "db.connections=1..9;db.connections=1,5": "above 0",
		"cache.capacity=1GiB..2GiB;cache.capacity=12": "12/GiB", "cache.capacity=1k..2k;cache.capacity=12/GiB": "12/GiB",
	} {
		ranges, prices, _ := strings.Cut(flags, ";")
		if _, err := NewSizes(sourceOf(fmt.Sprintf(sizeable, "reads > 0")), strings.Fields(ranges), strings.Fields(prices)); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%s: got %v, want %q", flags, err, says)
		}
	}
}
