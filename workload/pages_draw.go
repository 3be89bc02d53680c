package workload

// This file draws the rows that each page shows.

import (
	"slices"

	"github.com/cachedrill/cachedrill/internal/random"
)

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
		p.ranks = newRankSampler(rankDistribution{pick, ids.n})
	}
	return p
}

// pick fills a page with different rows. If it keeps drawing rows that the page has already, it takes the most
// popular row that the page lacks.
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
