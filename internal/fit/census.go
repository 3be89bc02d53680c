package fit

import (
	"cmp"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/cachedrill/cachedrill/internal/flat"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/workload/trace"
)

// listed is how many keys, prefixes or TTLs a list shows.
const listed = 10

// census counts a trace by key, operation and time.
type census struct {
	index    flat.Index // to keys, from 1
	keys     []key
	names    []byte
	ops      [trace.Expire + 1]int64
	ttls     map[float64]int64
	timeline timeline

	start        []trace.Request // the first requests, for the simulator
	all, atStart outcomes
	fillTimes    []float64 // from some keys' only read to their fill, in seconds
}

// simulatedRequests bounds each of the runs that check a scenario. Idle seconds cost time too, so mostSeconds is a second bound.
const simulatedRequests = 500_000

type key struct {
	id               uint64
	reads, writes    int64
	nameAt           int
	lastRead         time.Duration
	fills, missed    uint32
	stores, renewals uint32  // writes that are no deletes, and commands that only set a TTL
	ttl              float32 // the last that it was given
	size             uint32  // the largest that was stated
	firstSize        uint32  // stated or guessed
	nameLength       uint16  // 0 if the id is the name
	loaded           bool    // it missed, or was stored, within its first reads
}

// playedSize is the size that the key has when the trace is a stream.
func (k *key) playedSize() uint32 { return k.firstSize }

func (k *key) statedSize() uint32 { return k.size }

func (k *key) requests() int64 { return k.reads + k.writes }

func (c *census) key(id uint64) *key {
	at := c.index.Get(id)
	if at == 0 {
		c.keys = append(c.keys, key{id: id})
		at = uint32(len(c.keys))
		c.index.Put(id, at)
	}
	return &c.keys[at-1]
}

// earlyReads allows for the reads of a hot key that come before its first fill.
const earlyReads = 20

const longestName = 200

func (c *census) learnName(id uint64, name []byte) {
	if k := c.key(id); k.nameLength == 0 {
		name = name[:min(len(name), longestName)]
		k.nameAt, k.nameLength, c.names = len(c.names), uint16(len(name)), append(c.names, name...)
	}
}

func (c *census) name(k *key) string {
	if k.nameLength == 0 {
		return strconv.FormatUint(k.id, 10)
	}
	name := string(c.names[k.nameAt:][:k.nameLength])
	if !utf8.ValidString(name) {
		return strconv.Quote(name)
	}
	return name
}

func (c *census) count(requests []trace.Request) {
	for i := range requests {
		r := &requests[i]
		if r.TTL > 0 && r.Op != trace.Read {
			c.ttls[threeDigits(float64(r.TTL))]++
		}
		k := c.key(r.Key)
		if !r.Guessed {
			k.size = max(k.size, r.Size)
		}
		k.loaded = k.loaded || k.reads < earlyReads && (r.Missed || r.Op != trace.Read && r.Op != trace.Expire)
		c.countFor(k, r)
		early := len(c.start) < simulatedRequests && r.Time < mostSeconds*time.Second
		if c.all.count(r); early {
			c.atStart = c.all
		}
		if r.Op.Traffic() {
			c.timeline.count(r.Time)
			k.firstSize = cmp.Or(k.firstSize, r.Size)
			if early {
				c.start = append(c.start, *r)
			}
		}
	}
}

func (c *census) countFor(k *key, r *trace.Request) {
	const enoughFills = 20_000
	if r.TTL > 0 && r.Op != trace.Read {
		k.ttl = r.TTL
	}
	switch r.Op {
	case trace.Read:
		if k.reads, k.lastRead = k.reads+1, r.Time; r.Missed {
			k.missed++
		}
	case trace.Fill:
		if k.fills++; k.reads == 1 && k.fills == 1 && len(c.fillTimes) < enoughFills {
			c.fillTimes = append(c.fillTimes, (r.Time - k.lastRead).Seconds())
		}
	case trace.Expire:
		k.renewals++
	case trace.Delete:
		k.writes++
	default:
		k.writes, k.stores = k.writes+1, k.stores+1
	}
}

// threeDigits rounds a TTL that is no whole number of seconds, as one given by its end is.
func threeDigits(seconds float64) float64 {
	if seconds == math.Round(seconds) {
		return seconds
	}
	return digits(seconds, 3)
}

func (c *census) requests() int64 {
	return c.ops[trace.Read] + c.ops[trace.Write] + c.ops[trace.Increment] + c.ops[trace.Delete]
}

func (c *census) commonTTLs() []results.FitTTL {
	all, total := []results.FitTTL{}, int64(0)
	for _, n := range c.ttls {
		total += n
	}
	for _, ttl := range slices.Sorted(maps.Keys(c.ttls)) {
		all = append(all, results.FitTTL{TTL: ttl, Share: float64(c.ttls[ttl]) / float64(total)})
	}
	slices.SortStableFunc(all, func(a, b results.FitTTL) int { return cmp.Compare(b.Share, a.Share) })
	return all[:min(len(all), listed)]
}

func (c *census) describe(k *key) results.FitKey {
	return results.FitKey{Key: c.name(k), Requests: k.requests(), Size: int64(k.size)}
}

// top returns the keys with the highest score above 0; among equals, the first seen.
func (c *census) top(score func(*key) int64) []results.FitKey {
	var best []*key
	for i := range c.keys {
		k, at := &c.keys[i], len(best)
		for at > 0 && score(best[at-1]) < score(k) {
			at--
		}
		if at < listed && score(k) > 0 {
			best = slices.Insert(best[:min(len(best), listed-1)], at, k)
		}
	}
	described := []results.FitKey{}
	for _, k := range best {
		described = append(described, c.describe(k))
	}
	return described
}

// prefixPattern takes up to three leading parts that name a kind of key. A part with digits is an id, unless it only ends in one, as v2 does.
var prefixPattern = regexp.MustCompile(`^(db\d+/)?/?([^\d:/|._-]+\d?[:/|._-]+){0,3}`)

const mostPrefixes = 10_000

func (c *census) prefixes() []results.FitPrefix {
	all, places := []results.FitPrefix{}, map[string]int{}
	for i := range c.keys {
		k, prefix := &c.keys[i], ""
		if k.nameLength > 0 {
			prefix = prefixOf(c.names[k.nameAt:][:k.nameLength])
		}
		if _, known := places[prefix]; !known && len(all) >= mostPrefixes {
			prefix = ""
		}
		if _, known := places[prefix]; !known {
			places[prefix] = len(all)
			all = append(all, results.FitPrefix{Prefix: prefix, Hottest: c.describe(k), Biggest: c.describe(k)})
		}
		p := &all[places[prefix]]
		p.Keys, p.Requests, p.Bytes = p.Keys+1, p.Requests+k.requests(), p.Bytes+int64(k.size)
		if k.requests() > p.Hottest.Requests {
			p.Hottest = c.describe(k)
		}
		if int64(k.size) > p.Biggest.Size {
			p.Biggest = c.describe(k)
		}
	}
	// The list has the busiest prefixes, and then the heaviest of the rest.
	slices.SortStableFunc(all, func(a, b results.FitPrefix) int { return cmp.Compare(b.Requests, a.Requests) })
	slices.SortStableFunc(all[min(len(all), listed):], func(a, b results.FitPrefix) int { return cmp.Compare(b.Bytes, a.Bytes) })
	return all[:min(len(all), listed+listed/2)]
}
