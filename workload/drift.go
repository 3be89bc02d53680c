package workload

import (
	"math"
	"math/bits"
	"time"

	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/units"
)

// Drift changes a stream's favourites.
type Drift struct {
	Share units.Ratio   `yaml:"share" required:"true" above:"0%" doc:"the share of ranks that pass to another key each time"`
	Every time.Duration `yaml:"every" required:"true" above:"0s" doc:"the time between changes"`
}

const minDriftKeys = 100

// drifter moves ranks without a table. Think of the ranks written row by row into a square: at each
// change a share of the columns, in turn, rotate by a random amount. Every key thus keeps exactly
// one rank, and the law of popularity stays what it was.
type drifter struct {
	Drift
	keys       uint64
	columnBits int
	seed       uint64 // of the data, so that streams with the same drift move together
}

func newDrifter(d Drift, keys, seed uint64) *drifter {
	return &drifter{Drift: d, keys: keys, columnBits: bits.Len64(keys) / 2, seed: seed}
}

// move returns the starting rank of the key that holds the given rank now.
func (d *drifter) move(rank uint64, now time.Duration) uint64 {
	if now < d.Every {
		return rank
	}
	column := rank & (1<<d.columnBits - 1)
	// Multiples of the golden ratio spread any run of columns evenly over the turns.
	turn := float64((column*0x9e3779b97f4a7c15+d.seed)>>11) * 0x1p-53
	rotations := uint64(math.Floor(float64(now/d.Every)*float64(d.Share) + turn))
	if rotations == 0 {
		return rank
	}
	height := (d.keys-1-column)>>d.columnBits + 1
	by, _ := bits.Mul64(random.Mix(random.Mix(d.seed+rotations)+column), height)
	row := rank>>d.columnBits + by
	return min(row, row-height)<<d.columnBits | column
}
