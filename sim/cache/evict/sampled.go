package evict

import (
	"time"

	"github.com/cachedrill/cachedrill/internal/flat"
	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/units"
)

// Redis's defaults.
const (
	samples      = 5
	poolSize     = 16
	firstCount   = 5
	logFactor    = 10
	highestCount = 255
)

// ordering is what makes an entry a better victim.
type ordering uint8

const (
	byIdleTime ordering = iota
	byFrequency
	byExpiry
)

// sampled is Redis 7's approximation of LRU, LFU and shortest TTL (evict.c). Each eviction adds a few
// random entries to a pool of the best victims seen so far, and takes the best. As in Redis, an entry
// keeps the score it was sampled with, even if it is used afterwards.
type sampled struct {
	randomPolicy
	ordering ordering
	now      *time.Duration
	epoch    time.Duration
	records  []record // by slot
	pool     victimPool
	counting random.Source

	ahead      random.Source // a copy of source, advanced past the samples that were prefetched
	prefetched int
	loaded     uint32 // keeps the loads of Oldest from being optimised away
}

// record fits in one word, because each sample costs a memory load. Its mark depends on the policy: for LRU the
// second of the last use, for LFU the minute of the last use and a count, and for TTL the millisecond of the
// expiry.
type record struct {
	lowMark    uint32
	highMark   uint16
	generation uint16 // rises each time the slot is reused, to tell whether a candidate is still the same entry
}

const countBits = 8

func (r record) mark() int64         { return int64(r.highMark)<<32 | int64(r.lowMark) }
func (r *record) setMark(mark int64) { r.lowMark, r.highMark = uint32(mark), uint16(mark>>32) }

func (r *record) setCount(now time.Duration, count int64) {
	r.setMark(ticks(now, time.Minute)<<countBits | count)
}

// ticks returns the reading of a coarse clock at an instant, which may be negative.
func ticks(at, tick time.Duration) int64 { return int64(uint64(at+units.Never) / uint64(tick)) }

// decayed returns a count that grows with the logarithm of the entry's uses, less one for each
// minute that began since the last.
func (r record) decayed(minute int64) int64 {
	return max(0, r.mark()&highestCount-(minute-r.mark()>>countBits))
}

func newSampled(s scope, o ordering) func(Config) Policy {
	return func(c Config) Policy {
		return &sampled{randomPolicy: newRandomPolicy(c, s), ordering: o, now: c.Now, epoch: c.Epoch, counting: random.New(c.Seed, "counts")}
	}
}

func (p *sampled) time() time.Duration { return *p.now + p.epoch }

func (p *sampled) Hit(slot Slot) {
	r := &p.records[slot]
	switch p.ordering {
	case byIdleTime:
		r.setMark(ticks(p.time(), time.Second))
	case byFrequency:
		count := r.decayed(p.clock())
		if count < highestCount && p.counting.Float()*float64(max(count-firstCount, 0)*logFactor+1) < 1 {
			count++
		}
		r.setCount(p.time(), count)
	}
}

func (p *sampled) Insert(slot Slot, entry Entry) {
	extend(&p.records, slot)
	r := &p.records[slot]
	r.generation++
	switch p.ordering {
	case byIdleTime:
		r.setMark(ticks(p.time(), time.Second))
	case byFrequency:
		r.setCount(p.time(), firstCount)
	case byExpiry:
		r.setMark(ticks(entry.Expires, time.Millisecond))
	}
	p.randomPolicy.Insert(slot, entry)
}

func (p *sampled) Replace(slot Slot, entry Entry) {
	p.Hit(slot)
	p.SetExpiry(slot, entry)
}

func (p *sampled) SetExpiry(slot Slot, entry Entry) {
	if p.ordering == byExpiry {
		p.records[slot].setMark(ticks(entry.Expires, time.Millisecond))
	}
	p.randomPolicy.Replace(slot, entry)
}

func (p *sampled) Evict() Slot {
	for len(p.eligible) > 0 {
		p.sample()
		for p.pool.size > 0 {
			if best := p.pool.takeBest(); p.position[best.slot] != 0 && p.records[best.slot].generation == best.generation {
				p.Remove(best.slot)
				return best.slot
			}
		}
	}
	return 0
}

// sample loads all its entries before it looks at any, so that their waits for memory overlap.
func (p *sampled) sample() {
	var slots [samples]Slot
	var records [samples]record
	count := min(samples, len(p.eligible))
	for i := range count {
		if slots[i] = p.eligible[i]; len(p.eligible) > samples {
			slots[i] = p.draw()
		}
		records[i] = p.records[slots[i]]
	}
	p.prefetched = max(p.prefetched-1, 0)
	now := p.clock()
	for i, r := range records[:count] {
		if score := p.score(r, now); p.pool.wants(score) {
			p.pool.add(candidate{score, slots[i], r.generation})
		}
	}
}

// clock returns the current time in the unit that score expects.
func (p *sampled) clock() int64 {
	switch p.ordering {
	case byIdleTime:
		return ticks(p.time(), time.Second)
	case byFrequency:
		return ticks(p.time(), time.Minute)
	}
	return 0
}

func (p *sampled) score(r record, now int64) int64 {
	if p.ordering == byFrequency {
		return highestCount - r.decayed(now)
	}
	return now - r.mark()
}

// Reserve implements Reserving.
func (p *sampled) Reserve(entries int) {
	flat.Reserve(&p.records, entries)
	p.randomPolicy.Reserve(entries)
}

// Load implements Loading.
func (p *sampled) Load(slot Slot) uint32 {
	if int(slot) < len(p.records) {
		return p.records[slot].lowMark
	}
	return 0
}

// Score implements Scoring.
func (p *sampled) Score(slot Slot) int64 { return p.score(p.records[slot], p.clock()) }

// SetScore implements Scoring.
func (p *sampled) SetScore(slot Slot, score int64) {
	if r := &p.records[slot]; p.ordering == byFrequency {
		r.setCount(p.time(), highestCount-score)
	} else {
		r.setMark(p.clock() - score)
	}
}

const mostPrefetched = 16

// Oldest implements Predicting. A victim is among the best of the pool, or is evicted as soon as it is sampled. So it draws the next samples
// early. That also prefetches them.
func (p *sampled) Oldest(evictions int, slots []Slot) []Slot {
	count := min(evictions-p.prefetched, mostPrefetched)
	if count <= 0 || p.pool.size <= 4 || len(p.eligible) <= samples {
		return nil
	}
	if p.prefetched == 0 {
		p.ahead = p.source
	}
	p.prefetched += count
	var coming [mostPrefetched * samples]Slot
	var records [len(coming)]record
	drawn := coming[:count*samples]
	for i := range drawn {
		drawn[i] = p.eligible[p.ahead.Below(uint64(len(p.eligible)))]
	}
	for i, slot := range drawn {
		records[i] = p.records[slot]
	}
	found, now, bar := 0, p.clock(), p.pool.at(p.pool.size-4).score
	for ; found < min(evictions, 4, len(slots)); found++ {
		slots[found] = p.pool.at(p.pool.size - 1 - uint(found)).slot
	}
	for i := 0; i < len(drawn) && found < len(slots); i++ {
		if slots[found] = drawn[i]; p.score(records[i], now) > bar {
			found++
		}
	}
	for _, slot := range slots[:found] {
		p.loaded += p.position[slot] + p.records[slot].lowMark
	}
	return slots[:found]
}

type candidate struct {
	score      int64
	slot       Slot
	generation uint16
}

// victimPool is a ring of candidates, from the worst victim to the best.
type victimPool struct {
	ring        [poolSize]candidate
	first, size uint
}

func (p *victimPool) at(rank uint) *candidate { return &p.ring[(p.first+rank)%poolSize] }

func (p *victimPool) wants(score int64) bool { return p.size < poolSize || p.at(0).score < score }

// add puts a candidate before its equals. A full pool drops its worst.
func (p *victimPool) add(c candidate) {
	if p.size < poolSize {
		p.first--
		p.size++
	}
	rank := uint(0)
	for ; rank+1 < p.size && p.at(rank+1).score < c.score; rank++ {
		*p.at(rank) = *p.at(rank + 1)
	}
	*p.at(rank) = c
}

func (p *victimPool) takeBest() candidate {
	p.size--
	return *p.at(p.size)
}
