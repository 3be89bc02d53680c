package app

// This file hands each of a handler's calls to the part that carries it out.

import (
	"errors"

	"github.com/cachedrill/cachedrill/faults"
	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/replaylog"
	"github.com/cachedrill/cachedrill/sim/engine"
)

// ErrNeedsExact aborts a run in which a handler asks how many requests its instance holds. The short cuts
// blur that count, so the run must begin again with Config.Exact.
var ErrNeedsExact = errors.New("the strategy counts requests")

// Perform implements replaylog.Host.
func (t *task) Perform() bool {
	a, call := t.app, &t.Call
	if t.auditing {
		panic(replaylog.Impure)
	}
	a.Operations++
	if t.now > a.engine.Now && call.Kind != calls.KindNow && call.Kind != calls.KindChance {
		t.wait(running, t.now, a.events.callIsDue) // others can observe it, so the clock must first catch up
		return false
	}
	return t.perform()
}

// perform starts the call, and reports whether it is answered already.
func (t *task) perform() bool {
	a, call := t.app, &t.Call
	if call.Kind == calls.KindCommand && !t.callsServer() {
		t.commandTable()
		return true
	}
	if t.stopped && !call.TidiesUp(t.callsServer()) {
		if call.Kind == calls.KindRetry {
			t.wait(retrying, t.now, a.events.waitIsOver)
			return false
		}
		t.Record().Err = calls.ErrTimeout
		return true
	}
	switch call.Kind {
	case calls.KindRetry, calls.KindAwait:
		if t.inRound {
			t.leaveRound()
		}
	case calls.KindCommands, calls.KindFillRows, calls.KindReadMany, calls.KindApplyMany:
		a.Operations += int64(max(len(call.Items)+len(call.Writes), 1) - 1)
	}
	switch class := call.Kind.Class(); {
	case class == calls.StoreCall && t.callsServer():
		t.sendCommand()
		return false
	case class == calls.StoreCall || class == calls.TableCall:
		return t.useTable()
	case class == calls.Query:
		return t.sendQuery()
	case class == calls.Post:
		return t.post()
	default:
		return t.askInstance()
	}
}

func (t *task) callsServer() bool { return t.kind.isServer[t.Call.Target] }

func (t *task) askInstance() bool {
	a := t.app
	switch call := &t.Call; call.Kind {
	case calls.KindNow:
		t.Record().Value.Number = int64(t.now)
	case calls.KindChance:
		t.Record().Value.Number = t.chance()
	case calls.KindLoad:
		if !a.config.Exact {
			panic(engine.Aborted{Err: ErrNeedsExact})
		}
		t.Record().Value.Number = int64(t.instance.requests)
	case calls.KindRetry:
		if t.waited = true; t.poll == 0 || !t.repeatTry() {
			t.wait(retrying, t.now+call.TTL, a.events.waitIsOver)
		}
		return false
	case calls.KindPoll:
		t.Record()
		t.beginTry()
	default:
		if call.TTL > 0 && !a.engine.Instant {
			t.wait(sleeping, t.now+call.TTL, a.events.waitIsOver)
			return false
		}
		t.Record()
	}
	return true
}

// History is a drawn history that is being replayed. An arrival's Route is then the chance that its
// handler draws, and its Marks say which of its commands may be lost.
type History struct {
	Loss float64 // the chance with which a command was marked
}

// chance returns 53 random bits.
func (t *task) chance() int64 {
	if t.app.History != nil && !t.isJob {
		return int64(t.route>>16) << (53 - 16)
	}
	return int64(t.rand.Uint64() >> 11)
}

// Loses implements cache.Sender.
func (t *task) Loses(verb calls.Verb, lost *faults.Chance) bool {
	drawn := t.app.History
	if drawn == nil || t.isJob && !t.job.forRead {
		return lost.Samples(t.rand.Float)
	}
	if verb.Reads() {
		return false
	}
	marked := t.unlucky&1 != 0
	t.unlucky >>= 1
	return marked && t.rand.Float()*drawn.Loss < lost.Total()
}
