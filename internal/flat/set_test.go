package flat

import (
	"math/rand/v2"
	"testing"
)

func TestSetEqualsAMap(t *testing.T) {
	for seed := range uint64(100) {
		r := rand.New(rand.NewPCG(seed, 0))
		set, want := Set{First: 100 * r.Uint64N(2)}, map[uint64]bool{}
		for range 200 {
			key := r.Uint64N(600) + r.Uint64N(2)*r.Uint64N(2)<<40
			switch r.IntN(8) {
			case 0:
				count := r.Uint64N(1 << r.IntN(9))
				set.Add(key, count)
				for i := range count {
					want[key+i] = true
				}
			case 1:
				set = set.Clone()
			case 2, 3, 4:
				set.Delete(key)
				delete(want, key)
			}
			if set.Has(key) != want[key] || set.Len() != len(want) {
				t.Fatalf("seed %d: key %d is there: %v, among %d; want %v among %d", seed, key, set.Has(key), set.Len(), want[key], len(want))
			}
		}
	}
}
