package oracle

import (
	"cmp"
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/rows"
)

// Incidents returns the examples of stale reads, stale windows and lost writes. Call it after Finish.
func (o *Oracle) Incidents() measure.Incidents {
	o.trimSample()
	return o.incidents
}

func (o *Oracle) measured(at time.Duration) bool { return at >= 0 && at < o.meter.Duration() }

// noteRead keeps the oldest stale read, and a sample of those whose hashes are the lowest. Neither depends
// on the order in which reads are judged.
func (o *Oracle) noteRead(key rows.Key, began, age time.Duration) {
	if !o.measured(began) {
		return
	}
	all, read := &o.incidents, measure.Incident{Key: key, Done: began - age, At: began, Span: age}
	all.StaleReads++
	if worst := all.Read; worst == nil {
		all.Read = new(read)
	} else if age > worst.Span || age == worst.Span && hashOf(read) < hashOf(*worst) {
		*worst = read
	}
	if o.sampleBound == 0 || hashOf(read) < o.sampleBound {
		if all.Sample = append(all.Sample, read); len(all.Sample) == 2*measure.SampleSize {
			o.trimSample()
		}
	}
}

func hashOf(i measure.Incident) uint64 {
	return random.Mix(random.Mix(uint64(i.At)*31+uint64(i.Key)) + uint64(i.Done))
}

func (o *Oracle) trimSample() {
	sample := o.incidents.Sample
	slices.SortFunc(sample, func(a, b measure.Incident) int { return cmp.Compare(hashOf(a), hashOf(b)) })
	if len(sample) > measure.SampleSize {
		o.incidents.Sample, o.sampleBound = sample[:measure.SampleSize], hashOf(sample[measure.SampleSize])
	}
}

func (o *Oracle) noteWindow(key rows.Key, open measure.Span, served bool) {
	seen := max(0, min(open.To, o.meter.Duration())-open.From)
	if longest := o.incidents.Window; open.To > 0 && seen > 0 && (longest == nil || seen > longest.Span) {
		o.incidents.Window = &measure.Incident{Key: key, Done: open.From, At: *o.now, Span: seen, Open: open.To > o.meter.Duration(), Served: served}
	}
}

func (o *Oracle) noteLost(key rows.Key, arrived, done time.Duration) {
	if first := o.incidents.Lost; o.measured(arrived) && (first == nil || done < first.Done) {
		o.incidents.Lost = &measure.Incident{Key: key, Done: done, At: arrived}
	}
}
