package evict

import (
	"slices"
	"time"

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
	records  []record    // by slot
	pool     []candidate // the best victim last
}

type record struct {
	key   uint64
	time  time.Duration // of its last use; its expiry under byExpiry
	count uint8         // grows with the logarithm of its uses
}

type candidate struct {
	score int64
	key   uint64
	slot  Slot
}

func newSampled(s scope, o ordering) func(Config) Policy {
	return func(c Config) Policy {
		return &sampled{lottery: newLottery(c, s), ordering: o, now: c.Now, pool: make([]candidate, 0, poolSize)}
	}
}

// ticks counts the beats of a coarse clock between two instants, which may be negative.
func ticks(from, to, beat time.Duration) int64 {
	return int64((to+units.Never)/beat - (from+units.Never)/beat)
}

// decayed returns the entry's count less one for each minute that began since its last use.
func (p *sampled) decayed(r *record) int64 {
	return max(0, int64(r.count)-ticks(r.time, *p.now, time.Minute))
}

func (p *sampled) Hit(slot Slot) {
	r := &p.records[slot]
	switch p.ordering {
	case byIdleTime:
		r.time = *p.now
	case byFrequency:
		count := p.decayed(r)
		if count < highestCount && p.source.Float()*float64(max(count-firstCount, 0)*logFactor+1) < 1 {
			count++
		}
		r.time, r.count = *p.now, uint8(count)
	}
}

func (p *sampled) Insert(slot Slot, entry Entry) {
	extend(&p.records, slot)
	p.records[slot] = record{entry.Key, *p.now, firstCount}
	if p.ordering == byExpiry {
		p.records[slot].time = entry.Expires
	}
	p.lottery.Insert(slot, entry)
}

func (p *sampled) Replace(slot Slot, entry Entry) {
	p.Hit(slot)
	if p.ordering == byExpiry {
		p.records[slot].time = entry.Expires
	}
	p.lottery.Replace(slot, entry)
}

func (p *sampled) Evict() Slot {
	for len(p.eligible) > 0 {
		for i := range min(samples, len(p.eligible)) {
			if len(p.eligible) <= samples {
				p.consider(p.eligible[i])
			} else {
				p.consider(p.draw())
			}
		}
		for len(p.pool) > 0 {
			best := p.pool[len(p.pool)-1]
			p.pool = p.pool[:len(p.pool)-1]
			if p.position[best.slot] != 0 && p.records[best.slot].key == best.key {
				p.Remove(best.slot)
				return best.slot
			}
		}
	}
	return 0
}

func (p *sampled) score(r *record) int64 {
	switch p.ordering {
	case byIdleTime:
		return ticks(r.time, *p.now, time.Second)
	case byFrequency:
		return highestCount - p.decayed(r)
	}
	return -int64(r.time)
}

// consider puts a slot in the pool, before its equals. A full pool drops its worst victim.
func (p *sampled) consider(slot Slot) {
	r := &p.records[slot]
	c := candidate{p.score(r), r.key, slot}
	at := 0
	for at < len(p.pool) && p.pool[at].score < c.score {
		at++
	}
	if len(p.pool) < poolSize {
		p.pool = slices.Insert(p.pool, at, c)
	} else if at > 0 {
		copy(p.pool, p.pool[1:at])
		p.pool[at-1] = c
	}
}
