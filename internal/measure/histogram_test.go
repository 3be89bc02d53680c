package measure

import (
	"math"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestQuantilesAreWithinABucketOfASortedList(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.Int64Range(0, 1<<55), 1, 200).Draw(t, "values")
		var h, other histogram
		other.add(time.Hour, 3)
		other.reset()
		for i, value := range values {
			[]*histogram{&h, &other}[i%2].add(time.Duration(value), 1)
		}
		h.merge(&other)
		slices.Sort(values)
		for _, q := range []float64{0.5, 0.99, 1} {
			want := time.Duration(values[int(math.Ceil(q*float64(len(values))))-1]).Seconds()
			if got := h.quantile(q); math.Abs(got-want) > want/(1<<subBits) || q == 1 && got != want {
				t.Fatalf("quantile(%v) = %v, want %v", q, got, want)
			}
		}
	})
}
