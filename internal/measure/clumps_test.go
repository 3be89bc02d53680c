package measure

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/cachedrill/cachedrill/rows"
)

// The slow way keeps every incident apart. Each pair shares a slot once in `slots` times.
func TestSlotsGiveTheSquaresOfAMapOfIncidents(t *testing.T) {
	source := rand.New(rand.NewPCG(1, 2))
	for _, incidents := range []int{1, 5, 30} {
		var got, want float64
		for range 500 {
			var halves [2]sizes
			exact := map[uint64]float64{}
			for range incidents {
				cause := ofRow(rows.NewKey(0, source.Uint64N(20)), time.Duration(source.Int64N(1e11)))
				for range 1 + int(10*source.ExpFloat64()) {
					halves[source.IntN(2)].add(cause, 1)
					exact[cause]++
				}
			}
			halves[0].merge(&halves[1])
			var total, squares float64
			for _, size := range exact {
				total, squares = total+size, squares+size*size
			}
			if halves[0].squares() < squares {
				t.Fatalf("got %v, which is less than the exact %v", halves[0].squares(), squares)
			}
			got, want = got+halves[0].squares(), want+squares+(total*total-squares)/slots
		}
		if math.Abs(got/want-1) > 0.02 {
			t.Errorf("%d incidents: got %v, want %v", incidents, got, want)
		}
	}
}

func TestPooledPercentilesAreThoseOfAllLengthsSorted(t *testing.T) {
	source := rand.New(rand.NewPCG(3, 4))
	for _, most := range []int{2, 30, 3000} {
		var runs []Lengths
		var all []float64
		for range 200 {
			var c censored
			scale := 1 + 9*source.Float64()
			for range 1 + source.IntN(most) {
				length := time.Duration(scale * source.ExpFloat64() * 1e9)
				c.add(length, 2*length, 1)
				all = append(all, length.Seconds())
			}
			runs = append(runs, c.lengths())
		}
		slices.Sort(all)
		for _, share := range []float64{0.5, 0.99} {
			want := all[int(math.Ceil(share*float64(len(all))))-1]
			if seen, most := Pooled(runs, share, false), Pooled(runs, share, true); math.Abs(seen/want-1) > 0.03 || math.Abs(most/want-2) > 0.06 {
				t.Errorf("%d lengths at %v: got %v and %v, want %v and twice that", len(all), share, seen, most, want)
			}
		}
	}
}

func TestWhichAgesTheEndCutsShort(t *testing.T) {
	const s, end = time.Second, 100 * time.Second
	for name, c := range map[string]struct {
		windows      []Span
		greatestAge  float64
		ofMax, ofP99 float64
	}{
		"all closed":                     {[]Span{{10 * s, 50 * s}}, 39, 0, 0},
		"a young one among mended ones":  {[]Span{{10 * s, 50 * s}, {99 * s, 399 * s}}, 39, 0, 0},
		"staleness that is building up":  {[]Span{{10 * s, 12 * s}, {20 * s, 320 * s}}, 79, 300, 300},
		"staleness that was there first": {[]Span{{-150 * s, 150 * s}, {90 * s, 390 * s}}, 249, 300, 0},
	} {
		var ages openAges
		for _, open := range c.windows {
			ages.addWindow(open, end)
		}
		if ofMax, ofP99 := ages.ceiling(1, c.greatestAge), ages.ceiling(0.99, c.greatestAge); ofMax != c.ofMax || ofP99 != c.ofP99 {
			t.Errorf("%s: the ceilings are %v and %v, want %v and %v", name, ofMax, ofP99, c.ofMax, c.ofP99)
		}
	}
}
