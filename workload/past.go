package workload

// This file says what the streams sent before 0s.

import (
	"time"

	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/units"
)

// Standing reports whether the stream was already running before 0s: it has no `at`, and is not a one-off attack.
func (s Stream) Standing() bool {
	a := s.attack()
	return s.At == nil && (a == nil || !a.traits().oneOff)
}

// Warms reports whether a warm start includes the stream's traffic. Real users who start `at: 0s` count too,
// although their inserts, deletes and drift begin with the run.
func (s Stream) Warms() bool { return s.Standing() || s.Attack == "" && s.start() == 0 }

// past returns what a stream sent before 0s, or false if it sent nothing.
func (p *Population) past(s Stream) (Stream, bool) {
	if !s.Warms() || s.Trace != nil {
		return s, false
	}
	shares := *s.Mix
	if !s.Standing() {
		shares.Insert, shares.Delete = 0, 0
	} else if inserts, deletes := p.churn(s.Data); deletes > inserts {
		// A table that only shrinks would be empty by now, and the scenario says how many rows it has at 0s.
		shares.Insert += shares.Delete * units.Ratio(1-inserts/deletes)
	}
	total := shares.Read + shares.changes() + shares.churn()
	s.Mix = &Mix{shares.Read / total, shares.Update / total, shares.Insert / total, shares.Delete / total, shares.Increment / total, shares.Take / total}
	rate := s.rate().before(float64(total))
	s.Rate = &rate
	return s, rate.meanBefore() > 0
}

// churn returns how many rows the standing streams insert and delete each second.
func (p *Population) churn(data string) (inserts, deletes float64) {
	for _, s := range p.streams {
		if s.Standing() && s.Trace == nil && s.Data == data {
			inserts += s.startingRate() * float64(s.Mix.Insert)
			deletes += s.startingRate() * float64(s.Mix.Delete)
		}
	}
	return inserts, deletes
}

// Traffic describes what one kind of data met before 0s. Rates are per second.
type Traffic struct {
	Bands    []Band  // of the rows that exist, with attacks; a delete counts as an update
	Unknown  Band    // of the keys that no row has
	Requests float64 // a batch counts once for each of its keys

	Updates, Increments, Takes, Deletes float64
	Growth                              float64 // inserts beyond those that bring a deleted row back
	ReadsNewRows                        bool    // by `latest`, or by reading an insert back
	AimedDeletes                        bool    // deletes follow a write_popularity, instead of being uniform
	Scans                               bool
	DriftEvery, DriftCycle              time.Duration // between changes, and until all ranks have changed; or 0
	DriftsAsOne                         bool          // the data has only one stream, and that one drifts

	WavePeriod time.Duration // the longest of a rate that rises and falls, or 0; the other rates are means
	Trough     float64       // the least share of its mean that a rate falls to
}

// Traffic returns the traffic on a kind of data before 0s, which a warm start has to reproduce.
func (p *Population) Traffic(data int) Traffic {
	return p.TrafficIn(data, func(Stream) float64 { return 1 })
}

// TrafficIn is Traffic for a region that gets a share of each stream. Its reads are its own, while the
// writes of all regions change its rows.
func (p *Population) TrafficIn(data int, share func(Stream) float64) Traffic {
	t, streams := Traffic{Trough: 1}, 0
	var flows []flow
	for _, stream := range p.streams {
		s, ok := p.past(stream)
		if !ok || p.dataOf(s) != data {
			continue
		}
		rate, mix := s.startingRate(), *s.Mix
		own := share(s)
		reads := own * rate * float64(mix.Read) * float64(s.Batch)
		t.Requests += reads + own*rate*float64(1-mix.Read)*float64(1+s.ReadBack.Share)
		t.Updates += rate * float64(mix.Update)
		t.Increments += rate * float64(mix.Increment)
		t.Takes += rate * float64(mix.Take)
		t.Deletes += rate * float64(mix.Delete)
		t.Growth += rate * float64(mix.Insert-mix.Delete)
		t.AimedDeletes = t.AimedDeletes || mix.Delete > 0 && s.WritePopularity != nil
		t.ReadsNewRows = t.ReadsNewRows || mix.Insert > 0 && s.ReadBack.Share > 0 || s.Popularity != nil && s.Popularity.latest()
		if w := s.Rate.Wave; w != nil {
			t.WavePeriod, t.Trough = max(t.WavePeriod, w.Period), min(t.Trough, float64(w.Low)/s.Rate.meanBefore())
		}
		streams++
		t.DriftsAsOne = streams == 1 && s.driftsAllAlong()
		if s.driftsAllAlong() {
			t.DriftEvery = max(t.DriftEvery, s.Drift.Every)
			t.DriftCycle = max(t.DriftCycle, time.Duration(min(float64(s.Drift.Every)/float64(s.Drift.Share), float64(units.Never))))
		}
		if attack, ok := s.AttackOptions.(*Penetration); ok {
			t.Unknown = t.Unknown.with(attack.keys(), reads)
			continue
		}
		_, scans := s.AttackOptions.(*Scan)
		t.Scans = t.Scans || scans
		for _, f := range p.flowsOf(s) {
			f.reads, f.readBacks = own*f.reads, own*f.readBacks
			flows = append(flows, f)
		}
		if mix.Delete > 0 {
			flows = append(flows, p.writeFlow(s, mix.Delete, &Popularity{Shape: "uniform"}))
		}
	}
	if t.Growth < 1e-9*t.Requests { // what rounding leaves of equal rates
		t.Growth = 0
	}
	t.Bands = bandsOf(flows)
	return t
}

// with returns the band extended by more keys, which together get the given rate of reads.
func (b Band) with(keys uint64, reads float64) Band {
	total := b.Ranks + keys
	return Band{Ranks: total, Reads: (b.Reads*float64(b.Ranks) + reads) / float64(total)}
}

// KeysAt returns the key that holds each rank at an instant, under the first drift on the data.
func (p *Population) KeysAt(data int, at time.Duration) func(rank uint64) rows.Key {
	for _, s := range p.streams {
		if p.dataOf(s) == data && s.Drift != nil {
			drift := p.drifterOf(s)
			return func(rank uint64) rows.Key { return p.Key(data, drift.move(rank, at)) }
		}
	}
	return func(rank uint64) rows.Key { return p.Key(data, rank) }
}
