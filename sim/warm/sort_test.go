package warm

import (
	"slices"
	"testing"
	"time"

	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/workload"
)

func TestSortByTimeEqualsTheLibrarySort(t *testing.T) {
	source := random.New(1, "sort")
	for range 200 {
		arrivals, spread := make([]workload.Arrival, source.Below(3000)), 1+source.Below(55)
		var want, got []time.Duration
		for i := range arrivals {
			arrivals[i].At = -time.Duration(source.Below(1 << source.Below(spread)))
			want = append(want, arrivals[i].At)
		}
		sortByTime(arrivals, func() {})
		for _, a := range arrivals {
			got = append(got, a.At)
		}
		if slices.Sort(want); !slices.Equal(got, want) {
			t.Fatalf("%d arrivals came out in another order", len(arrivals))
		}
	}
}
