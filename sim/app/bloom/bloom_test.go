package bloom

import (
	"maps"
	"math/bits"
	"math/rand/v2"
	"testing"
)

// plain sets every bit as its key is added.
type plain map[uint64]bool

func positions(family *Family, key uint64) (all []uint64) {
	hash, step := walk(key)
	for i := range uint64(family.hashes) {
		position, _ := bits.Mul64(hash+i*step, family.size)
		all = append(all, position)
	}
	return all
}

func TestLateAndSharedBitsEqualPlainOnes(t *testing.T) {
	falsePositives := 0
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 0))
		family := NewFamily(300+r.UintN(500), 2, r.Uint64N(2)<<42)
		filters, plains := []*Filter{family.New(), family.New(), family.New()}, []plain{{}, {}, {}}
		add := func(i int, key uint64) {
			filters[i].Add(key)
			for _, position := range positions(family, key) {
				plains[i][position] = true
			}
		}
		for range 100 {
			i, key := r.IntN(3), family.first+r.Uint64N(250)
			switch r.IntN(10) {
			case 0: // a rebuild
				filters[i], plains[i] = family.New(), plain{}
				for id := range uint64(60) {
					add(i, family.first+id)
				}
			case 1:
				filters[i].Share(filters[0])
				plains[i] = maps.Clone(plains[0])
			case 3:
				count := r.Uint64N(40)
				filters[i].AddRun(key, count)
				for id := range count {
					for _, position := range positions(family, key+id) {
						plains[i][position] = true
					}
				}
			case 2:
				add(i, key)
			default:
				own := positions(family, key)
				want := plains[i][own[0]] && plains[i][own[1]]
				if filters[i].Has(key) != want {
					t.Fatalf("seed %d: filter %d gives %v for key %d", seed, i, !want, key)
				}
				if want && !filters[i].added.Has(key-family.first) {
					falsePositives++
				}
			}
		}
	}
	if falsePositives < 100 {
		t.Errorf("only %d answers came from the bits", falsePositives)
	}
}
