package workload

import (
	"math"
	"math/bits"
	"time"

	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/units"
)

// Drift changes which keys are popular in a stream, over time.
type Drift struct {
	Share units.Ratio    `yaml:"share" required:"true" above:"0%" doc:"the share of ranks that pass to another key each time"`
	Every time.Duration  `yaml:"every" required:"true" above:"0s" doc:"the time between changes"`
	At    *time.Duration `yaml:"at" min:"0s" doc:"when it starts: the first change comes one period later. Without it the favourites have changed all along"`
}

func (s Stream) driftsAllAlong() bool { return s.Drift != nil && s.Drift.At == nil && s.Standing() }

const minDriftKeys = 100

// drifter changes which key has which rank, without a table. Think of the ranks written row by row into a square. At
// each change some of the columns, taking turns, rotate by a random amount. So every key keeps exactly one rank, and
// the distribution over the ranks stays the same.
type drifter struct {
	Drift
	keys       uint64
	columnBits int
	seed       uint64 // of the data, so that streams with the same drift move together
}

func newDrifter(d Drift, keys, seed uint64) *drifter {
	return &drifter{Drift: d, keys: keys, columnBits: bits.Len64(keys) / 2, seed: seed}
}

func (p *Population) drifterOf(s Stream) *drifter {
	k, drift := &p.kinds[p.dataOf(s)], *s.Drift
	if drift.At == nil && !s.Standing() {
		drift.At = new(time.Duration)
	}
	return newDrifter(drift, uint64(k.Keys), k.driftSeed)
}

// changes returns how many changes there have been since 0s. It is negative before then.
func (d *drifter) changes(now time.Duration) time.Duration {
	switch {
	case d.At != nil:
		return max(now-*d.At, 0) / d.Every
	case now < 0:
		return (now+1)/d.Every - 1
	default:
		return now / d.Every
	}
}

// move returns the rank at 0s of the key that holds the given rank now.
func (d *drifter) move(rank uint64, now time.Duration) uint64 {
	column := rank & (1<<d.columnBits - 1)
	// Multiples of the golden ratio spread any run of columns evenly over the turns.
	turn := float64((column*0x9e3779b97f4a7c15+d.seed)>>11) * 0x1p-53
	rotations := uint64(int64(math.Floor(float64(d.changes(now))*float64(d.Share) + turn)))
	if rotations == 0 {
		return rank
	}
	height := (d.keys-1-column)>>d.columnBits + 1
	by, _ := bits.Mul64(random.Mix(random.Mix(d.seed+rotations)+column), height)
	row := rank>>d.columnBits + by
	return min(row, row-height)<<d.columnBits | column
}
