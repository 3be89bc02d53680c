package paced

// This file reads pages from a real database. A page's query selects its rows, and the commits that it saw of
// them say which version of the page that is.

import (
	"slices"

	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/db"
)

// pageRead is the pages of one query.
type pageRead struct {
	keys  []rows.Key
	sent  []rows.Version // each page's when the query was sent. Only that tells of its lists, which no real row holds
	shown [][]rows.Key
}

func (d *realDB) newPageRead(keys []rows.Key) *pageRead {
	p := &pageRead{keys: keys}
	for _, key := range keys {
		p.sent, p.shown = append(p.sent, d.db.Rows.Get(key).Version), append(p.shown, d.pages.Rows(key))
	}
	return p
}

func (p *pageRead) rows() []rows.Key { return slices.Concat(p.shown...) }

// built returns the pages, given the revision that the query saw of each of its rows.
func (d *realDB) built(q *db.Query, p *pageRead, seen []*revision) []Row {
	pages := make([]Row, len(p.keys))
	for i, key := range p.keys {
		newest, firstMissed := p.sent[i], rows.Uncommitted
		for _, r := range seen[:len(p.shown[i])] {
			if newest = max(newest, r.version); r.next != nil {
				firstMissed = min(firstMissed, r.next.version)
			}
		}
		if seen = seen[len(p.shown[i]):]; d.db.OnlyList(key) {
			newest = p.sent[i]
		}
		pages[i].Value = d.db.Rows.Get(key)
		pages[i].Value.Version = min(newest, firstMissed-1)
		d.db.NotePageRead(q, key, pages[i].Value.Version)
	}
	return pages
}
