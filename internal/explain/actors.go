package explain

import (
	"github.com/cachedrill/cachedrill/internal/flat"
	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/rows"
)

// actorTrails holds the trail of each running handler.
type actorTrails struct {
	trails map[uint32]*trail // the first of a list, with one for each row
	ended  flat.Queue[uint32]
}

// keptAfterEnd is how many ended actors are kept, because a command can outlive its sender.
const keptAfterEnd = 256

// trail returns the trail that an event belongs to. An event without an actor, such as an eviction, gets a
// throwaway one.
func (c *actorTrails) trail(e *event) *trail {
	if e.Actor.ID == 0 {
		return &trail{}
	}
	if t := c.find(e.Actor.ID, e.Key.Row()); t != nil {
		return t
	}
	if c.trails == nil {
		c.trails = map[uint32]*trail{}
	}
	t := &trail{actor: e.Actor, row: e.Key.Row(), next: c.trails[e.Actor.ID]}
	t.events = t.few[:0]
	c.trails[e.Actor.ID] = t
	return t
}

func (c *actorTrails) find(actor uint32, row rows.Key) *trail {
	t := c.trails[actor]
	for t != nil && t.row != row {
		t = t.next
	}
	return t
}

func (c *actorTrails) end(actor history.Actor) {
	for t := c.trails[actor.ID]; t != nil; t = t.next {
		t.ended = true
	}
	c.ended.Push(actor.ID)
	if c.ended.Len() > keptAfterEnd {
		id := c.ended.Pop()
		for t := c.trails[id]; t != nil; t = t.next {
			t.fetched = nil // or each copy would keep the one before it alive
		}
		delete(c.trails, id)
	}
}
