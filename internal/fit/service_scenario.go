package fit

// This file writes a service as a scenario. Every setting has a comment that says where it came from.

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/cachedrill/cachedrill/internal/fit/theory"
)

// solvedFrom says what an unknown rests on.
func (e *evidence) solvedFrom(k kind) string {
	switch {
	case k.captured != nil && e.server != nil:
		return "solved " + e.traceFrom + ", with" + strings.TrimPrefix(e.serverFrom, "from")
	case k.captured != nil:
		return "solved " + e.traceFrom
	case k.sampled != nil:
		return "solved " + e.serverFrom
	case e.server != nil:
		return "a guess that gives the figures " + e.serverFrom
	}
	return guess
}

// scenario writes a service that stated has returned. With forTrial it has no limit on its database, and no observed block.
func (e *evidence) scenario(s service, forTrial bool) string {
	d := &document{}
	var requests float64
	for _, k := range s.kinds {
		requests += k.reads + k.writes
	}
	d.line("# Today's service, in its steady state. The next fit replaces this file, so edit a copy.")
	d.line("name: fitted\nruns: %d\nduration: %s\nload: 1  # times today's traffic", scenarioRuns, duration(math.Round(min(max(3e6/requests, 10), 120))))
	d.line("\ndata:")
	for _, k := range s.kinds {
		e.writeData(d, k)
	}
	d.line("\nworkload:")
	for _, k := range s.kinds {
		e.writeStream(d, k)
	}
	e.writeCache(d, s, requests)
	e.writeDB(d, s, forTrial)
	e.writeStrategy(d, s)
	if !forTrial && e.misses >= 0 {
		e.writeObserved(d, s)
	}
	return d.String()
}

func (e *evidence) writeData(d *document, k kind) {
	switch keys := strconv.Quote(k.text); {
	case k.tier > 1:
		d.setting("the next most popular of them", "  - name: %s", k.name)
	case k.tier == 1 && k.text == "":
		d.setting("the most popular keys without a main prefix; no single law or size fits them all", "  - name: %s", k.name)
	case k.tier == 1:
		d.setting("the most popular keys that begin "+keys+"; no single law or size fits them all", "  - name: %s", k.name)
	case k.text != "":
		d.setting("the keys that begin "+keys, "  - name: %s", k.name)
	default:
		d.line("  - name: %s", k.name)
	}
	keys := math.Round(k.keys)
	if k.keysFrom == "" && keys > 1000 {
		keys = digits(keys, 3)
	}
	d.setting(cmp.Or(k.keysFrom, e.solvedFrom(k)), "    keys: %.0f", max(1, keys))
	switch {
	case k.sizes != nil:
		d.setting(k.sizeFrom, "    value_size: %s", valueSize(*withMean(*k.sizes, k.size, int64(k.keys))))
	case e.server == nil:
		d.setting(guess, "    value_size: %s", memorySize(k.size))
	case e.server.Memcached: // one size would fall in one slab class, and waste an unusual share of it
		d.setting("the mean is "+e.serverFrom+", and the spread a guess", "    value_size: {uniform: [%s, %s]}", memorySize(0.6*k.size), memorySize(1.4*k.size+1))
	default:
		d.setting("the mean, "+e.serverFrom, "    value_size: %s", memorySize(k.size))
	}
	if k.read.Calls > 0 {
		d.setting("the table "+k.table+", "+e.timesFrom, "    read: %s", timing(k.read))
	}
	if k.write.Calls > 0 {
		d.setting("the table "+k.table+", "+e.timesFrom, "    write: %s", timing(k.write))
	}
}

func (e *evidence) writeStream(d *document, k kind) {
	rateFrom, mixFrom, lawFrom := e.rateFrom, e.solvedFrom(k), e.solvedFrom(k)
	switch {
	case k.captured != nil:
		if mixFrom, lawFrom = e.traceFrom, e.traceFrom; e.rateFrom == e.serverFrom {
			rateFrom += ", and its share " + e.traceFrom
		}
	case len(e.known.kinds) > 1:
		rateFrom += ", and its share solved for"
	case e.flows.writes >= 0:
		mixFrom = e.serverFrom
	}
	d.line("  - name: %s\n    data: %[1]s", k.name)
	d.setting(rateFrom, "    rate: %s/s", number(max(k.reads+k.writes, 1e-6), 4))
	updates := math.Round(1e5*k.writes/(k.reads+k.writes)) / 1e3
	if updates = min(digits(updates, 3), 99.9); updates == 0 {
		d.setting(mixFrom, "    mix: {read: 100%%}")
	} else {
		d.setting(mixFrom, "    mix: {read: %s%%, update: %s%%}", number(100-updates, 6), number(updates, 3))
	}
	d.setting(lawFrom, "    popularity: %s", popularity(k.exponents[0]))
	if written := popularity(k.writeSkew * k.exponents[0]); updates > 0 && written != popularity(k.exponents[0]) {
		d.setting(lawFrom, "    write_popularity: %s", written)
	}
}

// roomy is the comment on a limit that the files do not show. It is set high, since an overload would change the hit ratio.
const roomy = "a guess, with room to spare"

func (e *evidence) writeCache(d *document, s service, requests float64) {
	d.line("\ncache:")
	memcached := e.server != nil && e.server.Memcached
	if memcached {
		d.setting(e.serverFrom+": "+e.server.Product, "  server: memcached")
		d.setting(e.serverFrom, "  threads: %d", max(1, e.server.Threads))
	}
	if e.server != nil && e.server.Nodes > 1 {
		d.setting(e.serverFrom, "  nodes: %d", e.server.Nodes)
	}
	if e.server != nil && e.server.Replicas > 0 {
		d.setting(e.serverFrom, "  replicas: %d", e.server.Replicas)
	}
	e.writeCapacity(d, s, memcached)
	if e.server != nil || slices.ContainsFunc(s.kinds, func(k kind) bool { return k.sizes != nil }) {
		source := guess
		if e.server != nil && s.kinds[0].sizes != nil {
			source = "solved " + e.serverFrom + ": the memory that the values leave unexplained"
		}
		d.setting(source, "  overhead: %.0fB", s.overhead)
	}
	d.setting("the cache has been in use for a long time", "  start: warm")
	if e.latency > 0 && e.latency < usualLatency {
		d.setting("a guess that fits the time from a miss to its fill", "  latency: %s", latency(e.latency))
	}
	if requests > 10e3 {
		d.setting(roomy, "  op_time: %s", latency(0.1/requests))
	}
	var bytes float64
	for _, k := range s.kinds {
		bytes += k.reads * k.size
	}
	if bytes > 100e6 {
		d.setting(roomy, "  bandwidth: unlimited")
	}
}

func (e *evidence) writeCapacity(d *document, s service, memcached bool) {
	unsized := !slices.ContainsFunc(s.kinds, func(k kind) bool { return k.sizes != nil })
	switch {
	case math.IsInf(s.capacity, 1) && e.server != nil:
		d.setting(e.serverFrom+": "+e.server.Product+" has no maxmemory", "  capacity: unlimited")
	case math.IsInf(s.capacity, 1) && e.misses >= 0:
		d.setting("a guess: the misses "+e.missesFrom+" can be explained without evictions", "  capacity: unlimited")
	case math.IsInf(s.capacity, 1):
		d.setting(guess, "  capacity: unlimited")
	case e.server == nil && unsized:
		d.setting("entries, solved "+e.missesFrom, "  capacity: %.0f", max(1, s.capacity/(usualSize+s.overhead)))
	case e.server == nil:
		d.setting("solved "+e.missesFrom+", for LRU", "  capacity: %s", memorySize(s.capacity))
	case memcached:
		d.setting(e.serverFrom, "  capacity: %s", memorySize(max(s.capacity, 2<<20)))
	default:
		d.setting(e.serverFrom+": the limit of "+e.server.Product+", less what it takes when empty", "  capacity: %s", memorySize(s.capacity))
		source := guess
		if e.policy == e.server.Policy {
			source = e.serverFrom
		}
		d.setting(source, "  eviction: %s", e.policy)
	}
}

func (e *evidence) writeDB(d *document, s service, forTrial bool) {
	d.line("\ndb:")
	if e.read.Calls > 0 {
		d.setting(e.timesFrom, "  read: %s", timing(e.read))
	}
	if e.write.Calls > 0 {
		d.setting(e.timesFrom, "  write: %s", timing(e.write))
	}
	const usualWrite = 0.0067
	var writing, hottest float64
	for _, k := range s.kinds {
		write := cmp.Or(k.write.Mean, e.write.Mean, usualWrite)
		writing, hottest = writing+k.writes*write, max(hottest, k.bands()[0].Writes*write)
	}
	// No file shows the ceiling. The default is 64 queries at once.
	const headroom, measure = 10, "; `cachedrill calibrate` measures db.capacity"
	read := cmp.Or(e.read.Mean, usualRead)
	switch busy := headroom * (s.today().misses*read + writing); {
	case forTrial:
		d.line("  capacity: unlimited")
	case busy > 64:
		d.setting("a guess: ten times today's load"+measure, "  capacity: %s/s", number(min(busy, 1e5)/read, 2))
	default:
		d.setting("a guess, with room for ten times today's load"+measure, "  connections: 64")
	}
	if hottest > 0.1 {
		d.setting("a guess: otherwise the hottest row's writers might queue", "  row_locks: false")
	}
}

func (e *evidence) writeStrategy(d *document, s service) {
	d.line("\nstrategies:\n  - name: today")
	pattern := func(k kind) string {
		if k.Updates {
			return "update-after"
		}
		return "cache-aside"
	}
	options := func(k kind, indent string) {
		d.setting(cmp.Or(k.ttlFrom, e.solvedFrom(k)), "%sttl: %s", indent, ttlText(k.TTL))
		if k.Idle < theory.Oldest {
			d.setting(k.ttlFrom, "%sidle: %s", indent, ttlText(k.Idle))
		}
		if k.jitter > 0 {
			d.setting(k.ttlFrom, "%sjitter: %.0f%%", indent, 100*k.jitter)
		}
	}
	first := s.kinds[0]
	d.setting(cmp.Or(first.patternFrom, guess), "    pattern: %s", pattern(first))
	if len(e.known.kinds) == 1 {
		options(first, "    ")
		return
	}
	d.line("    per_data:")
	for _, k := range s.kinds {
		d.line("      %s:", k.name)
		if k.Updates != first.Updates {
			d.setting(cmp.Or(k.patternFrom, guess), "        pattern: %s", pattern(k))
		}
		options(k, "        ")
	}
}

func (e *evidence) writeObserved(d *document, s service) {
	d.line("\nobserved:\n  strategy: today")
	d.setting(e.missesFrom, "  hit_ratio: %s%%", number(100*max(0, 1-e.misses/e.reads), 4))
	if s.kinds[0].captured != nil || e.flows.writes >= 0 {
		queries := e.misses
		for _, k := range s.kinds {
			queries += k.writes
		}
		d.setting("the misses "+e.missesFrom+", and the writes", "  db_qps_mean: %s", rate(queries))
	}
	if e.server == nil {
		return
	}
	d.setting(e.serverFrom, "  entries: %.0f", e.server.Entries)
	if !e.server.Memcached { // its bytes leave out what the slabs waste
		d.setting(e.serverFrom, "  memory: %s", memorySize(e.server.Memory))
	}
	d.setting(e.serverFrom, "  evictions: %s", rate(e.evictions()))
}

// evictions is the server's share of misses that evict, at today's rate of misses.
func (e *evidence) evictions() float64 {
	if !e.evicting {
		return 0
	}
	return e.flows.evicted * e.misses / max(e.flows.misses, 1e-12)
}
