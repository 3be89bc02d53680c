package workload

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/units"
)

// showsByWalking looks through a page's members, and theirs.
func showsByWalking(p *Pages, page, key rows.Key) bool {
	return slices.ContainsFunc(p.Members(page), func(member rows.Key) bool { return member == key || showsByWalking(p, member, key) })
}

func TestAWriteChangesThePagesThatAWalkFinds(t *testing.T) {
	for seed := range uint64(20) {
		r := rand.New(rand.NewPCG(seed, 0))
		pick := []Popularity{{Shape: "uniform"}, {Zipf: new(2.0)}, {Shape: "latest"}}[seed%3]
		products := []units.Count{45, 5000}[r.IntN(2)]
		data := []Data{
			{Name: "pages", Keys: 15, BuiltFrom: []Source{{Data: "boxes", Rows: 3, Pick: pick}, {Data: "products", Rows: 1 + r.IntN(45), Pick: pick}}},
			{Name: "products", Keys: products},
			{Name: "boxes", Keys: 10, BuiltFrom: []Source{{Data: "products", Rows: 4, Pick: pick, Reorder: 0.5}}},
		}
		p := NewPopulation(data, nil, seed).Pages()
		members := p.Members(0)
		if slices.Sort(members); len(slices.Compact(members)) != data[0].Members() {
			t.Errorf("seed %d: a page shows a member twice", seed)
		}
		for _, row := range p.Rows(rows.NewKey(0, r.Uint64N(15))) {
			changes := p.Changes(nil, rows.Write{Key: row, Op: rows.Update, Draw: r.Uint32()})
			var want []Change
			listed := slices.IndexFunc(changes, func(c Change) bool { return c.Reason&OwnList != 0 })
			for _, kind := range []int{2, 0} {
				for id := range uint64(data[kind].Keys) {
					c := Change{Page: rows.NewKey(kind, id)}
					for reason, applies := range map[Reason]bool{
						ShowsRow:     showsByWalking(p, c.Page, row),
						OwnList:      listed >= 0 && changes[listed].Page == c.Page,
						FragmentList: listed >= 0 && showsByWalking(p, c.Page, changes[listed].Page),
					} {
						if applies {
							c.Reason |= reason
						}
					}
					if _, at := p.Showing(kind, row); c.Reason&ShowsRow != 0 && at(p.Position(c.Page, row)) != c.Page {
						t.Errorf("seed %d: page %d is not at its position", seed, id)
					}
					if c.Reason != 0 {
						want = append(want, c)
					}
				}
			}
			if !slices.Equal(changes, want) {
				t.Fatalf("seed %d: got %v, want %v", seed, changes, want)
			}
		}
	}
}

func TestAStampedKeyKeepsItsPageAndItsStamp(t *testing.T) {
	page, seen := rows.NewKey(3, rows.MaxPages-1), map[rows.Key]bool{}
	for stamp := uint32(1); stamp < 1<<27; stamp += 4099 {
		key := page.Stamped(stamp)
		if key.Row() != page || !key.HoldsRow() || seen[key] {
			t.Fatalf("stamp %d gives the key %x", stamp, key)
		}
		seen[key] = true
	}
}
