package explain

import (
	"github.com/cachedrill/cachedrill/internal/flat"
	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/rows"
)

// actorLogs holds the log of each running handler.
type actorLogs struct {
	logs  map[uint32]*actorLog // the first of a list, with one for each row
	ended flat.Queue[uint32]
}

// keptAfterEnd is how many ended actors are kept, because a command can outlive its sender.
const keptAfterEnd = 256

// logOf returns the log that an event belongs to. An event without an actor, such as an eviction, gets a
// throwaway one.
func (c *actorLogs) logOf(e *event) *actorLog {
	if e.Actor.ID == 0 {
		return &actorLog{}
	}
	if t := c.find(e.Actor.ID, e.Key.Row()); t != nil {
		return t
	}
	if c.logs == nil {
		c.logs = map[uint32]*actorLog{}
	}
	t := &actorLog{actor: e.Actor, row: e.Key.Row(), next: c.logs[e.Actor.ID]}
	t.events = t.few[:0]
	c.logs[e.Actor.ID] = t
	return t
}

func (c *actorLogs) find(actor uint32, row rows.Key) *actorLog {
	t := c.logs[actor]
	for t != nil && t.row != row {
		t = t.next
	}
	return t
}

func (c *actorLogs) end(actor history.Actor) {
	for t := c.logs[actor.ID]; t != nil; t = t.next {
		t.ended = true
	}
	c.ended.Push(actor.ID)
	if c.ended.Len() > keptAfterEnd {
		id := c.ended.Pop()
		for t := c.logs[id]; t != nil; t = t.next {
			t.fetched = nil // or each copy would keep the one before it alive
		}
		delete(c.logs, id)
	}
}
