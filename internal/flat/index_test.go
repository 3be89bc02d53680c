package flat

import (
	"math"
	"testing"
	"unsafe"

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
			case chance < 0.001:
				x.Rewrite(func(value uint32) uint32 { return value % 3 * value })
				for key, value := range want {
					if want[key] = value % 3 * value; want[key] == 0 {
						delete(want, key)
					}
				}
			case chance < 0.4:
				x.Delete(key)
				delete(want, key)
			default:
				if before := x.Put(key, uint32(step+1)); before != want[key] {
					t.Fatalf("seed %d, step %d: Put replaced %d, want %d", seed, step, before, want[key])
				}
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

// With a random hash, a bucket is home to a Poisson number of keys.
func TestLargeIndexIsCompactAndUnclustered(t *testing.T) {
	const keys = 1_500_000
	for _, stride := range []uint64{1, 4096, 1 << 42} {
		var x Index
		x.Reserve(keys)
		homed := make([]int, len(x.buckets))
		for i := range uint64(keys) {
			x.Put(i*stride, 1)
			homed[home(i*stride, len(x.buckets))]++
		}
		surplus, want := 0, 0.0
		for _, n := range homed {
			surplus += max(0, n-cells)
		}
		const mean = 10.0 / 3
		for n, chance := 1, math.Exp(-mean)*mean; n < 40; n, chance = n+1, chance*mean/float64(n+1) {
			want += chance * float64(max(0, n-cells)) / mean
		}
		if share := float64(surplus) / keys; share > 1.05*want || len(x.buckets)*int(unsafe.Sizeof(bucket{})) > 20*keys {
			t.Errorf("stride %d: %.4f of keys overflow, want %.4f, in %d buckets", stride, share, want, len(x.buckets))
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
