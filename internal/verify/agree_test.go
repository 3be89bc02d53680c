package verify_test

import (
	"context"
	"flag"
	"math/rand/v2"
	"testing"

	"github.com/cachedrill/cachedrill/faults"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/internal/simtest"
	"github.com/cachedrill/cachedrill/internal/verify"
)

var more = flag.Int("more", 1, "multiplies the number of random scenarios")

// harms has a bit for each property.
type harms = uint8

func bit(set bool) uint8 {
	if set {
		return 1
	}
	return 0
}

func TestEveryKindOfFaultIsCovered(t *testing.T) {
	for _, kind := range faults.Kinds() {
		if _, known := verify.For(kind.Name); !known {
			t.Errorf("no fault of a search covers %s", kind.Name)
		}
	}
}

// harmsOf simulates a scenario, and returns the properties that the run broke.
func harmsOf(t *testing.T, source string) (broke harms) {
	for _, run := range simtest.Run(t, source) {
		for harm, metric := range []string{"stale_copies_at_end", "stale_reads", "lost_writes"} {
			if run.Get(metric) > 0 {
				broke |= 1 << harm
			}
		}
	}
	return broke
}

// searchFor returns which of some harms a search finds, and which it says cannot happen.
func searchFor(t *testing.T, s *scenario.Scenario, fault verify.Fault, wanted harms) (found, ruledOut harms) {
	system := s.Strategies[0].System
	options := verify.Options{Readers: 2, Writers: 2, Instances: system.App.Instances, CancelWrites: system.App.CancelWrites, Fault: fault, Budget: 40_000}
	copy(options.Regions[:], s.RegionNames())
	v, err := verify.Check(context.Background(), s.Strategies[0].Specs[0], options.Wanting(wanted))
	if err != nil {
		t.Fatal(err)
	}
	for harm, finding := range v.Properties.All() {
		found |= bit(finding.Verdict == results.Broken) << harm
		ruledOut |= bit(finding.Verdict == results.Holds) << harm
	}
	return found & wanted, ruledOut & wanted
}

// Every run has ttls and timeouts, and some have ones so short that they are a fault of their own.
func TestWhatARunBreaksNeverHolds(t *testing.T) {
	d := simtest.Drawer{Rand: rand.New(rand.NewPCG(6, 6))}
	kinds := map[string]bool{}
	var broke, confirmed, byTheFault int
	for range 200 * *more {
		s, source, fault := d.Scenario()
		for _, f := range s.Faults {
			kinds[f.Kind] = true
		}
		seen := harmsOf(t, source)
		if seen == 0 {
			continue
		}
		broke++
		// What is broken without a fault is broken with any, and that search is the shortest.
		found, ruledOut := searchFor(t, s, verify.None, seen)
		if found != seen && fault != verify.None {
			var rest harms
			rest, ruledOut = searchFor(t, s, fault, seen&^found)
			byTheFault += int(bit(rest != 0))
			found |= rest
		}
		if ruledOut != 0 {
			t.Errorf("under %s the properties %03b hold (durable, fresh_reads, converges), and this run breaks them:\n%s", fault, ruledOut, source)
		}
		confirmed += int(bit(found == seen))
	}
	t.Logf("%d runs broke a property; the search found all that they broke in %d, and needed the fault for it in %d", broke, confirmed, byTheFault)
	if byTheFault < 10 || confirmed < broke*9/10 || len(kinds) < len(faults.Kinds()) {
		t.Errorf("too easy, with the faults %v", kinds)
	}
}

func TestRunsThatOnceBrokeWhatHeld(t *testing.T) {
	const crowded = "runs: 1\ndata: {keys: 1000}\nworkload: {rate: 1k/s, popularity: {zipf: 0.5}, mix: {read: 80%, update: 20%}}\n"
	for fault, source := range map[verify.Fault]string{
		verify.Eviction: "duration: 20s\ndb: {read: {median: 10ms, p99: 200ms}}\ncache: {capacity: 20}\nstrategies: [{pattern: locked, ttl: 10s}]",
		verify.LostOp: "duration: 12s\nfaults: [{kind: lost-op, at: 2s, for: 2s, chance: 100%, ops: [delete]}]\n" +
			"strategies: [{pattern: lease, retry_invalidation: {queue: false}}]",
	} {
		seen := harmsOf(t, crowded+source)
		if found, _ := searchFor(t, simtest.Parse(t, crowded+source), fault, seen); seen == 0 || found != seen {
			t.Errorf("%s: the run broke %03b, and the search %03b", fault, seen, found)
		}
	}
}
