package explain

// This file explains a stale copy that a write in another region has not reached.

import (
	"slices"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/history"
)

// changesIn returns those of a write's changes that went to one region's cache.
func (w *write) changesIn(region string) []*event {
	return slices.DeleteFunc(w.changes(), func(e *event) bool { return e.Actor.Region != region })
}

// outlastedTheLag reports whether a copy was read from a replica, and stored only after that had applied the write
// and its entry had been deleted. Then the fill was late, however short the lag.
func (c *rowCopy) outlastedTheLag(w *write) bool {
	return c.source.Kind.ReadsRows() && slices.ContainsFunc(w.changesIn(c.Region), func(e *event) bool {
		return e.Actor.Role == history.ReplicatedDelete && e.Answer.Err == 0 && e.seq > c.source.seq && e.seq < c.seq
	})
}

func tellsRegions(e *event) bool { return e.What == history.Called && e.Kind == calls.KindTellRegions }

func (w *write) tellsRegions() bool { return w.first(tellsRegions) != nil }

// blameLink says why nothing had come from the writer's region to the copy's. It gives no cause if they are the same,
// or if the reason is one that a single region has too.
func blameLink(d diagnosis) diagnosis {
	w, region := d.missed, d.copy.Region
	atHome := w.committed != nil && w.committed.Why == history.LoggedAtHome
	if atHome && w.committed.Region != region && (w.writer() == nil || w.writer().actor.Region != region) {
		d.cause = NotTold
		return d
	}
	if writer := w.writer(); writer == nil || writer.actor.Region == region {
		return d
	}
	lost := w.first(func(e *event) bool {
		return e.What == history.Dropped && (e.Kind == calls.KindTellRegions && e.Region == region || e.Actor.Region == region)
	})
	switch sent := w.first(tellsRegions); {
	case lost != nil:
		d.cause, d.change = CutOff, lost
	case sent != nil:
		d.cause, d.change = Crossing, sent
	case (len(w.changes()) > 0 || w.first(renewsTag) != nil) && (w.committed == nil || w.committed.Why != history.Logged):
		d.cause = NotTold
	}
	return d
}

// lostOnLink returns the write's lost message that shows that a lagging database replica was cut off, or nil. That
// message went to the replica's region, or from there to the primary's. Under `remote: replicated` none is sent.
func (d diagnosis) lostOnLink() *event {
	if d.cause != LaggingReplica || d.fetch == nil || !d.fetch.Kind.ReadsRows() || d.missed.committed == nil {
		return nil
	}
	replica, primary := d.fetch.Actor.Region, d.missed.committed.Region
	return d.missed.first(func(e *event) bool {
		return e.What == history.Dropped && e.Why == history.CutOff && (e.Region == replica || e.Actor.Region == replica && e.Region == primary)
	})
}

// concerns reports whether a log has a part in the story of a finding. Those of third regions have none. A commit
// whose writer has gone is in no region.
func (f *finding) concerns(w *write, t *actorLog) bool {
	region := t.actor.Region
	return region == "" || region == w.logs[0].actor.Region || region == f.wrong.region() || f.copy != nil && region == f.copy.Region
}

func (e *event) region() string {
	switch {
	case e == nil:
		return ""
	case e.Actor.ID != 0:
		return e.Actor.Region
	}
	return e.Region
}

func describeMarker(e *event) (action, result string) {
	switch {
	case e.Verb == calls.Set:
		return "mark the key", ""
	case e.Verb == calls.Unlock:
		return "remove the marker", ""
	case e.Answer.Found:
		return "look for a marker", "found"
	}
	return "look for a marker", "none"
}
