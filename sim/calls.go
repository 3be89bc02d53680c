package sim

import (
	"github.com/cachedrill/cachedrill/internal/tape"
)

// Perform implements tape.Host.
func (t *task) Perform() bool {
	w, call := t.w, &t.Call
	if t.auditing {
		panic(tape.Impure)
	}
	w.operations++
	if t.now > w.now && call.Kind != tape.KindNow && call.Kind != tape.KindChance {
		t.wait(running, t.now, callIsDue) // others can observe it, so the clock must first catch up
		return false
	}
	return t.perform()
}

func (t *task) perform() bool {
	w, call := t.w, &t.Call
	if call.Kind == tape.KindCommand && !t.callsServer() {
		t.commandTable()
		return true
	}
	if t.stopped && !call.TidiesUp(t.callsServer()) {
		if call.Kind == tape.KindRetry {
			t.wait(retrying, t.now, waitIsOver)
			return false
		}
		t.Record().Err = tape.ErrTimeout
		return true
	}
	switch call.Kind {
	case tape.KindCommands, tape.KindFillRows:
		w.operations += int64(max(len(call.Items), 1) - 1)
		fallthrough
	case tape.KindCommand:
		if t.callsServer() {
			w.cache.send(t)
			return false
		}
	case tape.KindReadMany, tape.KindApplyMany:
		w.operations += int64(max(len(call.Items)+len(call.Writes), 1) - 1)
	case tape.KindNow:
		t.Record().Value.Number = int64(t.now)
		return true
	case tape.KindChance:
		t.Record().Value.Number = t.chance()
		return true
	case tape.KindSleep:
		if call.TTL <= 0 || w.instant {
			t.Record()
			return true
		}
		t.wait(sleeping, t.now+call.TTL, waitIsOver)
		return false
	case tape.KindRetry:
		t.waited = true
		t.wait(retrying, t.now+call.TTL, waitIsOver)
		return false
	}
	switch kind := t.Call.Kind; {
	case kind <= tape.KindWake:
		return t.useTable()
	case kind <= tape.KindRollback:
		return t.w.db.ask(t)
	case kind <= tape.KindJournal:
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
