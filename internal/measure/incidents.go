package measure

import (
	"cmp"
	"slices"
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
func (t *Truth) Incidents() Incidents {
	t.trimSample()
	return t.incidents
}

// Version returns the version that the database holds. Unlike Row, it leaves no trace.
func (t *Truth) Version(key rows.Key) rows.Version {
	if id := t.index.get(key); id != 0 {
		return t.rows.At(id).value.Version
	}
	return 0
}

func (t *Truth) measured(at time.Duration) bool { return at >= 0 && at < t.meter.duration }

// noteRead keeps the oldest stale read, and a sample of those whose hashes are the lowest. Neither depends
// on the order in which reads are judged.
func (t *Truth) noteRead(key rows.Key, began, age time.Duration) {
	if !t.measured(began) {
		return
	}
	all, read := &t.incidents, Incident{Key: key, Done: began - age, At: began, Span: age}
	all.StaleReads++
	if worst := all.Read; worst == nil {
		all.Read = new(read)
	} else if age > worst.Span || age == worst.Span && read.hash() < worst.hash() {
		*worst = read
	}
	if t.sampleBound == 0 || read.hash() < t.sampleBound {
		if all.Sample = append(all.Sample, read); len(all.Sample) == 2*SampleSize {
			t.trimSample()
		}
	}
}

func (i Incident) hash() uint64 { return random.Mix(random.Mix(uint64(i.At)*31+uint64(i.Key)) + uint64(i.Done)) }

func (t *Truth) trimSample() {
	sample := t.incidents.Sample
	slices.SortFunc(sample, func(a, b Incident) int { return cmp.Compare(a.hash(), b.hash()) })
	if len(sample) > SampleSize {
		t.incidents.Sample, t.sampleBound = sample[:SampleSize], sample[SampleSize].hash()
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
