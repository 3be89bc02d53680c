package builtin

import (
	"cmp"
	"math/bits"
	"time"

	"github.com/cachedrill/cachedrill/rows"
	. "github.com/cachedrill/cachedrill/strategies"
)

var tagIndexPart = Part{
	Name: "tag-index", Role: Pattern, ForPages: true,
	Summary:   "For pages: a miss queries, adds the page to a set for each of its rows, and fills. A write takes its row's set, and deletes the pages in it.",
	Guarantee: "A hit is one command, and a write deletes only the pages that were cached with its row.",
	Failure:   "A page stays stale until it expires if its fill was late, or if its row's set was evicted.",
	New:       func() Options { return &tagIndex{} },
}

type tagIndex struct{ Common }

// setWidth is how many pages one entry of a set holds. The set of a row that more pages show has several entries.
const setWidth = 64

func (tagIndex) Build(b *Builder) {
	s, sets := b.Steps, pageSets{b}
	useTags(b)
	b.Provides(Invalidates)
	setOrPage := func(key Key) Key {
		if key.Data() == b.Data {
			return key
		}
		return tagOf(b, key)
	}
	b.WriteByRow(setOrPage)
	s.Fill = func(env Env, fill Fill) (bool, error) {
		if fill.TTL != 0 && fill.Key.ID() < uint64(b.Keys) {
			if err := sets.join(env, fill.Key, tagTTL(fill.TTL)); err != nil {
				return false, err // no write would find the page
			}
		}
		return s.DefaultFill(env, fill)
	}
	s.Write = func(env Env, w Write) error {
		if _, err := s.Commit(env, w); err != nil {
			return err
		}
		return s.Invalidate(env, setOrPage(w.Key))
	}
	s.Change = func(env Env, change Fill) (bool, error) {
		if change.Key.Space() == rows.TagSpace {
			return true, sets.deletePages(env, change.Key.Row())
		}
		return s.DefaultChange(env, change)
	}
}

// pageSets keeps, for each row, the pages that were cached with it. A page is a bit, at its position among the row's pages.
type pageSets struct{ b *Builder }

// keyOf returns the entry of a row's set that has a position.
func (p pageSets) keyOf(row Key, position int) Key {
	if entry := uint64(position / setWidth); entry > 0 {
		row = rows.NewKey(row.Data(), rows.FirstUnknownID+(uint64(row)*0x9e3779b97f4a7c15>>24+entry)%rows.FirstUnknownID)
	}
	return tagOf(p.b, row)
}

func (p pageSets) join(env Env, page Key, ttl time.Duration) error {
	_, err := env.Cache().DoEach(AddMembers, p.b.Pages.RowCount, func(sets []Item) {
		for i, row := range p.b.Pages.Rows(page) {
			position := p.b.Pages.Position(page, row)
			sets[i] = Item{Key: p.keyOf(row, position), Value: Value{Number: 1 << (position % setWidth)}.WithSize(memberBytes), TTL: ttl}
		}
	})
	return err
}

func (p pageSets) deletePages(env Env, row Key) error {
	count, pageAt := p.b.Pages.Showing(row)
	var sets, pages []Item
	for position := 0; position < max(count, 1); position += setWidth {
		sets = append(sets, Item{Key: p.keyOf(row, position)})
	}
	sets, err := env.Cache().DoMany(TakeMembers, sets)
	for i, set := range sets {
		for members := uint64(set.Value.Number); members != 0; members &= members - 1 {
			pages = append(pages, Item{Key: pageAt(i*setWidth + bits.TrailingZeros64(members))})
		}
	}
	if pages == nil {
		return err
	}
	_, failed := env.Cache().DoMany(Delete, pages)
	return cmp.Or(failed, err)
}
