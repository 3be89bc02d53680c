package sim

import (
	"time"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/strategies"
)

// trigger starts the jobs that are registered for an occasion on one instance.
func (w *world) trigger(occasion strategies.Occasion, in *instance) {
	for _, k := range w.kinds {
		for _, trigger := range k.Triggers {
			if trigger.On == occasion && !in.crashed {
				w.newJob(k, &k.Jobs[trigger.Job], calls.Message{}, direct, in, w.now)
			}
		}
	}
}

// setUp runs, at no cost, the jobs that a strategy wants done before the first request.
func (w *world) setUp(k *kind) {
	w.instant = true
	for _, trigger := range k.Triggers {
		if trigger.On == strategies.OnSetUp {
			for i, in := range w.hosts(trigger.Where) {
				if i > 0 && trigger.Alike != nil {
					for _, id := range trigger.Alike {
						in.table(k, uint8(id)).copyFrom(w.instances[0].table(k, uint8(id)))
					}
					continue
				}
				w.newJob(k, &k.Jobs[trigger.Job], calls.Message{}, direct, in, w.now)
				w.runUntil(w.now)
			}
		}
	}
	w.instant = false
}

func (w *world) hosts(where strategies.Where) []*instance {
	if where == strategies.OneInstance {
		return w.instances[:1]
	}
	return w.instances
}

// startTimers starts a strategy's timers. In a steady state each is somewhere in its period.
func (w *world) startTimers(k *kind, steady bool) {
	phases := w.source("timers of %s", w.Data[k.index].Name)
	for _, trigger := range k.Triggers {
		if trigger.On != strategies.OnTimer {
			continue
		}
		for _, in := range w.hosts(trigger.Where) {
			first := trigger.Span
			if steady {
				first = time.Duration(phases.Float() * float64(first))
			}
			(&ticker{k: k, Trigger: trigger, home: in}).set(w.now + first)
		}
	}
}

type ticker struct {
	strategies.Trigger
	k    *kind
	home *instance
	last *ref
}

func (tk *ticker) set(at time.Duration) {
	w := tk.home.w
	// The first tick after the end is work in flight: it may be what closes a stale window.
	if at <= w.Duration+longestDrain {
		w.promise(at, tk.fire)
	}
}

func (tk *ticker) fire() {
	w, in := tk.home.w, tk.home
	if w.now < w.Duration {
		tk.set(w.now + max(tk.Span, time.Millisecond))
	}
	if tk.Where == strategies.OneInstance && !in.accepts() {
		in = w.pick(0)
	}
	if in == nil || !in.accepts() {
		return
	}
	// Ticks that fall in a stall or a pause do not pile up.
	if tk.last != nil {
		if t := w.deref(*tk.last); t != nil && len(t.Answers()) == 0 {
			return
		}
	}
	started := w.newJob(tk.k, &tk.k.Jobs[tk.Job], calls.Message{}, timer, in, w.now).ref()
	tk.last = &started
}
