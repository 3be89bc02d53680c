package warm

// This file says where the history stands for the past. The random scenarios of sim's
// TestDefaultStartIsTheSteadyState are the proof; whatever they do not cover is simulated.

import (
	"math"
	"slices"

	"github.com/cachedrill/cachedrill/faults"
)

// ProvenParts are the patterns and defences under which a row's entry follows from its last few requests.
// A part that is not listed, such as a user's own, may learn from all of its past.
var ProvenParts = []string{
	"no-cache", "ttl-only", "cache-aside", "delete-first", "delete-in-transaction", "double-delete", "update-after", "update-first",
	"write-through", "write-behind", "cdc-invalidate", "cdc-update", "full-cache", "periodic-refresh", "serial-queue", "locked",
	"lease", "versioned", "stock-in-cache", "tag-index", "tag-versions", "generation", "id-list", "versioned-key",
	"fusioncache", "go-zero", "rails", "rockscache", "spring", "symfony",

	"bad_key_filter", "batch_misses", "big_ttl", "bloom", "breaker", "bulkhead", "bypass_after_write", "cdc", "chunk", "compress", "delete_both_keys", "early_refresh",
	"fallback", "granularity", "hot_keys", "id_set", "jitter", "local", "mutex", "null_cache", "pin", "prewarm", "rate_limit",
	"reconcile", "refresh_ahead", "retry_invalidation", "shed", "single_flight", "stale_while_revalidate", "validate",
}

// Replicated stands among a kind's parts for that value of the option `remote`.
const Replicated = "remote: replicated"

// undrawnParts learn nothing, but the history does not know how they end a race with a replica.
var undrawnParts = []string{"hold_off", "remote_marker", Replicated}

// variedParts store some rows in other ways than the probe can see: by their size, their popularity or their load time.
var variedParts = []string{"big_ttl", "chunk", "compress", "early_refresh", "hot_keys", "refresh_ahead", "symfony"}

// fillsPlainly reports whether every miss leaves an entry like those that the probe saw.
func (d Data) fillsPlainly() bool {
	return d.ReadFills && d.unprovenPart() == "" && !slices.ContainsFunc(d.Lives, func(l Life) bool { return !l.Plain }) &&
		d.firstPart(func(part string) bool { return slices.Contains(variedParts, part) }) == ""
}

// scalesDown reports whether a small cache can stand for the real one while its policy settles. It knows only
// of reads and writes at steady rates, and of an expiry that is rare beside eviction.
func (p *Plan) scalesDown(gap float64) bool {
	const mostSurplus = 0.15 // beyond that, trimming it would change which rows are cached
	policy := p.service.Policy
	return policy.Scales && p.History.surplus <= mostSurplus && !p.expiresSoon(gap, leastTurnoversInALife*policy.Turnovers) && !slices.ContainsFunc(p.service.Data, func(d Data) bool {
		steady := d.Uses.Simple && !d.Preloads && d.Pinned == 0 && endless(d.Idle) && d.WavePeriod == 0
		// The history gives a random policy's entries ages that are right only on average, and staleness depends on more.
		needsAges := policy.Random && d.keepsStale(p.service.Faults)
		return d.Caches && (!steady || needsAges || p.beyondHistory(d, gap, false) != "")
	})
}

// leastTurnoversInALife is how many times a full cache must turn over within a TTL for expiry to count as rare.
const leastTurnoversInALife = 2

// expiresSoon reports whether some rows expire before the cache has turned over so many times.
func (p *Plan) expiresSoon(gap, turnovers float64) bool {
	return slices.ContainsFunc(p.service.Data, func(d Data) bool {
		return d.Caches && slices.Min(d.freshTimes()).Seconds() < turnovers*gap
	})
}

// keepsStale reports whether a write may leave its row's old copy in place without any race.
func (d Data) keepsStale(f faults.Summary) bool {
	return len(d.Rogue) > 0 || d.writes() && (d.OnWrite == Keeps || f.Lost() > 0)
}

func (d Data) unprovenPart() string {
	return d.firstPart(func(part string) bool { return !slices.Contains(ProvenParts, part) })
}

// learns reports whether some part may learn from all of its past.
func (d Data) learns() bool {
	return d.firstPart(func(part string) bool {
		return !slices.Contains(ProvenParts, part) && !slices.Contains(undrawnParts, part)
	}) != ""
}

func (d Data) firstPart(wanted func(string) bool) string {
	if i := slices.IndexFunc(d.Parts, wanted); i >= 0 {
		return d.Parts[i]
	}
	return ""
}

// mostLoss is the highest chance of a lost command or a failed query that the history allows for.
const mostLoss = 0.2

// beyondHistory returns what keeps the history from standing for the past of a kind's rows, or "".
func (p *Plan) beyondHistory(d Data, gap float64, crowded bool) string {
	f, full := p.service.Faults, !math.IsInf(gap, 1)
	writes, keepsStale := d.writes(), d.keepsStale(f)
	switch {
	case d.unprovenPart() != "":
		return d.unprovenPart()
	case len(f.Periods) > 0:
		return "a fault that repeats"
	case d.Preloads && (d.Timer > 0 || !full && !keepsStale && endless(d.TTL)):
		return "" // each load of all rows begins afresh
	case p.service.OneOfSeveral:
		return "several regions"
	case d.Preloads || len(d.Lives) == 0 || d.Blocks || d.KeepsExpiry || full && !d.ReadFills:
		return "how the strategy stores rows"
	case f.LostGets > 0 || max(f.Lost(), fillLoss(f), f.WriteErrors) > mostLoss || f.SomeNodes && f.LostSets > 0:
		return "a standing loss of commands or queries"
	case d.Rogue != nil && d.Follows:
		return "standing rogue writes"
	case d.DriftCycle > 0:
		return "drift"
	case d.Scans:
		return "a scan that repeats"
	case d.ReadsNewRows && d.Growth+d.Deletes > 0 || d.MixedWrites || d.AimedDeletes || d.manyAbsent():
		return "the mix of writes"
	case crowded:
		return "entries that push rows out of the cache"
	case p.service.Policy.Learns && full && keepsStale || p.freezes(d) && full:
		return "the eviction policy " + p.service.Policy.Name
	case slices.Contains(d.Parts, "reconcile") && (writes || keepsStale):
		return "reconcile"
	case p.hiddenByTier(d, gap):
		return "a tier that takes reads off the shared cache"
	}
	return ""
}

// approximates reports whether the history of a kind is close, rather than exact.
func (p *Plan) approximates(d Data) bool {
	f := p.service.Faults
	return f.Lost()+fillLoss(f)+f.WriteErrors+d.Deletes > 0 || d.Rogue != nil || f.CacheSlow*f.DBSlow > 1 || f.ReplicaLag+f.ChangeLag > 0
}

// manyAbsent reports whether over 0.2% of the rows wait for the insert that brings them back. The history
// takes a delete for an update, which holds while few do. Where inserts only just keep up, their
// number is a random walk.
func (d Data) manyAbsent() bool {
	if d.Deletes == 0 {
		return false
	}
	_, lifetime := d.Longest()
	absent := min(math.Sqrt(4*d.Deletes*min(lifetime, longestUptime).Seconds()), d.Deletes/d.Growth)
	if d.Updates > 0 { // an update brings a row back too
		absent = min(absent, math.Sqrt(float64(d.Keys)*d.Deletes/d.Updates))
	}
	return absent > 0.002*float64(d.Keys)
}

// hiddenByTier reports whether a tier keeps rows for so long that the shared cache misses their reads.
func (p *Plan) hiddenByTier(d Data, gap float64) bool {
	fresh, _ := d.Longest()
	return slices.ContainsFunc(d.Tiers, func(tier Store) bool {
		m := p.memoryOf(tier, d.Bands)
		return !tier.Refreshed && min(m.lifetime, m.gap) > min(fresh.Seconds(), d.Idle.Seconds(), gap)/10
	})
}

// drawnLoss returns the chance with which the history marks a write's command as one that may be lost.
func drawnLoss(f faults.Summary) float64 { return min(f.Lost(), mostLoss) }

// keepsForGood reports whether some of a kind's entries neither expire nor are evicted.
func (p *Plan) keepsForGood(d Data) bool {
	_, lifetime := d.Longest()
	return (p.service.Policy.Freezes || p.service.Policy.Volatile) && d.Caches && (endless(lifetime) || d.Pinned > 0)
}

// freezes reports whether only expiry and deletes make room among many of a kind's entries.
func (p *Plan) freezes(d Data) bool { return p.service.Policy.Freezes || p.keepsForGood(d) }
