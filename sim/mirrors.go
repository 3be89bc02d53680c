package sim

// This file keeps the second homes of a node's entries: its replicas and its saves.

import (
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/internal/flat"
	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/rows"
)

// image is an entry outside its store. One whose state is 0 stands for no entry.
type image struct {
	entry
	deadline time.Duration
	lease    lease
	fields   []field
}

func (s *store) image(key rows.Key) image {
	slot := s.index.Get(uint64(key))
	if slot == 0 {
		return image{entry: entry{key: key}}
	}
	im := image{entry: *s.entries.At(slot)}
	if im.deadline = im.expires; im.state&idling != 0 {
		im.deadline = s.deadlines[slot]
	}
	if im.state&(leased|block) != 0 {
		im.lease, im.fields = s.leases[slot], slices.Clone(s.blocks[slot])
	}
	return im
}

// restore makes the store's entry what the image shows.
func (s *store) restore(im *image) {
	var slot uint32
	switch {
	case im.state == 0 || im.expires <= s.w.now:
		if old := s.find(im.key); old != 0 {
			s.delete(old, "deleted")
		}
	case im.state&block != 0:
		slot = s.putBlock(im.key, im.value, im.deadline, slices.Clone(im.fields))
	default:
		slot = s.put(im.key, im.value, im.deadline, im.state&filled)
	}
	if slot != 0 {
		s.setLease(slot, im.lease)
		if im.state&idling != 0 {
			s.moveExpiry(slot, im.expires)
		}
	}
}

type replicated struct {
	image
	sent, due time.Duration
}

// afterChange sends a primary's entry to its replicas.
func (n *node) afterChange(key rows.Key) {
	g, w := n.group, n.w
	if n != g.primary || len(g.members) == 1 {
		return
	}
	im := n.image(key)
	for _, replica := range g.members {
		if replica != n && !replica.down {
			due := replica.lag.due(w, nil)
			replica.incoming.Push(replicated{im, w.now, due})
			w.promised++
			w.schedule(due, w.nextOrder(), replicaApplies, replica.id, 0)
		}
	}
}

func (n *node) applyReplicated() {
	n.w.promised--
	for n.incoming.Len() > 0 && n.incoming.Front().due <= n.w.now {
		if change := n.incoming.Pop(); !n.down {
			n.restore(&change.image)
		}
	}
}

func (g *group) dropReplication() {
	for _, n := range g.members {
		n.incoming = flat.Queue[replicated]{}
	}
}

func (g *group) resyncReplicas() {
	g.dropReplication()
	for _, n := range g.members {
		if n != g.primary && !n.down {
			n.resync()
		}
	}
}

// resync makes a replica a copy of its primary.
func (n *node) resync() {
	n.incoming = flat.Queue[replicated]{}
	primary := n.group.primary
	n.each(func(slot uint32, e *entry) {
		if primary.index.Get(uint64(e.key)) == 0 {
			n.delete(slot, "dropped in a resync")
		}
	})
	primary.each(func(_ uint32, e *entry) {
		if im, own := primary.image(e.key), n.image(e.key); own.state != im.state || own.value != im.value || own.expires != im.expires || im.fields != nil {
			n.restore(&im)
		}
	})
}

// saved is what a node has on disk, as the difference from what it has in memory.
type saved struct {
	index  flat.Index
	images []image
	copies []measure.Copy
}

// startSaving makes the nodes save themselves now, and then at each multiple of the period.
func (c *cluster) startSaving() {
	period := c.Persistence.Snapshot + c.Persistence.Log
	if period == 0 || c.w.now >= c.w.Duration {
		return
	}
	for _, g := range c.groups {
		for _, n := range g.members {
			if n.saved == nil {
				n.saved, n.mirrored = &saved{}, true
			}
			if !n.crashed {
				n.save()
			}
		}
	}
	period = max(period, time.Millisecond)
	c.w.at(nextMultiple(c.w.now+1, period), c.startSaving)
}

func (n *node) save() {
	if n.saved == nil {
		return
	}
	for _, copy := range n.saved.copies {
		n.w.truth.RemoveCopy(copy, never)
	}
	n.saved.index.Clear()
	n.saved.images, n.saved.copies = n.saved.images[:0], n.saved.copies[:0]
}

// beforeChange remembers what the disk holds for a key that is about to change in memory.
func (n *node) beforeChange(key rows.Key) {
	s := n.saved
	if s == nil || s.index.Get(uint64(key)) != 0 {
		return
	}
	s.index.Put(uint64(key), 1)
	s.images = append(s.images, n.image(key))
	if slot := n.index.Get(uint64(key)); slot != 0 {
		n.eachCopy(slot, func(key rows.Key, value rows.Value, _ *measure.Copy) {
			s.copies = append(s.copies, n.w.truth.AddCopy(key.Row(), value, false))
		})
	}
}

// recoverSaved leaves a crashed node with what it had saved.
func (n *node) recoverSaved() {
	if n.saved == nil {
		n.clear("its node crashed")
		return
	}
	n.mirrored = false
	for _, im := range n.saved.images {
		if slot := n.index.Get(uint64(im.key)); slot != 0 {
			n.remove(slot, "its node crashed")
		}
	}
	for i := range n.saved.images {
		n.restore(&n.saved.images[i])
	}
	n.mirrored = true
	n.save()
}
