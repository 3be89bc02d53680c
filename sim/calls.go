package sim

import (
	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/replaylog"
)

// Perform implements replaylog.Host.
func (t *task) Perform() bool {
	w, call := t.w, &t.Call
	if t.auditing {
		panic(replaylog.Impure)
	}
	w.operations++
	if t.now > w.now && call.Kind != calls.KindNow && call.Kind != calls.KindChance {
		t.wait(running, t.now, callIsDue) // others can observe it, so the clock must first catch up
		return false
	}
	return t.perform()
}

func (t *task) perform() bool {
	w, call := t.w, &t.Call
	if call.Kind == calls.KindCommand && !t.callsServer() {
		t.commandTable()
		return true
	}
	if t.stopped && !call.TidiesUp(t.callsServer()) {
		if call.Kind == calls.KindRetry {
			t.wait(retrying, t.now, waitIsOver)
			return false
		}
		t.Record().Err = calls.ErrTimeout
		return true
	}
	switch call.Kind {
	case calls.KindCommands, calls.KindFillRows:
		w.operations += int64(max(len(call.Items), 1) - 1)
		fallthrough
	case calls.KindCommand:
		if t.callsServer() {
			w.cache.send(t)
			return false
		}
	case calls.KindReadMany, calls.KindApplyMany:
		w.operations += int64(max(len(call.Items)+len(call.Writes), 1) - 1)
	case calls.KindNow:
		t.Record().Value.Number = int64(t.now)
		return true
	case calls.KindChance:
		t.Record().Value.Number = t.chance()
		return true
	case calls.KindSleep:
		if call.TTL <= 0 || w.instant {
			t.Record()
			return true
		}
		t.wait(sleeping, t.now+call.TTL, waitIsOver)
		return false
	case calls.KindRetry:
		t.waited = true
		t.wait(retrying, t.now+call.TTL, waitIsOver)
		return false
	}
	switch kind := t.Call.Kind; {
	case kind <= calls.KindWake:
		return t.useTable()
	case kind <= calls.KindRollback:
		return t.w.db.ask(t)
	case kind <= calls.KindJournal:
		return t.w.mail.post(t)
	default:
		if !w.exactLegs {
			panic(interrupted{errCountsRequests})
		}
		t.Record().Value.Number = int64(t.instance.requests)
		return true
	}
}

func (t *task) callsServer() bool { return t.kind.isServer[t.Call.Target] }

func (t *task) chance() int64 {
	if t.w.replaying && !t.isJob {
		return int64(t.route>>16) << (53 - 16)
	}
	return int64(t.rand.Uint64() >> 11)
}
