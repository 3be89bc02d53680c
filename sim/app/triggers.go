package app

// This file starts the jobs that a strategy registered: at set-up, on a restart, and on timers.

import (
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/internal/assembly"
	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/engine"
	"github.com/cachedrill/cachedrill/sim/queue"
	"github.com/cachedrill/cachedrill/strategies"
)

// trigger starts the jobs that are registered for an occasion on one instance.
func (a *App) trigger(occasion assembly.Occasion, in *instance) {
	for _, k := range a.Kinds {
		for _, trigger := range k.Triggers {
			if trigger.On == occasion && !in.crashed {
				a.addJob(k, &k.Jobs[trigger.Job], calls.Message{}, queue.Direct, in, a.engine.Now)
			}
		}
	}
}

// SetUp runs, at no cost, the jobs that a strategy wants done before the first request.
func (a *App) SetUp(k *Kind) {
	for _, trigger := range k.Triggers {
		if trigger.On != assembly.OnSetUp {
			continue
		}
		for i, in := range a.hosts(trigger.Where) {
			if i == 0 || trigger.Alike == nil {
				a.RunInstantly(k, &k.Jobs[trigger.Job], 0, i)
				continue
			}
			for _, id := range trigger.Alike {
				in.table(k, uint8(id)).copyFrom(a.instances[0].table(k, uint8(id)))
			}
		}
	}
}

// RunInstantly runs a job for a key, and all that it starts without a delay, in no time. The instances take turns.
func (a *App) RunInstantly(k *Kind, spec *assembly.JobSpec, key rows.Key, turn int) {
	e := a.engine
	e.Instant = true
	a.addJob(k, spec, calls.Message{Write: rows.Write{Key: key}}, queue.Direct, a.instances[turn%len(a.instances)], e.Now)
	e.RunUntil(e.Now)
	e.Instant = false
}

func (a *App) hosts(where strategies.Where) []*instance {
	if where == strategies.OneInstance {
		return a.instances[:1]
	}
	return a.instances
}

// StartTimers starts a strategy's timers. In a steady state each is somewhere in its period.
func (a *App) StartTimers(k *Kind, steady bool) {
	phases := a.engine.Source("timers of %s", a.stores.Named(a.config.Data[k.Index].Name))
	for _, trigger := range k.Triggers {
		if trigger.On != assembly.OnTimer {
			continue
		}
		for _, in := range a.hosts(trigger.Where) {
			first := trigger.Span
			if steady {
				first = time.Duration(phases.Float() * float64(first))
			}
			(&ticker{k: k, Trigger: trigger, home: in}).set(a.engine.Now + first)
		}
	}
}

type ticker struct {
	assembly.Trigger
	k    *Kind
	home *instance
	last queue.Ref
}

func (tk *ticker) set(at time.Duration) {
	// The first tick after the end is work in flight: it may be what closes a stale window.
	if a := tk.home.app; at <= a.config.Duration+engine.LongestWait {
		a.engine.Promise(at, tk.fire)
	}
}

func (tk *ticker) fire() {
	a, in := tk.home.app, tk.home
	now := a.engine.Now
	if now < a.config.Duration {
		tk.set(now + max(tk.Span, time.Millisecond))
	}
	if tk.Where == strategies.OneInstance && !in.accepts() {
		in = a.pick(0)
	}
	if in != nil && in.accepts() && !tk.stuck() {
		tk.last = a.addJob(tk.k, &tk.k.Jobs[tk.Job], calls.Message{}, queue.Timer, in, now)
	}
}

// stuck reports whether the last tick's job has got nowhere yet. Ticks that fall in a stall or a pause do not pile up.
func (tk *ticker) stuck() bool {
	a := tk.home.app
	id := a.queue.Find(tk.last)
	return id != 0 && !slices.ContainsFunc(a.tasks.all, func(t *task) bool {
		return t.state != unused && t.isJob && !t.detached && t.job.id == id && len(t.Answers()) > 0
	})
}
