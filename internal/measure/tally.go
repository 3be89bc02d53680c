package measure

import (
	"time"

	"github.com/cachedrill/cachedrill/rows"
)

// Outcome is how a read ended.
type Outcome uint8

// The outcomes.
const (
	Degraded Outcome = iota
	LocalHit
	Hit
	Coalesced
	FromDB
	Filtered
	Missing
	Failed
	outcomeCount
)

var outcomeOf = [...]Outcome{
	rows.FromNowhere: Degraded, rows.FromLocal: LocalHit, rows.FromCache: Hit, rows.FromOther: Coalesced,
	rows.FromDB: FromDB, rows.FromFilter: Filtered, rows.FromMiss: Missing,
}

// counts are the additive figures of a Tally.
type counts struct {
	outcomes                            [outcomeCount]int64
	errors, flawed                      int64 // flawed: answered, but with a stale, dirty or made-up value
	stale, ownStale, dirty, falseAbsent int64
	unreal                              int64 // reads answered with a default or a false "not found"
	dbReads, dbWrites                   int64
	sentToPrimary, sentToReplicas       int64
	oversold, crossRegion               int64
}

// Tally counts the outcomes of one Stream's requests that arrived in one second.
type Tally struct {
	open int64 // requests, and verdicts, still to come
	counts
	incidents                           rowIncidents
	readLatency, writeLatency, staleAge histogram
}

// Arrive opens a request. The second stays open until Answer is called for it.
func (t *Tally) Arrive() { t.open++ }

// Answer closes a request.
func (t *Tally) Answer(write bool, latency time.Duration, failed, flawed bool) {
	t.open--
	if write {
		t.writeLatency.addOne(latency)
	} else {
		t.readLatency.addOne(latency)
	}
	if failed {
		t.errors++
	} else if flawed {
		t.flawed++
	}
}

// FailReads counts keys whose read ended in an error.
func (t *Tally) FailReads(keys int) { t.outcomes[Failed] += int64(keys) }

// Keep holds the second open for work that may outlive its request, until Drop.
func (t *Tally) Keep() { t.open++ }

// Drop undoes Keep.
func (t *Tally) Drop() { t.open-- }

// Query counts a query against the second of the request that it serves.
func (t *Tally) Query(write bool) {
	if write {
		t.dbWrites++
	} else {
		t.dbReads++
	}
}

// Sent counts a query against the second in which it was sent.
func (t *Tally) Sent(toReplica bool) {
	if toReplica {
		t.sentToReplicas++
	} else {
		t.sentToPrimary++
	}
}

// CrossRegion counts a round trip to another region that a handler waits for.
func (t *Tally) CrossRegion() { t.crossRegion++ }

func (t *Tally) requests() int64 { return t.readLatency.total + t.writeLatency.total }

func (t *Tally) merge(other *Tally) {
	t.add(&other.counts)
	for i, from := range other.incidents.all() {
		t.incidents.all()[i].merge(from)
	}
	t.readLatency.merge(&other.readLatency)
	t.writeLatency.merge(&other.writeLatency)
	t.staleAge.merge(&other.staleAge)
}

func (t *Tally) reset() {
	t.counts = counts{}
	for _, kind := range t.incidents.all() {
		kind.reset()
	}
	t.readLatency.reset()
	t.writeLatency.reset()
	t.staleAge.reset()
}

func (t *Tally) latency() *histogram {
	var both histogram
	both.merge(&t.readLatency)
	both.merge(&t.writeLatency)
	return &both
}

func (c *counts) add(other *counts) {
	for i, count := range other.outcomes {
		c.outcomes[i] += count
	}
	c.errors += other.errors
	c.flawed += other.flawed
	c.stale += other.stale
	c.ownStale += other.ownStale
	c.dirty += other.dirty
	c.falseAbsent += other.falseAbsent
	c.unreal += other.unreal
	c.dbReads += other.dbReads
	c.dbWrites += other.dbWrites
	c.sentToPrimary += other.sentToPrimary
	c.sentToReplicas += other.sentToReplicas
	c.oversold += other.oversold
	c.crossRegion += other.crossRegion
}

func (c *counts) reads() (reads int64) {
	for _, count := range c.outcomes {
		reads += count
	}
	return reads
}

func (c *counts) hitRatio() float64 { return ratio(c.outcomes[LocalHit]+c.outcomes[Hit], c.reads()) }

func (c *counts) sent() int64 { return c.sentToPrimary + c.sentToReplicas }

// ratio is NaN when there is nothing to divide by.
func ratio(part, whole int64) float64 { return float64(part) / float64(whole) }
