package workload

// This file works out which pages a write changes.

import (
	"cmp"
	"slices"

	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/rows"
)

// Reason is a set of ways in which a write changes a page.
type Reason uint8

// The reasons.
const (
	ShowsRow     Reason = 1 << iota
	OwnList             // it should now show other rows or fragments
	FragmentList        // one of its fragments should
)

// Change is a page that a write changes.
type Change struct {
	Page   rows.Key
	Reason Reason
}

// Changes appends the pages that a write changes, each once.
func (p *Pages) Changes(to []Change, write rows.Write) []Change {
	row, first := write.Key.Row(), len(to)
	draws := random.New(uint64(write.Draw)<<32^uint64(row), "lists")
	for _, kind := range p.order {
		if !p.Shows(kind, row.Data()) {
			continue
		}
		earlier := to[first:]
		start := len(to)
		to = p.appendShowing(to, kind, row, ShowsRow)
		inOrder := len(to)
		for _, c := range earlier {
			if c.Reason&OwnList != 0 {
				to = p.appendShowing(to, kind, c.Page, FragmentList)
			}
		}
		for _, s := range p.data[kind].BuiltFrom {
			from, chance, page := IndexOf(p.data, s.Data), draws.Float(), draws.Below(uint64(p.data[kind].Keys))
			changed := from == row.Data() || slices.ContainsFunc(earlier, func(c Change) bool { return c.Page.Data() == from })
			if changed && chance < float64(s.Reorder) || from == row.Data() && (write.Op == rows.Insert || write.Op == rows.Delete) {
				to = append(to, Change{rows.NewKey(kind, page), OwnList})
			}
		}
		if len(to) > inOrder {
			slices.SortStableFunc(to[start:], func(a, b Change) int { return cmp.Compare(a.Page, b.Page) })
		}
		to = to[:start+mergeRepeats(to[start:])]
	}
	return to
}

func (p *Pages) appendShowing(to []Change, kind int, shown rows.Key, reason Reason) []Change {
	if l := p.links[kind][shown.Data()]; l != nil {
		for _, link := range l.ofID(shown.ID()) {
			to = append(to, Change{rows.NewKey(kind, l.pageOf(link)), reason})
		}
	}
	return to
}

// mergeRepeats joins neighbours of one page, and returns how many changes are left.
func mergeRepeats(changes []Change) (left int) {
	for _, c := range changes {
		if left > 0 && changes[left-1].Page == c.Page {
			changes[left-1].Reason |= c.Reason
			continue
		}
		changes[left] = c
		left++
	}
	return left
}
