package workload

// This file draws the rows of each page, and works out which pages a write changes.

import (
	"cmp"
	"iter"
	"slices"
	"sync"

	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/rows"
)

// Pages is what the derived kinds show under one seed. A page keeps its rows for the whole run.
type Pages struct {
	population *Population
	data       []Data

	drawn sync.Once
	order []int      // the derived kinds, each after those that it is built from
	links [][]*links // by derived kind and by the kind that it shows; nil where it shows none
}

// Pages returns nil if no kind is derived.
func (p *Population) Pages() *Pages {
	if p.pages != nil {
		p.pages.drawn.Do(p.pages.draw)
	}
	return p.pages
}

func (p *Pages) draw() {
	p.links = make([][]*links, len(p.data))
	for kind := range p.data {
		p.drawKind(kind)
	}
}

func (p *Pages) drawKind(kind int) {
	d := p.data[kind]
	if p.links[kind] != nil || !d.Derived() {
		return
	}
	all := make([]*links, len(p.data))
	for from, count := range Reach(p.data, kind) {
		if count > 0 {
			p.drawKind(from)
			all[from] = &links{perPage: count, ids: make([]uint32, count*int(d.Keys)), keys: uint64(p.data[from].Keys)}
		}
	}
	source := random.New(p.population.seed, "pages of "+d.Name)
	for _, s := range d.BuiltFrom {
		from := IndexOf(p.data, s.Data)
		l, picker := all[from], newPicker(s.Pick, &p.population.kinds[from].ids)
		for page := range uint64(d.Keys) {
			picker.pick(&source, l.ofPage(page)[l.direct:][:s.Rows])
		}
		l.direct += s.Rows
	}
	for from, l := range all {
		if l != nil && l.direct < l.perPage {
			p.inherit(all, from, uint64(d.Keys))
		}
	}
	p.links[kind], p.order = all, append(p.order, kind)
}

// inherit adds to each page what its fragments show of a kind.
func (p *Pages) inherit(all []*links, shown int, pages uint64) {
	for page := range pages {
		into := all[shown].ofPage(page)[all[shown].direct:]
		for fragments, l := range all {
			if l == nil || p.links[fragments] == nil || p.links[fragments][shown] == nil {
				continue
			}
			for _, fragment := range l.ofPage(page)[:l.direct] {
				into = into[copy(into, p.links[fragments][shown].ofPage(uint64(fragment))):]
			}
		}
	}
}

// picker draws different rows by a popularity.
type picker struct {
	ranks *rankSampler // nil for an even draw
	ids   *shuffle
	taken map[uint32]bool
}

func newPicker(pick Popularity, ids *shuffle) *picker {
	p := &picker{ids: ids, taken: map[uint32]bool{}}
	if pick.skewed() {
		p.ranks = newRankSampler(law{pick, ids.n})
	}
	return p
}

// pick fills a page. After many draws of rows that it has already, it takes the most popular that it lacks.
func (p *picker) pick(source *random.Source, page []uint32) {
	const mostTries, short = 32, 32
	clear(p.taken)
	var lacking uint32
	for i := range page {
		has := func(rank uint32) bool {
			return slices.Contains(page[:min(i, short)], rank) || i > short && p.taken[rank]
		}
		rank := p.draw(source)
		for try := 1; has(rank); try++ {
			if rank = lacking; try < mostTries {
				rank = p.draw(source)
			} else {
				lacking++
			}
		}
		if page[i] = rank; i >= short {
			p.taken[rank] = true
		}
	}
	for i := 0; i < len(page) && p.ranks != nil; i++ {
		if p.ranks.latest {
			page[i] = uint32(p.ids.n) - 1 - page[i]
		} else {
			page[i] = uint32(p.ids.forward(uint64(page[i])))
		}
	}
}

func (p *picker) draw(source *random.Source) uint32 {
	if p.ranks == nil {
		return uint32(source.Below(p.ids.n))
	}
	return uint32(p.ranks.draw(source))
}

// Shows reports whether the pages of one kind show another, at any depth.
func (p *Pages) Shows(kind, shown int) bool {
	return p.links[kind] != nil && p.links[kind][shown] != nil
}

// Exists reports whether a key is that of a page.
func (p *Pages) Exists(page rows.Key) bool {
	return p.links[page.Data()] != nil && page.ID() < uint64(p.data[page.Data()].Keys)
}

// Members returns the rows and fragments that a page shows directly.
func (p *Pages) Members(page rows.Key) []rows.Key {
	return p.collect(page, func(_ int, l *links) int { return l.direct })
}

// Rows returns the rows that a page shows, those of its fragments included.
func (p *Pages) Rows(page rows.Key) []rows.Key {
	return p.collect(page, func(kind int, l *links) int {
		if p.links[kind] != nil {
			return 0
		}
		return l.perPage
	})
}

func (p *Pages) collect(page rows.Key, count func(kind int, l *links) int) (keys []rows.Key) {
	if !p.Exists(page) {
		return nil
	}
	for kind, l := range p.links[page.Data()] {
		if l == nil {
			continue
		}
		ids := l.ofPage(page.ID())[:count(kind, l)]
		keys = slices.Grow(keys, len(ids))
		for _, id := range ids {
			keys = append(keys, rows.NewKey(kind, uint64(id)))
		}
	}
	return keys
}

// Showing returns how many pages of a kind show a key, and the page at each position among them. A page
// comes twice if two of its fragments show the key.
func (p *Pages) Showing(kind int, shown rows.Key) (count int, at func(position int) rows.Key) {
	l := p.links[kind][shown.Data()]
	if l == nil {
		return 0, nil
	}
	found := l.ofID(shown.ID())
	return len(found), func(position int) rows.Key { return rows.NewKey(kind, l.pageOf(found[position])) }
}

// Position returns where Showing has a page, or -1 if the page does not show the key.
func (p *Pages) Position(page, shown rows.Key) int {
	if !p.Shows(page.Data(), shown.Data()) {
		return -1
	}
	l := p.links[page.Data()][shown.Data()]
	found := l.ofID(shown.ID())
	first := uint32(page.ID()) * uint32(l.perPage)
	i, _ := slices.BinarySearch(found, first)
	if i == len(found) || found[i]-first >= uint32(l.perPage) {
		return -1
	}
	return i
}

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

// Tagged yields the pages that a tag is for: those that show its row, or the page whose own it is.
func (p *Pages) Tagged(tag rows.Key) iter.Seq[rows.Key] {
	return func(yield func(rows.Key) bool) {
		if tag.Data() == tag.Part() && p.Exists(tag.Row()) {
			yield(tag.Row())
			return
		}
		count, at := p.Showing(tag.Part(), tag.Row())
		for i := 0; i < count && yield(at(i)); {
			i++
		}
	}
}
