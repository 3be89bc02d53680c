package workload

import (
	"time"

	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/rows"
)

// sender makes the requests of one stream.
type sender struct {
	clock  clock
	random random.Source // for everything but times
	stream uint16
	base   rows.Key // id 0 of its data
	batch  int

	// A request's operation is the first whose bound is above 32 random bits.
	bounds   [operations]uint64
	readBack uint64 // a write is read back if 32 random bits are below this

	reads, writes *rankSampler
	aimsDeletes   bool // they follow `writes` instead of being uniform
	drift         *drifter
	attack        idPicker
	ids           *shuffle
	existing      *existingRows
	player        *player // of a trace

	readIDs   [256]uint64 // of a plain stream, drawn ahead
	readsLeft uint16
	ranking   random.Source // for readIDs

	think random.Sampler
}

func (g *Generator) newSender(index int, s Stream, purpose string) *sender {
	p := g.population
	data := p.dataOf(s)
	k := &p.kinds[data]
	keys := uint64(k.Keys)
	n := &sender{
		random:  random.New(p.seed, purpose+" keys of "+s.Name),
		ranking: random.New(p.seed, purpose+" reads of "+s.Name),
		stream:  uint16(index), base: rows.NewKey(data, 0), batch: s.Batch, bounds: s.mix().bounds(),
		readBack: uint64(s.ReadBack.Share * (1 << 32)), ids: &k.ids, existing: g.existing[data],
	}
	if s.Think != nil {
		n.think = random.NewSampler(*s.Think)
	}
	if s.Popularity != nil {
		n.reads = newRankSampler(rankDistribution{*s.Popularity, keys})
		n.writes = n.reads
	}
	if s.WritePopularity != nil {
		n.writes, n.aimsDeletes = newRankSampler(rankDistribution{*s.WritePopularity, keys}), true
	}
	if s.Drift != nil {
		n.drift = p.drifterOf(s)
	}
	if r, ok := s.attack().(keyPicker); ok {
		n.attack = r.picker(keys, &n.random)
	} else if c := s.attackedRows(k.Data); c.count > 0 {
		n.attack = func(source *random.Source) (uint64, bool) {
			return k.ids.forward(c.first + source.Below(c.count)), true
		}
	}
	return n
}

// bounds divides by the sum so that the last operation with a share ends exactly at 2³².
func (m Mix) bounds() (bounds [operations]uint64) {
	var upTo [operations]float64
	sum := 0.0
	for op, share := range m.shares() {
		sum += float64(share)
		upTo[op] = sum
	}
	for op := range bounds {
		bounds[op] = uint64(upTo[op] / sum * (1 << 32))
	}
	return bounds
}

// request appends one request. It appends nothing once an attack has run out of keys.
func (n *sender) request(now time.Duration, out []Arrival) []Arrival {
	word := n.random.Uint64()
	a := Arrival{At: now, Route: uint16(word), Stream: n.stream}
	if word>>32 >= n.bounds[rows.Read] {
		n.write(&a, word>>32)
		return append(out, a)
	}
	first := len(out)
	for range n.batch {
		id, ok := n.choose(n.reads, now)
		if !ok {
			break
		}
		a.Key = n.base | rows.Key(id)
		out = append(out, a)
	}
	for i := first; i < len(out); i++ {
		out[i].More = uint16(len(out) - 1 - i)
	}
	return out
}

// write fills in the operation, key and marks of a request that is no read.
func (n *sender) write(a *Arrival, chance uint64) {
	for chance >= n.bounds[a.Op] {
		a.Op++
	}
	if n.random.Uint64()>>32 < n.readBack {
		a.Marks = ReadBack
	}
	var id uint64
	switch {
	case a.Op == rows.Insert:
		id = n.existing.insert(a.At)
	case a.Op == rows.Delete && !n.aimsDeletes:
		id = n.existing.pick(n.random.Uint64())
	default:
		id, _ = n.choose(n.writes, a.At) // attacks that run out only read
	}
	n.account(a.Op, id)
	a.Key = n.base | rows.Key(id)
}

// account notes which rows exist after a write.
func (n *sender) account(op rows.Op, id uint64) {
	switch op {
	case rows.Delete:
		n.existing.remove(id)
	case rows.Update, rows.Increment:
		n.existing.revive(id)
	}
}

// choose returns an id by the stream's attack, or else by the given popularity.
func (n *sender) choose(ranks *rankSampler, now time.Duration) (id uint64, ok bool) {
	if n.attack != nil {
		return n.attack(&n.random)
	}
	rank := ranks.draw(&n.random)
	if n.drift != nil {
		rank = n.drift.move(rank, now)
	}
	if ranks.latest {
		// New rows come first, the newest at the top, and push the starting ranking down.
		added := n.existing.total - n.ids.n
		if added > 0 && now < n.existing.added {
			added-- // the open loops are generated ahead of a closed loop, so the newest insert has not happened yet
		}
		if rank < added {
			return n.ids.n + added - 1 - rank, true
		}
		rank -= added
	}
	return n.ids.forward(rank), true
}

// plain reports whether the stream's reads need nothing but a rank, as most streams' do.
func (n *sender) plain() bool {
	return n.batch == 1 && n.attack == nil && n.drift == nil && (n.reads == nil || !n.reads.latest)
}

// fillPlain is request and clock.advance for a plain stream, in a loop that the simulator's speed
// depends on. It makes at least one request, and goes on while they come before limit.
func (n *sender) fillPlain(buf []Arrival, limit float64) int {
	c := &n.clock
	for i := range buf {
		word, a := n.random.Uint64(), &buf[i]
		*a = Arrival{At: instant(c.next), Route: uint16(word), Stream: n.stream}
		if word>>32 >= n.bounds[rows.Read] {
			n.write(a, word>>32)
		} else {
			if n.readsLeft == 0 {
				n.drawReads()
			}
			n.readsLeft--
			a.Key = n.base | rows.Key(n.readIDs[uint8(n.readsLeft)])
		}
		if c.draw(); c.next >= c.flatUntil {
			c.settle()
		}
		if c.next >= limit {
			return i + 1
		}
	}
	return len(buf)
}

func (n *sender) drawReads() {
	n.reads.fill(&n.ranking, n.readIDs[:])
	n.ids.forwardAll(n.readIDs[:])
	n.readsLeft = uint16(len(n.readIDs))
}
