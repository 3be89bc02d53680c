package builtin

import (
	"slices"

	"github.com/cachedrill/cachedrill/rows"
	. "github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/units"
)

var chunkPart = Part{
	Name: "chunk", Role: Defence,
	Summary:   "A large value is stored in pieces on several nodes; the row's own entry is the first and names the rest.",
	Guarantee: "No node carries all of a large value's traffic.",
	Failure:   "A read takes a second round trip and needs every piece, so losing any node or piece is a miss; on one node it gains nothing.",
	New:       func() Options { return &chunk{} },
}

type chunk struct {
	Threshold units.Bytes `yaml:"threshold" default:"256KiB" min:"1B" short:"scalar" doc:"the largest piece, unless that would make over 4,096"`
}

func (d *chunk) LargeAbove() units.Bytes { return d.Threshold }

func (d *chunk) Build(b *Builder) {
	splitEntries(b)
	b.WatchCommand(LayerChunk, func(next CommandStep) CommandStep {
		return func(env Env, c Command) (Reply, error) {
			if c.Value.Size() > int64(d.Threshold) && c.Key.Space() == rows.RowSpace {
				return d.store(env, c, next)
			}
			reply, err := next(env, c)
			if err != nil || c.Verb != Get || !reply.Value.Has(rows.Pieces) {
				return reply, err
			}
			return d.gather(env, c.Key, reply.Value)
		}
	})
}

// rest returns the pieces after the first, without their values, and the size of each.
func (d *chunk) rest(key Key, size int64) ([]Item, int64) {
	count := min((size-1)/int64(d.Threshold)+1, rows.MaxParts)
	items := make([]Item, count-1)
	for i := range items {
		items[i].Key = key.In(rows.ChunkSpace, i+1)
	}
	return items, (size-1)/count + 1
}

// store splits a value into pieces, and records its whole size in the first piece's Number. A delete removes only
// that piece, and leaves the others to be overwritten or to expire.
func (d *chunk) store(env Env, c Command, next CommandStep) (Reply, error) {
	size := c.Value.Size()
	items, pieceSize := d.rest(c.Key, size)
	c.Value = c.Value.WithSize(pieceSize)
	for i := range items {
		items[i].Value, items[i].TTL = c.Value, c.TTL
	}
	c.Value = c.Value.With(rows.Pieces)
	c.Value.Number = size
	reply, err := next(env, c)
	if reply.Done {
		_, err = env.Cache().DoMany(Set, items)
	}
	return reply, err
}

func (d *chunk) gather(env Env, key Key, first Value) (Reply, error) {
	items, _ := d.rest(key, first.Number)
	items, err := env.Cache().DoMany(Get, items)
	if err != nil || slices.ContainsFunc(items, func(piece Item) bool { return !piece.Found || piece.Value.Version != first.Version }) {
		return Reply{}, err
	}
	whole := first.WithSize(first.Number).Without(rows.Pieces)
	whole.Number = items[0].Value.Number
	return Reply{Value: whole, Found: true}, nil
}
