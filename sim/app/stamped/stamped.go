// Package stamped finds out which outdated pages a read could still be answered with.
//
// Some patterns leave an outdated page in the cache, and tell it by its tags. Such an entry opens no stale
// window unless its tags still match, as after a lost renewal. So whenever a page is outdated, the pattern's
// own lookup is tried on it. If that accepts the entry, it is tried again at each change of the page's tags.
// Only the oracle hears the outcome.
package stamped

import (
	"maps"
	"slices"

	"github.com/cachedrill/cachedrill/internal/assembly"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/cache"
	"github.com/cachedrill/cachedrill/sim/db"
	"github.com/cachedrill/cachedrill/sim/engine"
	"github.com/cachedrill/cachedrill/workload"
)

// Checker follows the derived kinds whose plans have a Steps.Find.
type Checker struct {
	engine  *engine.Engine
	cluster *cache.Cluster
	pages   *workload.Pages
	plans   []*assembly.Plan
	peeker  assembly.Peeker

	accepted map[rows.Key]entry // by page
	due      []rows.Key         // pages whose tags have changed at this instant
	recheck  engine.Kind
}

type entry struct {
	node *cache.Node
	key  rows.Key
}

// New returns a checker that has accepted nothing.
func New(e *engine.Engine, cluster *cache.Cluster, all *db.Rows, pages *workload.Pages, plans []*assembly.Plan) *Checker {
	c := &Checker{engine: e, cluster: cluster, pages: pages, plans: plans, accepted: map[rows.Key]entry{}}
	c.peeker.Entry = func(key rows.Key) (rows.Value, bool) { return cluster.Primary(key).Peek(key) }
	c.peeker.Version = func(page rows.Key) rows.Version { return all.Get(page).Version }
	c.recheck = e.Register(func(_, _ uint32) {
		for _, page := range c.due {
			c.Check(page)
		}
		c.due = c.due[:0]
	})
	return c
}

// Check tries the lookup of a page that is outdated, or was stored so.
func (c *Checker) Check(page rows.Key) {
	var now entry
	if key, found := c.peeker.Accepted(c.plans[page.Data()], page); found {
		now = entry{c.cluster.Primary(key), key}
	}
	if before, had := c.accepted[page]; had && before != now {
		before.node.Accept(before.key, false)
		delete(c.accepted, page)
	}
	if now.node != nil {
		now.node.Accept(now.key, true)
		c.accepted[page] = now
	}
}

// TagChanged is told by a store that is in the middle of a change, so the pages are checked afterwards.
func (c *Checker) TagChanged(tag rows.Key) {
	if len(c.accepted) == 0 {
		return
	}
	before := len(c.due)
	if tag.ID() >= rows.FirstUnknownID { // it is no row's, and so may be any page's
		c.due = append(c.due, slices.Sorted(maps.Keys(c.accepted))...)
	}
	for page := range c.pages.Tagged(tag) {
		if _, ok := c.accepted[page]; ok {
			c.due = append(c.due, page)
		}
	}
	if before == 0 && len(c.due) > 0 {
		c.engine.Schedule(c.engine.Now, engine.LastOrder, c.recheck, 0, 0)
	}
}
