package fit

// This file turns the files into what a model of the service must explain.

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/cachedrill/cachedrill/internal/production"
	"github.com/cachedrill/cachedrill/sim/cache/evict"
)

// evidence is what is known of the service. Each field named …From says where a setting came from, for its comment in the scenario.
type evidence struct {
	known  service // with guesses where it is to be solved for
	server *production.Snapshot
	flows  flows

	reads, misses float64 // per second; misses is negative if nothing shows them
	fromCapture   bool    // each prefix's misses are known
	discount      float64 // the share of the misses that one model attributes to filling the cache
	evicting      bool
	policy        string
	latency       float64 // of the cache, or 0 for the default
	read, write   production.Timing
	sampled       int // keys in the sample

	traceFrom, serverFrom, rateFrom, missesFrom, timesFrom string
	notes                                                  []string
}

// flows is a server's counters over a span, per second.
type flows struct {
	reads, misses, evicted, expired float64
	writes                          float64 // negative if they are not counted
	updates                         bool
	// filling is the share of the misses that may have gone into filling the cache, and so say nothing of today.
	filling float64
}

func (e *evidence) note(format string, args ...any) {
	e.notes = append(e.notes, fmt.Sprintf(format, args...))
}

// from names files in a comment, which must stay on one line.
func from(names ...string) string {
	for i, name := range names {
		names[i] = strings.Map(func(c rune) rune {
			if !unicode.IsPrint(c) {
				return '?'
			}
			return c
		}, strings.ToValidUTF8(filepath.Base(name), "?"))
	}
	return "from " + strings.Join(slices.Compact(names), " and ")
}

func (e *evidence) takeSnapshots(all []production.Snapshot) error {
	now, before := all[len(all)-1], production.Snapshot{File: all[0].File}
	seconds := max(now.Uptime, 1)
	if len(all) == 2 {
		before, seconds = all[0], now.Clock-all[0].Clock
	}
	e.server, e.serverFrom = &now, from(before.File, now.File)
	misses := now.Misses - before.Misses
	f := flows{
		reads: (now.Hits - before.Hits + misses) / seconds, misses: misses / seconds, writes: -1,
		evicted: (now.Evicted - before.Evicted) / seconds, expired: (now.Expired - before.Expired) / seconds,
	}
	if f.reads == 0 || now.Entries == 0 {
		return fmt.Errorf("%s: the server has had no reads or holds no keys, so there is nothing to fit; take it while the service is busy", now.File)
	}
	if now.CountsWrites && (len(all) == 1 || before.CountsWrites) && now.Stores >= before.Stores && now.Deletes >= before.Deletes {
		deletes, stores := (now.Deletes-before.Deletes)/seconds, max(0, (now.Stores-before.Stores)/seconds-f.misses)
		f.writes, f.updates = max(deletes, stores), stores > deletes+f.misses/50
		if !f.updates {
			f.writes = deletes
		}
	}
	f.filling = min(max(0, now.Entries-before.Entries)/max(misses, 1), 0.9)
	switch {
	case len(all) == 1:
		e.oneSnapshot(&f, now)
	case now.Entries > 1.1*before.Entries || now.Entries < 0.9*before.Entries:
		e.note("The cache went from %.0f to %.0f entries between the snapshots, so it is not in a steady state. The scenario assumes a steady state.", before.Entries, now.Entries)
	}
	e.flows, e.reads, e.misses, e.rateFrom, e.missesFrom = f, f.reads, f.misses, e.serverFrom, e.serverFrom
	e.takePolicy(now)
	return nil
}

// oneSnapshot takes today's rate from the last seconds, if that is far from the mean since the start.
func (e *evidence) oneSnapshot(f *flows, now production.Snapshot) {
	e.note("The counters of one snapshot cover the %s since the server started. Two snapshots, a minute apart in a busy hour, would show the current traffic.", duration(now.Uptime))
	if pace := now.CommandRate * max(now.Uptime, 1) / max(now.Commands, 1); now.CommandRate >= 10 && (pace > 1.25 || pace < 0.8) {
		f.reads, f.misses, f.evicted, f.expired, f.writes = pace*f.reads, pace*f.misses, pace*f.evicted, pace*f.expired, pace*f.writes
		e.note("The server was doing %.2g times its mean rate at that moment, so its rates were multiplied by that.", pace)
	}
}

const defaultPolicy = "allkeys-lru"

func (e *evidence) takePolicy(now production.Snapshot) {
	full := now.Limit > 0 && now.Memory > 0.9*now.Limit
	// A Memcached evicts in one slab class while others have room. A server that hides its maxmemory is full if it evicts.
	e.evicting = e.flows.evicted > e.flows.misses/1000 && (full || now.Limit == 0 || now.Memcached && now.Memory > now.Limit/3) || full && now.Policy == "noeviction"
	switch _, simulated := evict.Lookup(now.Policy); {
	case now.Memcached, now.Limit == 0 && !e.evicting: // without a limit the policy is not in use, and is usually the default, noeviction
		e.policy = defaultPolicy
	case simulated:
		e.policy = now.Policy
	default:
		e.policy = defaultPolicy
		e.note("The server's eviction policy is not given or not simulated, so the scenario has %s.", defaultPolicy)
	}
	e.known.eviction.Random = strings.HasSuffix(e.policy, "random") || e.policy == "noeviction"
	switch {
	case now.Limit > 0:
		e.known.capacity = now.Limit
	case e.evicting:
		e.known.capacity = now.Memory
	}
	if now.InCluster {
		e.note("The snapshot is of one node of a cluster, and so is the scenario. --redis URL takes in all nodes.")
	}
}

// takeTrace makes a kind of data of each main prefix. The total rate and misses are the trace's too, unless the server knows better.
func (e *evidence) takeTrace(j *job, serverKnowsBetter bool) []*prefix {
	e.traceFrom = from(j.Trace.Name)
	prefixes, keys, unread := j.byPrefix(true)
	reads, seconds := float64(j.all.reads), float64(j.Duration)
	switch {
	case e.server != nil && (serverKnowsBetter || j.Duration.IsNull()):
		if own := reads / seconds; own > 1.25*e.reads || own < 0.8*e.reads {
			e.note("The trace has %s of reads, and the server counted %s. The scenario has the server's rate, with the trace's keys.", rate(own), rate(e.reads))
		}
		seconds = reads / e.reads
	case j.Duration.IsNull():
		seconds, e.rateFrom = reads/assumedRate, "a guess: the trace has no usable times"
	default:
		e.rateFrom = e.traceFrom
	}
	e.misses, e.reads = e.misses*reads/seconds/cmp.Or(e.reads, 1), reads/seconds
	e.fromCapture = j.all.misses() > 0 && !j.startsEmpty()
	if own := float64(j.all.misses()) / seconds; e.fromCapture {
		if e.server != nil && math.Abs(own-e.misses) > 0.02*e.reads {
			e.note("The trace shows %.1f%% hits, and the server counted %.1f%%.", 100-100*own/e.reads, 100-100*e.misses/e.reads)
		}
		if !serverKnowsBetter {
			e.misses, e.missesFrom = own, e.traceFrom
		}
	}
	for _, p := range prefixes {
		p.captured = newCapture(keys[p.text], seconds)
	}
	if unread > 0 {
		e.note("Left out: %d writes to prefixes that the trace never reads, such as locks or counters.", unread)
	}
	return prefixes
}

// Without other evidence a scenario has these means, in seconds.
const usualLatency, usualRead = 0.0006, 0.0042

// takeTimes prefers the database's own times. A trace shows the time from a miss to its fill, which is a query and a round trip.
func (e *evidence) takeTimes(statements *production.Statements, fills []float64, prefixes []*prefix) {
	gap := timingOf(fills)
	if gap.Calls > 0 {
		e.latency = min(usualLatency, gap.Mean/4)
		share := 1 - e.latency/gap.Mean
		e.read = production.Timing{Calls: gap.Calls, Median: share * gap.Median, P99: share * gap.P99, Mean: share * gap.Mean}
		e.timesFrom = e.traceFrom + ": the time from a miss to its fill, less a round trip"
	}
	if statements == nil {
		return
	}
	every := func(string) bool { return true }
	e.read, e.write, e.timesFrom = statements.Timing(false, every), statements.Timing(true, every), from(statements.File)+", which leaves out the network"
	for _, p := range prefixes {
		if p.read, p.write = statements.Timing(false, p.names), statements.Timing(true, p.names); p.read.Calls+p.write.Calls > 0 {
			p.table = statements.All[slices.IndexFunc(statements.All, func(s production.Statement) bool { return p.names(s.Table) })].Table
		}
	}
	if gap.Mean > 2*e.read.Mean+0.001 {
		e.note("In the trace a fill comes %s after its miss, but a query takes the database %s. The rest is the network and the service's own work, which db.read should include.",
			latency(gap.Mean), latency(e.read.Mean))
	}
}

// timingOf describes times by a log-normal distribution with their median and, but for the slowest hundredth, their mean.
func timingOf(times []float64) production.Timing {
	const enough = 30
	if slices.Sort(times); len(times) < enough || times[len(times)/2] <= 0 {
		return production.Timing{}
	}
	t := production.Timing{Calls: float64(len(times)), Median: times[len(times)/2]}
	usual := times[:len(times)*99/100]
	for _, time := range usual {
		t.Mean += time / float64(len(usual))
	}
	t.Mean = min(max(t.Mean, t.Median), 2*t.Median)
	t.P99 = t.Median * math.Exp(2.326*math.Sqrt(2*math.Log(t.Mean/t.Median)))
	return t
}
