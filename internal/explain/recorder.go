package explain

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/units"
)

// Recorder follows the replay of a run, and explains the incidents that the run noted.
type Recorder struct {
	// Watch selects the steps that the replay must pass to Observe.
	Watch history.Watch

	// Pages says which kinds of data are derived, so that a story can call their keys pages.
	Pages [rows.MaxKinds]bool

	incidents    measure.Incidents
	done         func()
	watched      map[rows.Key]*watchedRow
	actors       actorLogs
	usual        [rows.MaxKinds]usualWrite
	causes       map[Cause]int
	found        results.Explanation
	seq          int
	pending      []pending
	read, window *finding // once they have been found
	ended        *finding // a stale window that has ended, until the command that ended it is reported
}

// watchedRow is a row with the incidents that are still to come on it.
type watchedRow struct {
	rowHistory
	reads  map[time.Duration]int // how many of the sample began at each instant
	awaits int
}

// pending is a finding that waits for further steps: the command that ended a window, or the end of the writer.
type pending struct {
	*finding
	report func()
}

// NewRecorder returns a recorder that calls done once it needs no further step.
func NewRecorder(incidents measure.Incidents, done func()) *Recorder {
	r := &Recorder{incidents: incidents, done: done, watched: map[rows.Key]*watchedRow{}, causes: map[Cause]int{}}
	for _, read := range incidents.Sample {
		r.await(&read).reads[read.At]++
		r.Watch.Follow(read.At)
	}
	for _, incident := range []*measure.Incident{incidents.Read, incidents.Window, incidents.Lost} {
		if incident != nil {
			r.await(incident)
		}
	}
	if incidents.Read != nil {
		r.Watch.Follow(incidents.Read.At)
	}
	return r
}

func (r *Recorder) nameOf(key rows.Key) string {
	if r.Pages[key.Data()] {
		return fmt.Sprint("page ", key.ID())
	}
	return fmt.Sprint("row ", key.ID())
}

func (r *Recorder) await(incident *measure.Incident) *watchedRow {
	d := r.watched[incident.Key]
	if d == nil {
		d = &watchedRow{rowHistory: rowHistory{usual: &r.usual[incident.Key.Data()]}, reads: map[time.Duration]int{}}
		r.watched[incident.Key] = d
		r.Watch.Add(incident.Key)
	}
	d.awaits++
	d.wanted = append(d.wanted, incident.Done)
	slices.Sort(d.wanted)
	return d
}

func (r *Recorder) close(key rows.Key) {
	d := r.watched[key]
	if d.awaits--; d.awaits > 0 {
		return
	}
	r.Watch.Drop(key)
	delete(r.watched, key)
	if len(r.watched) == 0 {
		r.done()
	}
}

// Observe takes the next step of the replay.
func (r *Recorder) Observe(step history.Step) {
	r.observe(step)
	if len(r.pending) > 0 {
		r.reportPending(false)
	}
}

// reportPending reports the findings that wait for nothing more, or all of them.
func (r *Recorder) reportPending(all bool) {
	r.pending = slices.DeleteFunc(r.pending, func(p pending) bool {
		if !all && (p.open && !p.missed.writer().ended || p.finding == r.ended) {
			return false
		}
		p.settle()
		p.report()
		return true
	})
}

func (r *Recorder) observe(step history.Step) {
	switch step.What {
	case history.Ended:
		r.actors.end(step.Actor)
		return
	case history.Over:
		r.seq += 2
		r.lookForWindow(&event{step, r.seq})
		return
	}
	key := step.Key.Row()
	d := r.watched[key]
	if d == nil {
		return
	}
	if step.What == history.Renewed {
		if c := d.copyAt(&event{Step: step}); c != nil {
			c.Expires = step.Expires
		}
		return
	}
	r.seq += 2 // leaves room for the start of a read
	e := &event{step, r.seq}
	if f := r.ended; f != nil && (e.At > f.wrong.At || isChange(e) && e.Place == f.wrong.Place && e.Key == f.wrong.Key) {
		if r.ended = nil; e.At == f.wrong.At {
			f.ending = e
		}
	}
	if step.What == history.Removed {
		r.lookForWindow(e)
	}
	t := d.add(e, &r.actors)
	if step.What == history.Answered && step.Op == rows.Read {
		r.lookForRead(d, e, t)
	} else if lost := r.incidents.Lost; lost != nil && lost.Key == key && (step.What == history.Removed || step.What == history.Committed) {
		r.lookForLoss(false)
	}
}

func (r *Recorder) lookForRead(d *watchedRow, answer *event, t *actorLog) {
	f := d.staleRead(answer, t)
	if f == nil {
		return
	}
	key := answer.Key.Row()
	if worst := r.incidents.Read; worst != nil && r.read == nil && worst.Key == key && worst.At == answer.Arrived {
		r.read = f
		r.pending = append(r.pending, pending{f, func() {
			r.found.Read = f.story(&d.rowHistory, fmt.Sprintf("A read of %s was %s out of date", r.nameOf(key), length(worst.Span)))
			r.close(key)
		}})
	}
	if d.reads[answer.Arrived] > 0 {
		d.reads[answer.Arrived]--
		r.pending = append(r.pending, pending{f, func() {
			r.causes[f.cause]++
			r.close(key)
		}})
	}
}

func (r *Recorder) lookForWindow(end *event) {
	window := r.incidents.Window
	if window == nil || r.window != nil || end.At != window.At {
		return
	}
	d := r.watched[window.Key]
	copies := slices.Clone(d.copies)
	if c := d.older[copyPlace{end.Key, end.Place}]; c != nil {
		copies = append(copies, c)
	}
	slices.SortStableFunc(copies, func(a, b *rowCopy) int { return cmp.Compare(b.reach(), a.reach()) })
	for _, c := range copies {
		if end.What != history.Over && (c.Key != end.Key || c.Place != end.Place) || !window.Served && (c.buffer || c.reach() <= window.Done) {
			continue
		}
		if f := d.staleCopy(c, end, window.Served); f != nil && (!window.Served || end.What != history.Over || f.missed.done == window.Done) {
			span := length(window.Span)
			if window.Open {
				span = "at least " + span
			}
			title := fmt.Sprintf("An outdated copy of %s could be served for %s", r.nameOf(window.Key), span)
			if r.window = f; byCommand(f.wrong) {
				r.ended = f // a store reports a removal before the command that caused it
			}
			r.pending = append(r.pending, pending{f, func() {
				r.found.Window = f.story(&d.rowHistory, title)
				r.close(window.Key)
			}})
			return
		}
	}
}

// lookForLoss waits until the write is known to be lost, or the replay is over.
func (r *Recorder) lookForLoss(over bool) {
	lost := r.incidents.Lost
	if lost == nil || r.found.Lost != nil {
		return
	}
	d := r.watched[lost.Key]
	for _, w := range d.writes {
		if w.acknowledged() && (w.done == lost.Done || lost.Done == units.Never) && (w.lostBy != nil || over && w.committed == nil) {
			f := lostWrite(w)
			r.found.Lost = f.story(&d.rowHistory, fmt.Sprintf("An acknowledged write to row %d was lost", lost.Key.ID()))
			r.close(lost.Key)
			return
		}
	}
}

// Explanation returns what was found, once the replay has ended. A sampled read that the steps do
// not show to be stale counts as Unexplained.
func (r *Recorder) Explanation() results.Explanation {
	r.reportPending(true)
	r.lookForLoss(true)
	found := r.found
	found.StaleReads, found.Sampled = r.incidents.StaleReads, len(r.incidents.Sample)
	found.Causes = []results.Cause{}
	left := found.Sampled
	for cause, reads := range r.causes {
		if cause != Unexplained {
			found.Causes = append(found.Causes, results.Cause{Name: string(cause), Reads: reads})
			left -= reads
		}
	}
	if left > 0 {
		found.Causes = append(found.Causes, results.Cause{Name: string(Unexplained), Reads: left})
	}
	slices.SortFunc(found.Causes, func(a, b results.Cause) int { return cmp.Or(b.Reads-a.Reads, cmp.Compare(a.Name, b.Name)) })
	return found
}
