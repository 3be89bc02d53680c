package db

// This file is the database's side of derived kinds. A page is not stored: its version is that of the last
// commit that changed it.

import (
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/workload"
)

type page struct {
	version   rows.Version
	changedAt time.Duration
}

// PageKind says how the changes of a derived kind count.
type PageKind struct {
	Stream   int  // that they count for
	OnlyList bool // its value is only the list of its members, which most writes leave as it is
}

// FollowPages declares a derived kind.
func (d *Database) FollowPages(data int, kind PageKind) {
	d.pageKinds[data] = kind
	d.Rows.pages[data] = make([]page, d.Rows.starting[data])
}

// Changes returns the pages whose value a write changes. The list lasts until the next call.
func (d *Database) Changes(write rows.Write) []workload.Change {
	d.changes = slices.DeleteFunc(d.Rows.population.Pages().Changes(d.changes[:0], write), func(c workload.Change) bool {
		return d.OnlyList(c.Page) && c.Reason&workload.OwnList == 0
	})
	return d.changes
}

// changePages gives the pages that a commit has changed their new version.
func (d *Database) changePages(by Client, write rows.Write, version rows.Version) {
	for _, c := range d.Changes(write) {
		stored := &d.Rows.pages[c.Page.Data()][c.Page.ID()]
		before := *stored
		*stored = page{version, d.engine.Now}
		first := d.oracle.ChangePage(c.Page, write.Value.Version, version, d.pageKinds[c.Page.Data()].Stream)
		if len(d.servers) > 1 {
			d.replicate(c.Page, d.Rows.pageAt(c.Page, before.version))
		}
		d.PageChanged(by, write, c, before.version, first)
	}
	d.oracle.EndChanges()
}

// OnlyList reports whether a page's value is only the list of its members.
func (d *Database) OnlyList(page rows.Key) bool { return d.pageKinds[page.Data()].OnlyList }

// NotePageRead tells the oracle which version of a page a query has got.
func (d *Database) NotePageRead(q *Query, page rows.Key, version rows.Version) {
	if q.Kind != calls.KindReadVersion {
		d.oracle.ReadPage(page.Row(), version)
	}
}

// IsPage reports whether a key is of a derived kind.
func (r *Rows) IsPage(key rows.Key) bool { return r.pages[key.Data()] != nil }

func (r *Rows) pageAt(key rows.Key, version rows.Version) rows.Value {
	return rows.Value{Version: version}.WithSize(int64(r.population.Size(key)))
}

// pageTime draws how long a query on a derived kind takes. Each page takes its own time to build, while a
// look at a version, or a scan of the ids, is an ordinary read.
func (d *Database) pageTime(q *Query, count int) (span time.Duration) {
	r := q.Server.region
	if q.Kind == calls.KindReadVersion || q.Kind == calls.KindScan {
		return d.engine.Draw(&r.plainRead, &q.Rand) + r.perRow(count)
	}
	for range count {
		span += d.engine.Draw(&r.times[q.Data()].read, &q.Rand)
	}
	return span
}
