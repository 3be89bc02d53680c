package measure

// This file counts what the oracle finds of a request.

import (
	"time"

	"github.com/cachedrill/cachedrill/rows"
)

// AnswerHit closes a read of one key that the shared cache answered. It is Read and Answer in one.
func (t *Tally) AnswerHit(latency time.Duration) {
	t.open--
	t.outcomes[Hit]++
	t.readLatency.addOne(latency)
}

// Read counts a key that was answered from a source.
func (t *Tally) Read(source rows.Source) { t.outcomes[outcomeOf[source]]++ }

// Flaw takes a request that was counted as good out of good_ratio.
func (t *Tally) Flaw() { t.flawed++ }

// Stale counts a stale read. Reads of one row that missed the same write are one incident.
func (t *Tally) Stale(key rows.Key, missedAt, age time.Duration) {
	t.stale++
	t.incidents.stale.add(ofRow(key, missedAt), 1)
	t.staleAge.addOne(age)
}

// OwnStale counts a read-back that missed its client's write.
func (t *Tally) OwnStale(key rows.Key, missedAt time.Duration) {
	t.ownStale++
	t.incidents.ownStale.add(ofRow(key, missedAt), 1)
}

// FalseAbsence counts a "not found" for a row that exists.
func (t *Tally) FalseAbsence(key rows.Key) {
	t.falseAbsent++
	t.incidents.falseAbsent.add(ofRow(key, 0), 1)
}

// Unreal counts a read that got a default or a false "not found".
func (t *Tally) Unreal() { t.unreal++ }

// Dirty counts a read of a value whose write failed.
func (t *Tally) Dirty(key rows.Key) {
	t.dirty++
	t.incidents.dirty.add(ofRow(key, 0), 1)
}

// Oversold counts an acknowledged take beyond the stock.
func (t *Tally) Oversold(key rows.Key) {
	t.oversold++
	t.incidents.oversold.add(ofRow(key, 0), 1)
}
