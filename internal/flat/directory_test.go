package flat

import (
	"maps"
	"slices"
	"testing"

	"github.com/cachedrill/cachedrill/internal/random"
)

func TestScatterIsAPermutationThatLeavesHigherKeysOut(t *testing.T) {
	for _, below := range []uint64{0, 1, 2, 3, 1000, 1 << 16} {
		s, seen := NewScatter(below), map[uint64]bool{}
		for key := range s.Size() {
			seen[s.Place(key)] = true
			if s.Place(key) >= s.Size() || s.Place(key+s.Size()) < s.Size() {
				t.Fatalf("below %d: key %d is misplaced", below, key)
			}
		}
		if s.Size() < below || uint64(len(seen)) != s.Size() {
			t.Errorf("below %d: %d keys have %d places", below, s.Size(), len(seen))
		}
	}
}

func TestDirectoryEqualsAMap(t *testing.T) {
	for seed := range uint64(40) {
		source, want := random.New(seed, "operations"), map[uint64]uint32{}
		order := NewScatter(1 + source.Below(3000))
		from := source.Below(order.Size())
		var d Directory
		if d.Reserve(int(order.Size()), Span{order, from, from + 1 + source.Below(order.Size()-from)}); !d.Direct() {
			t.Fatalf("seed %d: no key has its own cell", seed)
		}
		for step := range uint32(5000) {
			key := source.Below(2 * order.Size())
			if d.Get(key) != want[key] || d.Own(key)+d.Hashed().Get(key) != want[key] {
				t.Fatalf("seed %d, step %d: the directory and the map differ", seed, step)
			}
			if want[key] == 0 {
				want[key] = step + 1
				d.Add(key, step+1)
			} else {
				delete(want, key)
				d.Delete(key)
			}
		}
		var values []uint32
		for part := range d.Parts() {
			values = d.AppendPart(values, part)
		}
		if slices.Sort(values); !slices.Equal(values, slices.Sorted(maps.Values(want))) {
			t.Errorf("seed %d: the parts hold %d values, not the map's %d", seed, len(values), len(want))
		}
	}
}

func TestDirectoryFollowsTheKeysInUse(t *testing.T) {
	var d Directory
	if d.Reserve(100_000, NewScatter(1e9).Whole()); d.Direct() {
		t.Error("a billion keys got cells for the sake of 100,000")
	}
}

// The expiry sweep takes whole parts, so large ones would carry it past the end of its round.
func TestAPartHoldsNoMoreThanABucketEvenIfEveryCellIsUsed(t *testing.T) {
	const keys = 1 << 12
	var d Directory
	d.Reserve(keys, NewScatter(keys).Whole())
	for key := range uint64(keys) {
		d.Add(key, 1)
	}
	for part := range d.Parts() {
		if held := len(d.AppendPart(nil, part)); held > cells {
			t.Fatalf("part %d holds %d values", part, held)
		}
	}
}
