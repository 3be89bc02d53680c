package flat

import (
	"testing"

	"github.com/cachedrill/cachedrill/internal/random"
)

func TestIndexEqualsAMap(t *testing.T) {
	for seed := range uint64(60) {
		var x Index
		source, want := random.New(seed, "operations"), map[uint64]uint32{}
		keys, shift := 1+source.Below(1<<(seed%12)), source.Below(53)
		for step := range 10_000 {
			key := source.Below(keys) << shift
			switch chance := source.Float(); {
			case chance < 0.0002:
				x.Clear()
				clear(want)
			case chance < 0.0004:
				x.Reserve(int(source.Below(2 * keys)))
			case chance < 0.4:
				x.Delete(key)
				delete(want, key)
			default:
				x.Put(key, uint32(step+1))
				want[key] = uint32(step + 1)
			}
			if other := source.Below(keys) << shift; x.Get(key) != want[key] || x.Get(other) != want[other] || x.Len() != len(want) {
				t.Fatalf("seed %d, step %d: the index and the map differ", seed, step)
			}
		}
	}
}

func TestZeroIndexIsEmpty(t *testing.T) {
	var x Index
	x.Delete(0)
	x.Clear()
	if x.Get(0) != 0 || x.Peek(7) != 0 || x.Len() != 0 {
		t.Error("it holds something")
	}
	if x.Put(0, 5); x.Peek(0) != 5 {
		t.Error("Peek does not load the only key's cell")
	}
}

// Knuth gives the mean search length of linear probing with a random hash as (1 + 1/(1-load))/2.
func TestLargeIndexIsCompactAndUnclustered(t *testing.T) {
	const keys = 1_500_000
	for _, stride := range []uint64{1, 4096, 1 << 42} {
		var x Index
		x.Reserve(keys)
		for i := range uint64(keys) {
			x.Put(i*stride, 1)
		}
		probes := 0
		for at, c := range x.cells {
			if c.value != 0 {
				probes += 1 + (at+len(x.cells)-int(home(c.key(), len(x.cells))))%len(x.cells)
			}
		}
		load, mean := float64(keys)/float64(len(x.cells)), float64(probes)/keys
		if load < 0.69 || load > 0.7 || mean > 1.05*(1+1/(1-load))/2 {
			t.Errorf("stride %d: load %.3f, %.2f probes a key", stride, load, mean)
		}
	}
}

func BenchmarkChurn(b *testing.B) {
	var x Index
	for i := uint64(0); b.Loop(); i++ {
		x.Put(i, 1)
		x.Delete(i - 100_000)
		x.Get(i - 50_000)
	}
}
