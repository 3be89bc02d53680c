package sim

import (
	"cmp"
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/faults"
	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/flat"
	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/strategies"
)

// instance is one process of the service.
type instance struct {
	w         *world
	index     int
	requests  int // that it holds, waiting or not
	jobs      int // that have started
	busy      int64
	queue     flat.Queue[ref] // for a worker
	frozen    []ref
	tables    []*table // by kind.firstStore plus store id; each is made when first used
	firstTier *table   // of those that hold rows
	memory    usage

	crashed, restarting, stopped bool
	relayedUntil                 time.Duration
	conditions                   faults.InstanceConditions
}

func (w *world) buildInstances() {
	for index := range w.System.App.Instances {
		in := &instance{w: w, index: index, relayedUntil: -never}
		for _, k := range w.kinds {
			k.firstStore = len(in.tables)
			in.tables = append(in.tables, make([]*table, len(k.Stores))...)
		}
		in.conditions.Crashed.Changed = in.crashChanged
		in.conditions.Paused.Changed = in.thaw
		in.conditions.JobsStalled.Changed = w.mail.release
		w.instances = append(w.instances, in)
	}
	for _, k := range w.kinds {
		k.shared = make([]*table, len(k.Stores))
	}
	w.listAccepting()
}

func (in *instance) accepts() bool { return !in.crashed && !in.restarting }

// listAccepting is the load balancer's view, which is never out of date.
func (w *world) listAccepting() {
	w.accepting = w.accepting[:0]
	for _, in := range w.instances {
		if in.accepts() {
			w.accepting = append(w.accepting, in)
		}
	}
}

// pick returns the instance that a random number stands for, or nil if none is up.
func (w *world) pick(route uint32) *instance {
	if len(w.accepting) == 0 {
		return nil
	}
	return w.accepting[uint64(route)*uint64(len(w.accepting))>>32]
}

// place hands a request to an instance, and to one of its workers.
func (t *task) place() {
	w := t.w
	if w.reference {
		t.arm()
	}
	in := t.instance
	switch owned := t.kind.RouteReads && t.op == rows.Read && (t.part || t.batch == nil) || t.kind.RouteWrites && t.op != rows.Read; {
	case owned:
		in = w.instances[random.Mix(^uint64(t.message.Key))%uint64(len(w.instances))]
		if in.restarting && !in.crashed {
			// No other instance may take its keys, so they wait for it.
			t.instance = nil
			w.mail.hold(t)
			t.arm()
			return
		}
	case in == nil || !t.part && !in.accepts():
		in = w.pick(t.route)
	}
	if in == nil || in.crashed || w.inFlight > int64(w.System.App.MaxInFlight) {
		t.endRequest(rows.Value{}, calls.ErrRefused)
		return
	}
	t.instance, t.placed, t.Caller.Instance = in, true, in.index
	in.requests++
	if w.exactLegs && !t.part {
		if in.busy >= int64(w.System.App.Workers) {
			in.queue.Push(t.ref())
			t.arm()
			return
		}
		in.busy++
		t.working = true
	}
	t.begin()
}

func (t *task) leaveInstance() {
	in := t.instance
	if t.placed {
		in.requests--
	}
	if !t.working {
		return
	}
	for in.queue.Len() > 0 {
		if next := t.w.deref(in.queue.Pop()); next != nil {
			next.working = true
			next.wait(unstarted, t.w.now, taskStarts)
			return
		}
	}
	in.busy--
}

// Conditions implements faults.Instance.
func (in *instance) Conditions() *faults.InstanceConditions { return &in.conditions }

func (in *instance) thaw() {
	if in.conditions.Paused.On() {
		return
	}
	for _, r := range in.frozen {
		if t := in.w.deref(r); t != nil {
			t.wait(running, in.w.now, answerArrives)
		}
	}
	in.frozen = nil
}

func (in *instance) crashChanged() {
	if in.crashed == in.conditions.Crashed.On() {
		return
	}
	if in.crashed = !in.crashed; in.crashed {
		in.w.listAccepting()
		in.wipe()
		in.w.mail.release()
	} else {
		in.comeBack()
	}
}

// wipe ends all that runs on the instance, and empties its memory.
func (in *instance) wipe() {
	in.queue, in.frozen = flat.Queue[ref]{}, nil
	var doomed []*task
	for _, t := range in.w.tasks.all {
		if t.state != unused && t.instance == in && (t.placed || t.isJob) {
			doomed = append(doomed, t)
		}
	}
	slices.SortFunc(doomed, func(a, b *task) int { return cmp.Compare(a.order, b.order) })
	tokens := make([]uint32, len(doomed))
	for i, t := range doomed {
		tokens[i] = t.Caller.Token
	}
	for i, t := range doomed {
		if t.state != unused && t.Caller.Token == tokens[i] {
			t.kill()
		}
	}
	for _, table := range in.tables {
		if table != nil && !table.spec.Durable && !table.spec.Shared {
			table.clear("its instance stopped")
		}
	}
}

func (in *instance) comeBack() {
	if in.accepts() {
		in.w.listAccepting()
		in.w.trigger(strategies.OnRestart, in)
		in.w.mail.release()
	}
}

const (
	gracePeriod = 30 * time.Second // as Kubernetes gives
	graceCheck  = 10 * time.Millisecond
)

// Restart implements faults.Instance.
func (in *instance) Restart(downtime time.Duration) {
	if !in.accepts() {
		return
	}
	w, latest := in.w, in.w.now+gracePeriod
	in.restarting = true
	w.listAccepting()
	in.whenQuiet(latest, func() {
		w.trigger(strategies.OnShutdown, in)
		in.whenQuiet(latest, func() {
			in.wipe()
			in.stopped = true
			w.promise(w.now+downtime, func() {
				in.restarting, in.stopped = false, false
				in.comeBack()
			})
		})
	})
}

func (in *instance) whenQuiet(latest time.Duration, then func()) {
	in.w.promise(in.w.now+graceCheck, func() {
		if in.requests+in.jobs > 0 && in.w.now < latest {
			in.whenQuiet(latest, then)
		} else {
			then()
		}
	})
}
