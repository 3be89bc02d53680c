package app

import (
	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/sim/engine"
)

// eventKinds are the events of the service. Most are for a task, and are stamped with its turn.
type eventKinds struct {
	requestStarts  engine.Kind // a read-back, or one that waited for its instance or a worker
	commandArrives engine.Kind // at its cache node
	poolTimesOut   engine.Kind // a command has waited too long for a connection
	answerArrives  engine.Kind // the handler can go on
	waitIsOver     engine.Kind // a sleep or the patience of an Await
	callIsDue      engine.Kind // the clock has caught up with a read that ran ahead
	batchEnds      engine.Kind
	roundEnds      engine.Kind // all keys of a batch have hit or missed
	membersAreDue  engine.Kind // the clock has caught up with the read of a list
	pagesPause     engine.Kind // the handlers of a write's pages have all parked or ended
	relayIsDue     engine.Kind // the oldest of those that are held
	clientLeaves   engine.Kind // stamped with the task's token
	lookupArrives  engine.Kind // for a lookup, as is the next
	lookupStrays   engine.Kind // it cannot go as one after all
	backoffEnds    engine.Kind // for a client that is backing off
	pollArrives    engine.Kind // for a poll
}

func (a *App) registerEvents() {
	e := a.engine
	forTask := func(handle func(*task)) engine.Kind {
		kind := e.Register(func(id, stamp uint32) {
			if t := a.tasks.all[id]; t.turn&engine.StampMask == stamp {
				t.now = e.Now
				handle(t)
			}
		})
		e.Prefetch(kind, a.prefetchTask)
		return kind
	}
	a.events = eventKinds{
		requestStarts:  forTask((*task).startRequest),
		commandArrives: forTask((*task).commandArrives),
		poolTimesOut:   forTask((*task).giveUpOnPool),
		answerArrives:  forTask((*task).run),
		waitIsOver:     forTask((*task).endWait),
		callIsDue:      forTask((*task).performLate),
		batchEnds:      forTask((*task).endBatch),
		roundEnds:      forTask((*task).sendHeld),
		membersAreDue:  forTask((*task).readMembers),
		pagesPause:     forTask((*task).afterPages),
		relayIsDue:     e.Register(a.releaseRelay),
		lookupArrives:  e.Register(a.serveLookup),
		pollArrives:    e.Register(a.servePoll),
		backoffEnds:    e.Register(a.endBackoff),
		lookupStrays:   e.Register(func(id, _ uint32) { a.promote(id).dispatch() }),
		clientLeaves: e.Register(func(id, stamp uint32) {
			if t := a.tasks.all[id]; t.attended && t.deadline == e.Now && t.Caller.Token&engine.StampMask == stamp {
				t.timeOut()
			}
		}),
	}
	e.Prefetch(a.events.clientLeaves, a.prefetchTask)
	e.Prefetch(a.events.backoffEnds, func(id uint32) uint32 { return uint32(a.retriers.At(id).arrived + a.retriers.At(id).since) })
	e.Prefetch(a.events.pollArrives, a.prefetchPoll)
}

func (t *task) endWait() {
	if t.state == awaiting {
		t.interrupt(calls.ErrWaited)
	} else {
		t.interrupt(0)
	}
}

func (t *task) performLate() {
	if t.perform() {
		t.run()
	}
}
