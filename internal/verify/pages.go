package verify

// This file models a derived kind of data as one page that shows one row. The page has the key 0.

import (
	"github.com/cachedrill/cachedrill/internal/assembly"
	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/strategies"
)

// The row that the page shows, and one that is to join it.
var shownRow, joiningRow = rows.NewKey(1, 0), rows.NewKey(1, 1)

func (o Options) pages() *strategies.Pages {
	if !o.Page {
		return nil
	}
	return &strategies.Pages{
		Members: 1, RowCount: 1, ListsChange: o.Listing,
		Rows:     func(rows.Key) []rows.Key { return []rows.Key{shownRow} },
		Position: func(_, _ rows.Key) int { return 0 },
		Showing: func(row rows.Key) (int, func(int) rows.Key) {
			return int(bit(row == shownRow)), func(int) rows.Key { return 0 }
		},
	}
}

// writePage is what a write does for the page's strategy.
func (t *tree) writePage(env strategies.Env, steps *strategies.Steps, write rows.Write) error {
	switch plan := t.plan; {
	case plan.WritesByRow && !t.listing:
		write.Key = shownRow
	case plan.WritesByRow && (!plan.Lists || plan.CoversLists):
		write.Key = joiningRow
	case t.listing && !plan.Lists:
		_, err := env.DB().Apply(write)
		return err
	}
	return steps.Write(env, write)
}

// tagsAccept reports whether a read would take an entry of the shared cache, given its tags.
func (m *machine) tagsAccept(s *state, a address) bool {
	if m.plan.Steps.Find == nil || a.store != calls.SharedCache {
		return true
	}
	peeker := assembly.Peeker{
		Version: func(rows.Key) rows.Version { return rows.Version(s.db) },
		Entry: func(key rows.Key) (rows.Value, bool) {
			at, known := m.addressID[address{calls.SharedCache, a.instance, key}]
			if !known || at >= len(s.cells) {
				return rows.Value{}, false
			}
			cell := m.stores.cells[s.cells[at]]
			return cell.Value, cell.Filled
		},
	}
	key, found := peeker.Accepted(m.plan, 0)
	return found && key == a.key
}

// rejectedCopies returns a step for each copy that is left and that no read would take.
func (m *machine) rejectedCopies(s *state) (steps []history.Step) {
	for at, id := range s.cells {
		if a, cell := m.addresses[at], &m.stores.cells[id]; m.holdsRow(a, cell) && !m.tagsAccept(s, a) {
			steps = append(steps, m.copyStep(history.Hidden, a, cell.Value, ""))
		}
	}
	return steps
}

// storyKey returns the key that a step records. A story does not tell the page's tags apart, so they share one key.
func storyKey(key rows.Key) rows.Key {
	if key.Space() == rows.TagSpace {
		return rows.Key(0).In(rows.TagSpace, 0)
	}
	return key
}
