// Package queue carries background jobs to the instances that run them: by timers, broadcasts, the
// message queue and the change log.
package queue

import (
	"cmp"
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/faults"
	"github.com/cachedrill/cachedrill/internal/assembly"
	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/flat"
	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/engine"
	"github.com/cachedrill/cachedrill/units"
)

// Channel is how a job reaches the instance that runs it.
type Channel uint8

// The channels.
const (
	Direct Channel = iota
	Timer
	Broadcast
	Relay     // a broadcast that keeps its order, and waits out an outage
	Queued    // any instance runs it
	ChangeLog // likewise, and one at a time for each row
)

// Redelivers reports whether a job comes again until it succeeds, on whichever instance is up.
func (c Channel) Redelivers() bool { return c == Queued || c == ChangeLog }

// inBacklog reports whether a job waits in a broker, where a dashboard would show it.
func (c Channel) inBacklog() bool { return c == Relay || c.Redelivers() }

// Job is background work, from when it is asked for until it is done.
type Job struct {
	Spec     *assembly.JobSpec
	Message  calls.Message
	Data     int
	Channel  Channel
	Instance int    // that it is for, unless its channel redelivers
	Stream   uint16 // that its work counts for
	Parent   uint32 // the token of whoever asked for it
	ForRead  bool   // a read asked for it, or a job that a read asked for
	ToOthers bool   // it stands for a job on each instance but this one, with the Orders that follow its own
	Remote   bool   // see calls.Caller
	Depth    int32  // of jobs that started each other without time passing
	Order    engine.Order
	Rand     random.Source
	Since    time.Duration // no value that it holds left its store before this

	running  bool
	hasTurn  bool // it is the first of its row's changes
	attempts uint8
	stamp    uint32 // changes when the job is over, which voids its events
}

// Workers are the instances.
type Workers interface {
	// Start runs a job, and calls Done when it has ended.
	Start(id uint32)
	// CanStart reports whether the job's instance, or any if it has none, can run it now.
	CanStart(*Job) bool
	// Delayed is told that a fault holds a job up.
	Delayed(*Job)
	// Resume is told that a fault which held jobs up may have ended.
	Resume()
}

// Ref names a job for as long as it is not over.
type Ref struct{ id, stamp uint32 }

type consumer struct {
	spec *assembly.JobSpec
	key  rows.Key
}

// Queue holds the jobs that are not over.
type Queue struct {
	Workers Workers

	engine     *engine.Engine
	conditions *faults.Conditions
	latency    random.Sampler
	steady     bool // the latency is a constant
	changeLag  engine.Lag
	jobs       flat.Pool[Job]
	jobIsDue   engine.Kind
	held       []Ref                 // until some condition changes
	turns      map[consumer][]uint32 // changes that wait for an earlier one of their row
	backlog    engine.Gauge
}

// New returns an empty queue. Its Workers must be set before a job is due.
func New(e *engine.Engine, region scenario.Region, conditions *faults.Conditions) *Queue {
	system := region.System
	q := &Queue{
		engine: e, conditions: conditions, latency: random.NewSampler(system.Queue.Latency), steady: system.Queue.Latency.Constant != nil,
		changeLag: e.NewLag(system.DB.ChangeLag, e.Source("%s", history.InRegion(region.Name, "change log"))), turns: map[consumer][]uint32{},
	}
	q.jobIsDue = e.Register(q.deliver)
	conditions.ChangeStalled.Changed, conditions.QueueDown.Changed, conditions.BroadcastLoss.Changed = q.Retry, q.Retry, q.Retry
	return q
}

// Job returns a job, until the next one is added.
func (q *Queue) Job(id uint32) *Job { return q.jobs.At(id) }

// Find returns a job's id, or 0 if it is over.
func (q *Queue) Find(r Ref) uint32 {
	if r.id == 0 || q.jobs.At(r.id).stamp != r.stamp {
		return 0
	}
	return r.id
}

// Refuses reports whether the broker takes no message now.
func (q *Queue) Refuses() bool { return q.conditions.QueueDown.Applies() }

// Loses reports whether a broadcast to one instance vanishes.
func (q *Queue) Loses(source *random.Source) bool {
	return q.conditions.BroadcastLoss.Samples(source.Float)
}

// Latency draws the time to or from the broker.
func (q *Queue) Latency(source *random.Source) time.Duration {
	return q.engine.Draw(&q.latency, source)
}

// IsSteady reports whether every broadcast that is sent now arrives, and after the same time.
func (q *Queue) IsSteady() bool { return q.steady && !q.conditions.BroadcastLoss.On() }

// ChangeDue returns when a commit that is made now reaches the change log's consumers.
func (q *Queue) ChangeDue() time.Duration { return q.changeLag.Due(&q.conditions.ChangeLag) }

// AfterReplica returns when consumers hear of a commit that the region's replicas apply at an instant.
func (q *Queue) AfterReplica(applied time.Duration) time.Duration {
	return applied + q.conditions.ChangeLag.Stretch(0)
}

// Add takes a job that is due at an instant.
func (q *Queue) Add(job *Job, at time.Duration) Ref {
	id := q.jobs.Take()
	job.stamp = q.jobs.At(id).stamp
	if *q.jobs.At(id) = *job; job.Channel.inBacklog() {
		q.CountWaiting(1)
	}
	q.schedule(id, at)
	return Ref{id, job.stamp}
}

// CountWaiting adds to the backlog, also for deliveries that are not jobs yet.
func (q *Queue) CountWaiting(change int64) {
	q.backlog.Add(change)
}

func (q *Queue) schedule(id uint32, at time.Duration) {
	job := q.jobs.At(id)
	q.engine.Schedule(at, job.Order, q.jobIsDue, id, job.stamp)
}

func (q *Queue) deliver(id, stamp uint32) {
	job := q.jobs.At(id)
	if job.stamp&engine.StampMask != stamp || job.Channel == ChangeLog && !job.hasTurn && !q.takeTurn(id) {
		return
	}
	if q.Holds(job.Channel) || !q.Workers.CanStart(job) {
		q.Workers.Delayed(job)
		q.held = append(q.held, Ref{id, job.stamp})
		return
	}
	job.running = true
	q.Workers.Start(id)
}

// Holds reports whether a fault holds up the jobs of a channel.
func (q *Queue) Holds(channel Channel) bool {
	switch c := q.conditions; channel {
	case Relay:
		return c.BroadcastLoss.Applies() || c.QueueDown.Applies()
	case Queued:
		return c.QueueDown.Applies()
	case ChangeLog:
		return c.ChangeStalled.Applies()
	default:
		return false
	}
}

// Retry lets every job that is held try again.
func (q *Queue) Retry() {
	for _, r := range q.held {
		if id := q.Find(r); id != 0 {
			q.schedule(id, q.engine.Now)
		}
	}
	q.held = nil
	q.Workers.Resume()
}

func (q *Queue) takeTurn(id uint32) bool {
	job := q.jobs.At(id)
	c := consumer{job.Spec, job.Message.Key}
	waiting, busy := q.turns[c]
	if busy {
		waiting = append(waiting, id)
	}
	q.turns[c], job.hasTurn = waiting, !busy
	return !busy
}

func (q *Queue) passTurn(job *Job) {
	c := consumer{job.Spec, job.Message.Key}
	waiting := q.turns[c]
	if len(waiting) == 0 {
		delete(q.turns, c)
		return
	}
	q.turns[c], q.jobs.At(waiting[0]).hasTurn = waiting[1:], true
	q.schedule(waiting[0], q.engine.Now)
}

// A job that failed is delivered again after a wait that doubles, up to 6.4 s.
const (
	redeliverAfter     = 100 * time.Millisecond
	redeliverDoublings = 6
)

// Done is told that a job has ended. It reports whether the job is over, or else will come again.
func (q *Queue) Done(id uint32, failed bool) (over bool) {
	job := q.jobs.At(id)
	if job.running = false; failed && job.Channel.Redelivers() {
		q.schedule(id, q.engine.Now+redeliverAfter<<job.attempts)
		job.attempts = min(job.attempts+1, redeliverDoublings)
		return false
	}
	if job.Channel == ChangeLog {
		q.passTurn(job)
	}
	if job.Channel.inBacklog() {
		q.backlog.Add(-1)
	}
	job.Spec = nil
	job.stamp++
	q.jobs.Give(id)
	return true
}

// WaitingFor returns the jobs that are on their way to an instance, in their order.
func (q *Queue) WaitingFor(instance int) (ids []uint32) {
	for id := range q.jobs.Slots() {
		if job := q.jobs.At(id); job.Spec != nil && !job.running && !job.Channel.Redelivers() && job.Instance == instance {
			ids = append(ids, id)
		}
	}
	slices.SortFunc(ids, func(a, b uint32) int { return cmp.Compare(q.jobs.At(a).Order, q.jobs.At(b).Order) })
	return ids
}

// Busy reports whether any job is not over.
func (q *Queue) Busy() bool { return q.jobs.Len() > 0 || q.backlog.Now() > 0 }

// OldestInFlight returns the earliest instant at which a value that a job holds left a store, or never.
func (q *Queue) OldestInFlight() time.Duration {
	oldest := units.Never
	for id := range q.jobs.Slots() {
		if job := q.jobs.At(id); job.Spec != nil {
			oldest = min(oldest, job.Since)
		}
	}
	return oldest
}

// Sample adds the longest backlog since the last sample.
func (q *Queue) Sample(s *measure.Sample) { s.Backlog = q.backlog.Sample() }
