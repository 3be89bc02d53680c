package workload

// This file looks up the rows that a page shows, and the pages that show a row.

import (
	"iter"
	"slices"
	"sync"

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
