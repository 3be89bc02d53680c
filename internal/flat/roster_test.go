package flat

import (
	"slices"
	"testing"

	"github.com/cachedrill/cachedrill/internal/random"
)

func TestRosterTakesTheKeyOfAnEmptySlot(t *testing.T) {
	r := NewRoster()
	slot := r.Add(noKey)
	found := r.Find(noKey)
	if r.Remove(slot); found != slot || r.Find(noKey) != 0 || r.Keys().Holds(slot, noKey) || r.Keys().Holds(0, noKey) {
		t.Errorf("found %d for slot %d, or it stayed", found, slot)
	}
}

func TestRosterEqualsAMap(t *testing.T) {
	for seed := range uint64(60) {
		r, source := NewRoster(), random.New(seed, "operations")
		want, owners, most := map[uint64]uint32{}, map[uint32]uint64{}, 0
		keys, shift := 1+source.Below(1<<(seed%14)), source.Below(50)
		var guess [1]uint32
		for step := range 10_000 {
			key := source.Below(keys) << shift
			r.Guess([]uint64{key}, guess[:])
			other := uint32(source.Below(uint64(most + 1)))
			if r.Find(key) != want[key] || r.Keys().Holds(guess[0], key) != (guess[0] != 0 && guess[0] == want[key]) ||
				r.Keys().Holds(other, key) != (other != 0 && other == want[key]) || r.Len() != len(want) {
				t.Fatalf("seed %d, step %d: the roster and the map differ", seed, step)
			}
			if slot := want[key]; slot != 0 {
				r.Remove(slot)
				delete(want, key)
				delete(owners, slot)
				continue
			}
			slot := r.Add(key)
			most = max(most, len(want)+1)
			if _, taken := owners[slot]; taken || slot == 0 || int(slot) > most {
				t.Fatalf("seed %d, step %d: slot %d", seed, step, slot)
			}
			want[key], owners[slot] = slot, key
		}
		for slot := range owners {
			r.Remove(slot)
		}
		if r.sweep(); slices.Max(r.groups) != 0 {
			t.Errorf("seed %d: an emptied roster has marks left", seed)
		}
	}
}
