package builtin

import (
	"math"

	. "github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/units"
)

var bloomPart = Part{
	Name: "bloom", Role: Defence,
	Summary:   "A Bloom filter of the keys that exist turns the others away before the database.",
	Guarantee: "At 10 bits a key, under 1% of unknown keys get a query, whether or not they repeat.",
	Failure:   "A new row is \"not found\" wherever its mark has not arrived, a deleted one passes until a rebuild, and each build reads the whole table.",
	New:       func() Options { return &bloom{} },
}

type bloom struct {
	BitsPerKey float64 `yaml:"bits_per_key" default:"10" min:"1" max:"64" doc:"for each row at the start; later rows fill it further"`
	membershipOptions
}

func (d *bloom) Build(b *Builder) {
	spec := bloomFilter("bloom filter", units.Count(b.Keys+b.Inserted), d.BitsPerKey)
	d.build(b, spec, int64(spec.Bits/8))
}

// bloomFilter sizes a filter, with the number of hashes that gives it the fewest false positives.
func bloomFilter(name string, keys units.Count, bitsPerKey float64) StoreSpec {
	return StoreSpec{
		Name: name, Kind: Filter,
		Bits:   uint(math.Ceil(float64(max(keys, 1)) * bitsPerKey)),
		Hashes: uint(math.Round(bitsPerKey * math.Ln2)),
	}
}
