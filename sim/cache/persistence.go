package cache

// This file keeps what a node has saved to disk, and comes back with after a crash.

import (
	"time"

	"github.com/cachedrill/cachedrill/internal/flat"
	"github.com/cachedrill/cachedrill/internal/oracle"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/engine"
	"github.com/cachedrill/cachedrill/sim/store"
)

// saved is what a node has on disk, as the difference from what it has in memory.
type saved struct {
	index  flat.Index
	images []store.Image
	copies []oracle.Copy
}

// SaveUntil makes the nodes save themselves now, and then at each multiple of the period before an instant.
func (c *Cluster) SaveUntil(end time.Duration) {
	period := c.Config.Persistence.Snapshot + c.Config.Persistence.Log
	if period == 0 || c.engine.Now >= end {
		return
	}
	for _, g := range c.groups {
		for _, n := range g.members {
			if n.saved == nil {
				n.saved, n.Mirrored = &saved{}, true
			}
			if !n.crashed {
				n.save()
			}
		}
	}
	c.engine.At(engine.NextMultiple(c.engine.Now+1, max(period, time.Millisecond)), func() { c.SaveUntil(end) })
}

// DropSaves forgets what is on disk, at the end of a run.
func (c *Cluster) DropSaves() {
	for _, n := range c.Servers {
		n.save()
		n.saved = nil
	}
}

func (n *Node) save() {
	if n.saved == nil {
		return
	}
	for _, id := range n.saved.copies {
		n.Oracle.RemoveCopy(id, never)
	}
	n.saved.index.Clear()
	n.saved.images, n.saved.copies = n.saved.images[:0], n.saved.copies[:0]
}

// BeforeChange implements store.Owner. It remembers what the disk holds for a key that is about to change in memory.
func (n *Node) BeforeChange(key rows.Key) {
	s := n.saved
	if s == nil || s.index.Get(uint64(key)) != 0 {
		return
	}
	s.index.Put(uint64(key), 1)
	s.images = append(s.images, n.Image(key))
	if slot := n.Slot(key); slot != 0 {
		n.EachCopy(slot, func(key rows.Key, value rows.Value, _ *oracle.Copy) {
			s.copies = append(s.copies, n.Oracle.AddSavedCopy(key.Row(), value))
		})
	}
}

// recoverSaved leaves a crashed node with what it had saved.
func (n *Node) recoverSaved() {
	if n.saved == nil {
		n.Restart("its node crashed")
		return
	}
	n.Mirrored = false
	for _, im := range n.saved.images {
		if slot := n.Slot(im.Key); slot != 0 {
			n.Remove(slot, "its node crashed")
		}
	}
	for i := range n.saved.images {
		n.Restore(&n.saved.images[i])
	}
	n.Mirrored = true
	n.save()
}
