package app

import (
	"cmp"
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/faults"
	"github.com/cachedrill/cachedrill/internal/assembly"
	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/flat"
	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/store"
)

// instance is one process of the service.
type instance struct {
	app       *App
	index     int
	requests  int // that it holds, waiting or not
	jobs      int // that have started
	busy      int64
	queue     flat.Queue[ref] // for a worker
	frozen    []ref
	tables    []*Table // by Kind.firstStore plus store id; each is made when first used
	firstTier *Table   // of those that hold rows
	memory    store.Usage
	retries   retryBudget

	crashed, restarting, stopped bool
	newKeys                      bool // it runs the code that a deploy with new keys has brought
	relayedUntil                 time.Duration
	firstRelay, relaysOwed       int64 // of the held broadcasts: the first that is for it, and how many are
	conditions                   faults.InstanceConditions
}

func (a *App) newInstance(index, stores int) *instance {
	in := &instance{app: a, index: index, relayedUntil: -never, tables: make([]*Table, stores)}
	in.conditions.Crashed.Changed, in.conditions.Paused.Changed, in.conditions.JobsStalled.Changed = in.crashChanged, in.thaw, a.queue.Retry
	return in
}

// Instances returns those at a fault's place.
func (a *App) Instances(place faults.InstancePlace) (found []faults.Instance) {
	for _, in := range a.instances {
		if place.Covers(in.index) {
			found = append(found, in)
		}
	}
	return found
}

func (in *instance) accepts() bool { return !in.crashed && !in.restarting }

// listAccepting is the load balancer's view, which is never out of date.
func (a *App) listAccepting() {
	a.accepting = a.accepting[:0]
	for _, in := range a.instances {
		if in.accepts() {
			a.accepting = append(a.accepting, in)
		}
	}
}

// pick returns the instance that a random number stands for, or nil if none is up.
func (a *App) pick(route uint32) *instance {
	if len(a.accepting) == 0 {
		return nil
	}
	return a.accepting[uint64(route)*uint64(len(a.accepting))>>32]
}

// place hands a request to an instance, and to one of its workers.
func (t *task) place() {
	a := t.app
	if a.engine.Reference {
		t.arm()
	}
	in := t.instance
	switch owned := t.kind.RouteReads && t.op == rows.Read && (t.part || t.batch == nil) || t.kind.RouteWrites && t.op != rows.Read; {
	case owned:
		in = a.instances[random.Mix(^uint64(t.message.Key))%uint64(len(a.instances))]
		if in.restarting && !in.crashed {
			// No other instance may take its keys, so they wait for it.
			t.instance = nil
			a.waiting = append(a.waiting, t.ref())
			t.arm()
			return
		}
	case in == nil || !t.part && !in.accepts():
		in = a.pick(t.route)
	}
	if in == nil || in.crashed || !t.part && a.inFlight-t.keys() >= int64(a.config.MaxInFlight) {
		t.endRequest(rows.Value{}, calls.ErrRefused)
		return
	}
	t.instance, t.placed, t.Caller.Instance, t.Caller.NewKeys = in, true, in.index, in.newKeys
	in.requests++
	if a.config.Exact && !t.part {
		if in.busy >= int64(a.config.Workers) {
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
		if next := t.app.deref(in.queue.Pop()); next != nil {
			next.working = true
			next.wait(unstarted, t.app.engine.Now, t.app.events.requestStarts)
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
		if t := in.app.deref(r); t != nil {
			t.wait(running, in.app.engine.Now, t.app.events.answerArrives)
		}
	}
	in.frozen = nil
}

func (in *instance) crashChanged() {
	if in.crashed == in.conditions.Crashed.On() {
		return
	}
	if in.crashed = !in.crashed; in.crashed {
		in.app.listAccepting()
		in.wipe(false)
		in.app.retryHeld()
	} else {
		in.dropRelays()
		in.comeBack()
	}
}

// wipe ends all that runs on the instance, and empties its memory. Only an orderly stop leaves a persistent tier.
func (in *instance) wipe(orderly bool) {
	in.queue, in.frozen = flat.Queue[ref]{}, nil
	in.dropRelays()
	a := in.app
	for _, id := range a.queue.WaitingFor(in.index) {
		a.taskOf(id)
	}
	var doomed []*task
	for _, t := range a.tasks.all {
		if t.state != unused && t.instance == in && (t.placed || t.isJob || t.forPage > 0) {
			doomed = append(doomed, t)
		}
	}
	slices.SortFunc(doomed, func(a, b *task) int { return cmp.Compare(a.order, b.order) })
	tokens := make([]uint32, len(doomed))
	for i, t := range doomed {
		tokens[i] = t.Caller.Token
	}
	for i, t := range doomed {
		if t.state != unused && t.Caller.Token == tokens[i] { // unless an earlier one's end has ended it
			t.kill()
		}
	}
	if in.takeNewKeys() {
		orderly = false // the new code finds nothing on disk under its keys
	}
	for _, table := range in.tables {
		if table != nil && orderly && table.Spec.Persistent && table.front != nil {
			table.front.saveToDisk()
		}
	}
	for _, table := range in.tables {
		if table != nil && !table.Spec.Durable && !table.Spec.Shared && (!orderly || !table.Spec.Persistent) {
			table.empty("its instance stopped")
		}
	}
}

// takeNewKeys gives a stopped instance the code with new keys if that is due, and reports whether it was. Once no
// instance has the old keys, no read can reach their entries.
func (in *instance) takeNewKeys() bool {
	if in.newKeys == in.conditions.NewKeys {
		return false
	}
	a := in.app
	if in.newKeys = true; !slices.ContainsFunc(a.instances, func(other *instance) bool { return !other.newKeys }) {
		a.stores.OldKeysUnused = true
		for _, n := range a.cache.Servers {
			n.Review()
		}
	}
	return true
}

// retryHeld lets the requests and jobs that wait for an instance try again.
func (a *App) retryHeld() {
	for _, r := range a.waiting {
		if t := a.deref(r); t != nil {
			t.wait(unstarted, a.engine.Now, a.events.requestStarts)
		}
	}
	a.waiting = nil
	a.queue.Retry()
}

func (in *instance) comeBack() {
	if in.accepts() {
		in.app.listAccepting()
		in.app.trigger(assembly.OnRestart, in)
		in.app.retryHeld()
	}
}

const (
	gracePeriod = 30 * time.Second // as Kubernetes gives
	graceCheck  = 10 * time.Millisecond
)

// Restart implements faults.Instance.
func (in *instance) Restart(downtime time.Duration) {
	if !in.accepts() {
		if !in.listens() && in.conditions.NewKeys != in.newKeys {
			in.wipe(false) // it is down already, and comes back with the new code
		}
		return
	}
	a, latest := in.app, in.app.engine.Now+gracePeriod
	in.restarting = true
	a.listAccepting()
	in.whenQuiet(latest, func() {
		a.trigger(assembly.OnShutdown, in)
		in.whenQuiet(latest, func() {
			in.wipe(!in.crashed)
			in.stopped = true
			a.engine.Promise(a.engine.Now+downtime, func() {
				in.restarting, in.stopped = false, false
				in.dropRelays()
				in.comeBack()
			})
		})
	})
}

func (in *instance) whenQuiet(latest time.Duration, then func()) {
	in.app.engine.Promise(in.app.engine.Now+graceCheck, func() {
		if in.requests+in.jobs > 0 && in.app.engine.Now < latest {
			in.whenQuiet(latest, then)
		} else {
			then()
		}
	})
}
