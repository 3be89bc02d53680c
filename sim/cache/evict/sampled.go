package evict

import (
	"time"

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
	lottery
	ordering ordering
	now      *time.Duration
	epoch    time.Duration
	records  []record // by slot
	pool     victimPool
	counting random.Source

	ahead    random.Source // the source, after the evictions that were foreseen
	foreseen int
	loaded   uint32 // keeps the loads of Oldest from being optimised away
}

// record is one word, since each sample waits for one. Its mark is the second of the entry's last
// use, the minute of its last use and its count, or the millisecond of its expiry.
type record struct {
	lowMark  uint32
	highMark uint16
	tenancy  uint16 // counts the slot's entries, which tells whether a candidate is still there
}

const countBits = 8

func (r record) mark() int64         { return int64(r.highMark)<<32 | int64(r.lowMark) }
func (r *record) setMark(mark int64) { r.lowMark, r.highMark = uint32(mark), uint16(mark>>32) }

func (r *record) setCount(now time.Duration, count int64) {
	r.setMark(beats(now, time.Minute)<<countBits | count)
}

// beats reads a coarse clock at an instant, which may be negative.
func beats(at, beat time.Duration) int64 { return int64(uint64(at+units.Never) / uint64(beat)) }

// decayed returns a count that grows with the logarithm of the entry's uses, less one for each
// minute that began since the last.
func (r record) decayed(minute int64) int64 {
	return max(0, r.mark()&highestCount-(minute-r.mark()>>countBits))
}

func newSampled(s scope, o ordering) func(Config) Policy {
	return func(c Config) Policy {
		return &sampled{lottery: newLottery(c, s), ordering: o, now: c.Now, epoch: c.Epoch, counting: random.New(c.Seed, "counts")}
	}
}

func (p *sampled) time() time.Duration { return *p.now + p.epoch }

func (p *sampled) Hit(slot Slot) {
	r := &p.records[slot]
	switch p.ordering {
	case byIdleTime:
		r.setMark(beats(p.time(), time.Second))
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
	r.tenancy++
	switch p.ordering {
	case byIdleTime:
		r.setMark(beats(p.time(), time.Second))
	case byFrequency:
		r.setCount(p.time(), firstCount)
	case byExpiry:
		r.setMark(beats(entry.Expires, time.Millisecond))
	}
	p.lottery.Insert(slot, entry)
}

func (p *sampled) Replace(slot Slot, entry Entry) {
	p.Hit(slot)
	p.SetExpiry(slot, entry)
}

func (p *sampled) SetExpiry(slot Slot, entry Entry) {
	if p.ordering == byExpiry {
		p.records[slot].setMark(beats(entry.Expires, time.Millisecond))
	}
	p.lottery.Replace(slot, entry)
}

func (p *sampled) Evict() Slot {
	for len(p.eligible) > 0 {
		p.sample()
		for p.pool.size > 0 {
			if best := p.pool.takeBest(); p.position[best.slot] != 0 && p.records[best.slot].tenancy == best.tenancy {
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
	p.foreseen = max(p.foreseen-1, 0)
	now := p.clock()
	for i, r := range records[:count] {
		if score := p.score(r, now); p.pool.wants(score) {
			p.pool.add(candidate{score, slots[i], r.tenancy})
		}
	}
}

// clock returns the present as score takes it.
func (p *sampled) clock() int64 {
	switch p.ordering {
	case byIdleTime:
		return beats(p.time(), time.Second)
	case byFrequency:
		return beats(p.time(), time.Minute)
	}
	return 0
}

func (p *sampled) score(r record, now int64) int64 {
	if p.ordering == byFrequency {
		return highestCount - r.decayed(now)
	}
	return now - r.mark()
}

const mostForeseen = 16

// Oldest implements Predicting. Most victims are taken as soon as they are sampled, so it looks at
// the samples to come, which also loads them.
func (p *sampled) Oldest(evictions int, slots []Slot) []Slot {
	count := min(evictions-p.foreseen, mostForeseen)
	if count <= 0 || p.pool.size <= 4 || len(p.eligible) <= samples {
		return nil
	}
	if p.foreseen == 0 {
		p.ahead = p.source
	}
	p.foreseen += count
	var coming [mostForeseen * samples]Slot
	var records [len(coming)]record
	drawn := coming[:count*samples]
	for i := range drawn {
		drawn[i] = p.eligible[p.ahead.Below(uint64(len(p.eligible)))]
	}
	for i, slot := range drawn {
		records[i] = p.records[slot]
	}
	found, now, bar := 0, p.clock(), p.pool.at(p.pool.size-4).score
	for i := 0; i < len(drawn) && found < len(slots); i++ {
		if slots[found] = drawn[i]; p.score(records[i], now) > bar {
			found++
		}
	}
	for _, slot := range slots[:found] {
		p.loaded += p.position[slot]
	}
	return slots[:found]
}

type candidate struct {
	score   int64
	slot    Slot
	tenancy uint16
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
