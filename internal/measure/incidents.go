package measure

import (
	"math/bits"
	"time"

	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/rows"
)

// SampleSize is the most stale reads that a run keeps. A share of that many is within 5 points of
// the whole run's, 19 times in 20.
const SampleSize = 400

// Incident says where a replay of the same seed finds something that went wrong.
type Incident struct {
	Key  rows.Key
	Done time.Duration // when the write that was missed or lost was done; never, if that is unknown
	At   time.Duration // when the read began, or when the copy was found gone
	Span time.Duration // the read's age, or the window's length up to the end of the measured time
	Open bool          // the window outlasted the measured time
}

// Incidents are the notes that a run keeps. One that did not happen is nil.
type Incidents struct {
	Read, Window, Lost *Incident // the oldest stale read, the longest stale window, the first lost write
	StaleReads         int64
	Sample             []Incident // drawn evenly from the stale reads
}

// Incidents returns the notes, once Finish has been called.
func (t *Truth) Incidents() Incidents { return t.incidents }

// Version returns the version that the database holds. Unlike Row, it leaves no trace.
func (t *Truth) Version(key rows.Key) rows.Version {
	if id := t.index.get(key); id != 0 {
		return t.rows.At(id).value.Version
	}
	return 0
}

func (t *Truth) measured(at time.Duration) bool { return at >= 0 && at < t.meter.duration }

// noteRead keeps a reservoir. Its chance comes from the instant of the read, and so from the seed.
func (t *Truth) noteRead(key rows.Key, began, age time.Duration) {
	if !t.measured(began) {
		return
	}
	all := &t.incidents
	all.StaleReads++
	slot, _ := bits.Mul64(random.Mix(uint64(began)<<20+uint64(all.StaleReads)), uint64(all.StaleReads))
	worst := all.Read == nil || age > all.Read.Span
	if slot >= SampleSize && !worst {
		return
	}
	read := Incident{Key: key, Done: began - age, At: began, Span: age}
	if len(all.Sample) < SampleSize {
		all.Sample = append(all.Sample, read)
	} else if slot < SampleSize {
		all.Sample[slot] = read
	}
	if worst {
		if all.Read == nil {
			all.Read = &Incident{}
		}
		*all.Read = read
	}
}

func (t *Truth) noteWindow(key rows.Key, open Span) {
	seen := max(0, min(open.To, t.meter.duration)-open.From)
	if longest := t.incidents.Window; open.To > 0 && seen > 0 && (longest == nil || seen > longest.Span) {
		t.incidents.Window = &Incident{Key: key, Done: open.From, At: *t.now, Span: seen, Open: open.To > t.meter.duration}
	}
}

func (t *Truth) noteLost(key rows.Key, arrived, done time.Duration) {
	if first := t.incidents.Lost; t.measured(arrived) && (first == nil || done < first.Done) {
		t.incidents.Lost = &Incident{Key: key, Done: done, At: arrived}
	}
}
