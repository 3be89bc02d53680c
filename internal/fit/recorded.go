package fit

// This file counts the misses of the cache that a trace was recorded at.

import "github.com/cachedrill/cachedrill/workload/trace"

// outcomes counts a stretch of a trace.
type outcomes struct{ reads, writes, fills, missed, mayBeFills int64 }

func (o *outcomes) count(r *trace.Request) {
	switch {
	case r.Op == trace.Read:
		if o.reads++; r.Missed {
			o.missed++
		}
	case r.Op == trace.Fill:
		o.fills++
	case r.Op.Traffic():
		if o.writes++; r.MayBeFill {
			o.mayBeFills++
		}
	}
}

// misses is 0 for a trace that does not show them. Where reads have no recorded answer, each fill stands for a miss.
func (o outcomes) misses() int64 { return min(max(o.missed, o.fills), o.reads) }

func (o outcomes) figures() figures {
	return figures{hitRatio: 1 - float64(o.misses())/float64(o.reads), queries: float64(o.misses()+o.writes) / float64(o.reads+o.writes)}
}

// recordedFor returns the stretch that a run of the model stands for. A cold run covers only the start.
func (c *census) recordedFor(m model) outcomes {
	if m.warm || c.atStart.reads == 0 {
		return c.all
	}
	return c.atStart
}

// startsEmpty reports whether nearly every key missed or was written at first, so that none was cached from before.
func (c *census) startsEmpty() bool {
	cached, cachedReads := 0, int64(0)
	for i := range c.keys {
		if k := &c.keys[i]; k.reads > 0 && !k.loaded {
			cached, cachedReads = cached+1, cachedReads+k.reads
		}
	}
	return 50*cached < len(c.keys) && 50*cachedReads < c.all.reads
}
