package workload

import (
	"math"
	"slices"

	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/rows"
)

// Population is the rows of one seed and the streams that ask for them. It never changes, so the
// runs of that seed may share it.
type Population struct {
	data    []Data
	kinds   []kind
	streams []Stream
	seed    uint64
	pages   *Pages // nil without a derived kind
}

// kind is one kind of data under one seed.
type kind struct {
	Data
	ids       shuffle // from rank to id
	sizes     random.Sampler
	sizeSeed  uint64
	driftSeed uint64
	fixedSize uint32 // of every row, or 0 if they differ
	attacked  []attackedRows
}

// NewPopulation takes data and streams that have passed their checks. Each stream names its data.
func NewPopulation(data []Data, streams []Stream, seed uint64) *Population {
	p := &Population{data: data, streams: allFilled(streams), seed: seed}
	for _, d := range data {
		source := random.New(seed, "rows of "+d.Name)
		k := kind{Data: d, sizes: random.NewSampler(d.ValueSize), sizeSeed: source.Uint64(), driftSeed: source.Uint64()}
		k.ids = newShuffle(uint64(d.Keys), source)
		if size := d.ValueSize.Constant; size != nil && d.recorded == nil {
			k.fixedSize = uint32(*size)
		}
		for _, s := range streams {
			if c := s.attackedRows(d); s.Data == d.Name && (c.size > 0 || c.stock > 0) {
				k.attacked = append(k.attacked, c)
				if c.size > 0 {
					k.fixedSize = 0
				}
			}
		}
		p.kinds = append(p.kinds, k)
	}
	if slices.ContainsFunc(data, Data.Derived) {
		p.pages = &Pages{population: p, data: data}
	}
	return p
}

// Data returns the kinds of data.
func (p *Population) Data() []Data { return p.data }

// With returns the same rows under other streams, as for a trial.
func (p *Population) With(streams []Stream) *Population {
	other := *p
	other.streams = allFilled(streams)
	return &other
}

func allFilled(streams []Stream) (filled []Stream) {
	for _, s := range streams {
		filled = append(filled, s.Filled())
	}
	return filled
}

func (p *Population) dataOf(s Stream) int {
	return slices.IndexFunc(p.kinds, func(k kind) bool { return k.Name == s.Data })
}

// Key returns the key that starts with the given rank; 0 is the most popular. Beyond the starting
// rows, rank and id are the same.
func (p *Population) Key(data int, rank uint64) rows.Key {
	if ids := &p.kinds[data].ids; rank < ids.n {
		rank = ids.forward(rank)
	}
	return rows.NewKey(data, rank)
}

// Rank is the inverse of Key.
func (p *Population) Rank(key rows.Key) uint64 {
	if ids := &p.kinds[key.Data()].ids; key.ID() < ids.n {
		return ids.backward(key.ID())
	}
	return key.ID()
}

// Size returns the bytes of the row's value.
func (p *Population) Size(key rows.Key) uint32 {
	k := &p.kinds[key.Data()]
	if k.fixedSize != 0 {
		return k.fixedSize
	}
	for _, c := range k.attacked {
		if c.size > 0 && c.contains(p.Rank(key)) {
			return uint32(c.size)
		}
	}
	if k.recorded != nil {
		if rank, sizes := p.Rank(key), k.recorded.sizes; rank < uint64(len(sizes)) && sizes[rank] > 0 {
			return sizes[rank]
		}
	}
	return uint32(min(k.sizes.For(random.Mix(key.ID()^k.sizeSeed)), math.MaxUint32))
}

// Row returns the row as it is at the start.
func (p *Population) Row(key rows.Key) rows.Value {
	k := &p.kinds[key.Data()]
	value := rows.Value{Number: int64(k.Stock)}
	for i := range k.attacked {
		if c := &k.attacked[i]; c.stock > 0 && c.contains(p.Rank(key)) {
			value.Number = int64(c.stock)
			break
		}
	}
	if k.fixedSize != 0 { // as Size would say, without the call
		return value.WithSize(int64(k.fixedSize))
	}
	return value.WithSize(int64(p.Size(key)))
}
