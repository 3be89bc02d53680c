package fit

// This file describes each kind of data as far as the files do.

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/cachedrill/cachedrill/internal/fit/theory"
	"github.com/cachedrill/cachedrill/internal/production"
	"github.com/cachedrill/cachedrill/internal/spell"
	"github.com/cachedrill/cachedrill/sim/cache/evict"
)

const (
	usualSize     = 1024
	usualTTL      = 300
	usualExponent = 0.9
	usualWrites   = 0.03 // for each read
	// usualOverhead is what Redis keeps beside a value, and memcachedOverhead what Memcached does.
	usualOverhead, memcachedOverhead = 100, 75
	guess                            = "a guess"
)

// gather reads all that is known. The job is nil without a trace.
func gather(j *job, files production.Files, given Given) (*evidence, error) {
	e := &evidence{reads: assumedRate, misses: -1, rateFrom: guess, sampled: len(files.Sample), flows: flows{writes: -1}}
	e.known = service{capacity: math.Inf(1), eviction: theory.Eviction{Age: math.Inf(1)}}
	if files.Snapshots != nil {
		if err := e.takeSnapshots(files.Snapshots); err != nil {
			return nil, err
		}
	}
	var prefixes []*prefix
	var fills []float64
	if j != nil {
		serverKnowsBetter := len(files.Snapshots) == 2 || len(files.Snapshots) == 1 && j.all.reads < fewReads
		prefixes, fills = e.takeTrace(j, serverKnowsBetter), j.fillTimes
	}
	if files.Sample != nil {
		prefixes = sampledPrefixes(files.Sample, prefixes)
	}
	if prefixes == nil {
		prefixes = e.unseenPrefixes()
	}
	e.takeTimes(files.Statements, fills, prefixes)
	for _, p := range prefixes {
		e.known.kinds = append(e.known.kinds, e.describe(p, len(prefixes)))
	}
	e.known.overhead = e.usualOverhead()
	return e, e.take(given)
}

// unseenPrefixes returns one kind of data, or two if only some keys have a TTL.
func (e *evidence) unseenPrefixes() []*prefix {
	s, none := e.server, e.serverFrom+": these keys have none"
	switch {
	case s == nil || s.Memcached || s.Expiring > 0.95*s.Entries:
		return []*prefix{{name: "rows"}}
	case s.Expiring < 0.05*s.Entries:
		return []*prefix{{name: "rows", ttlFrom: none}}
	}
	return []*prefix{{name: "expiring"}, {name: "lasting", ttlFrom: none}}
}

func (e *evidence) describe(p *prefix, of int) kind {
	k := kind{prefix: p, Rules: theory.Rules{TTL: usualTTL, Idle: math.Inf(1), Updates: e.flows.updates}}
	k.traffic = traffic{keys: 100_000, exponents: [mostPieces]float64{usualExponent}, pieces: 1, reads: e.reads / float64(of), writeSkew: 1, size: usualSize}
	k.writes, k.Fill = usualWrites*k.reads, cmp.Or(e.latency, usualLatency)+cmp.Or(p.read.Mean, e.read.Mean, usualRead)
	if e.flows.writes >= 0 {
		k.writes, p.patternFrom = e.flows.writes/float64(of), e.serverFrom
	}
	if s := e.server; s != nil {
		k.keys, k.size = 3*s.Entries/float64(of), max(1, s.Memory/s.Entries-usualOverhead)
		if k.TTL = max(1, cmp.Or(1.7*s.MeanLeft, usualTTL)); p.ttlFrom != "" {
			k.TTL = math.Inf(1)
		}
	}
	if p.sampled != nil {
		e.describeSampled(&k)
	}
	if p.captured != nil {
		e.describeCaptured(&k)
	}
	if p.sizes != nil {
		k.size = p.sizes.Mean
	}
	return k
}

func (e *evidence) describeSampled(k *kind) {
	const besideValue = 70 // of what MEMORY USAGE counts
	var keys []key
	var longest, expiring float64
	for _, s := range k.sampled {
		if keys = append(keys, key{size: uint32(min(max(1, s.Bytes-besideValue), largestValue))}); s.Left >= 0 {
			longest, expiring = max(longest, s.Left), expiring+1
		}
	}
	k.sizes, k.sizeFrom = sizesOf(keys, (*key).statedSize), e.serverFrom
	if k.TTL, k.ttlFrom = math.Inf(1), e.serverFrom+": most keys have none"; 2*expiring > float64(len(keys)) {
		k.TTL, k.ttlFrom = max(0.001, threeDigits(longest*(1+1/expiring))), e.serverFrom+": the longest that a key had left"
	}
}

func (e *evidence) describeCaptured(k *kind) {
	c := k.captured
	k.reads, k.writes, k.keys = c.reads/c.seconds, c.writes/c.seconds, 2*float64(len(c.all))
	if sizes := sizesOf(c.all, (*key).statedSize); sizes != nil {
		k.sizes, k.sizeFrom = sizes, e.traceFrom
	}
	var stores, renewals float64
	for i := range c.all {
		stores, renewals = stores+float64(c.all[i].stores), renewals+float64(c.all[i].renewals)
	}
	if k.Updates, k.patternFrom = stores > c.writes/2, e.traceFrom; c.writes == 0 {
		k.patternFrom = guess + ": the trace has no writes"
	}
	// A log of requests has no TTLs, whatever the cache does.
	if ttl, jitter := storedTTL(c.all); ttl > 0 && (ttl < theory.Oldest || c.fills > 0) {
		k.TTL, k.jitter, k.ttlFrom = ttl, jitter, e.traceFrom
		if renewals > c.fills+stores+(c.reads-c.fills)/2 && ttl < theory.Oldest {
			k.TTL, k.Idle, k.jitter, k.ttlFrom = math.Inf(1), ttl, 0, e.traceFrom+": reads renew it"
		}
	}
}

// usualOverhead returns what an entry takes beyond its value, before that is solved for.
func (e *evidence) usualOverhead() float64 {
	k := e.known.kinds[0]
	switch {
	case e.server != nil && e.server.Memcached:
		return memcachedOverhead
	case k.sizes == nil || k.captured == nil:
		return usualOverhead
	}
	var sum float64
	for i := range k.captured.all {
		if size := int64(k.captured.all[i].size); size > 0 {
			sum += float64(evict.RedisBytes(size, k.TTL < theory.Oldest) - size)
		}
	}
	return max(usualOverhead, sum/float64(k.sizes.Keys))
}

// Given is what the user knows besides the files, by the name of a kind of data. The name may be empty if there is one kind.
type Given struct{ Rows, TTLs map[string]float64 }

func (e *evidence) take(given Given) error {
	kinds := e.known.kinds
	names := spell.Names(kinds, func(k kind) string { return k.name })
	each := func(flag string, values map[string]float64, set func(*kind, float64)) error {
		for name, value := range values {
			i := spell.Index(names, strings.Trim(notInName.ReplaceAllString(name, "-"), "-"))
			if i < 0 && (name != "" || len(kinds) > 1) {
				return fmt.Errorf("%s: write NAME=VALUE, with a kind of data that the files show: %s", flag, strings.Join(names, ", "))
			}
			set(&kinds[max(i, 0)], value)
		}
		return nil
	}
	err := cmp.Or(
		each("--rows", given.Rows, func(k *kind, rows float64) { k.keys, k.keysFrom = rows, "from --rows" }),
		each("--ttl", given.TTLs, func(k *kind, ttl float64) { k.TTL, k.ttlFrom = ttl, "from --ttl" }))
	if i := slices.IndexFunc(kinds, func(k kind) bool { return k.keys < e.leastKeys(k) && k.keysFrom != "" }); err == nil && i >= 0 {
		return fmt.Errorf("--rows: the files show at least %.0f keys of %s", e.leastKeys(kinds[i]), names[i])
	}
	return err
}

func (e *evidence) leastKeys(k kind) float64 {
	switch {
	case k.captured != nil:
		return float64(len(k.captured.all))
	case e.server != nil && len(e.known.kinds) == 1:
		return 0.9 * e.server.Entries
	}
	return max(1, float64(len(k.sampled)))
}
