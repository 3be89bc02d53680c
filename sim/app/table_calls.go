package app

import (
	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/replaylog"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/strategies"
)

// This file carries out the calls on a table.

// useTable carries out a call on a table, and reports whether it is answered.
func (t *task) useTable() bool {
	call := &t.Call
	if t.callsServer() {
		panic(replaylog.NoTable)
	}
	tb := t.instance.table(t.kind, call.Target)
	switch call.Kind {
	case calls.KindCommand:
		t.commandTable()
	case calls.KindCommands:
		t.RecordItems(tb.commandAll(t))
	case calls.KindFillRows:
		tb.FillBlock(call, t.Record())
	case calls.KindList:
		tb.list(t)
	case calls.KindClear:
		tb.empty("cleared")
		t.Record()
	case calls.KindCount:
		t.Record().Value.Number = int64(tb.Len() + tb.members.Len())
	case calls.KindAwait:
		tb.await(t)
		return false
	case calls.KindWake:
		woken := tb.wake(t)
		t.Record().Value.Number = woken
	}
	return true
}

func (t *task) commandTable() {
	tb, answer := t.instance.table(t.kind, t.Call.Target), t.Record()
	if tb.Spec.Kind == strategies.Scratch {
		tb.Do(&t.Call.Command, answer)
		return
	}
	tb.command(t, &t.Call.Command, answer)
	t.observeCall(tb.Name, answer)
	if tb.front != nil && answer.Found && t.Call.Verb == calls.Get {
		tb.Move(tb.Slot(t.Call.Key), &tb.front.Store)
	}
}

func (tb *Table) commandAll(t *task) []rows.Item {
	if t.Call.Count != calls.InRuns {
		return t.Call.EachItem(func(command *calls.Command, answer *calls.Answer) { tb.command(t, command, answer) })
	}
	if tb.Spec.Kind != strategies.Filter {
		panic(replaylog.Misuse("it added runs of keys to a store that is no filter"))
	}
	for _, run := range t.Call.Items {
		tb.addKeys(uint64(run.Key), uint64(run.Value.Number))
	}
	return nil
}

func (tb *Table) command(t *task, command *calls.Command, answer *calls.Answer) {
	if tb.Spec.Kind == strategies.Filter {
		tb.filter(command, answer)
		return
	}
	if tb.Spec.Kind == strategies.Buffer && command.Verb == calls.Set {
		t.accept(command)
	}
	if tb.Backend != nil {
		tb.Backend.Do(command, answer)
	} else {
		tb.Do(command, answer)
	}
	if tb.Overflow != nil && command.Verb == calls.Set && tb.Slot(command.Key) == 0 {
		tb.Overflow.Do(command, answer) // the tier has no room for it
	}
}

func (tb *Table) filter(command *calls.Command, answer *calls.Answer) {
	key := uint64(command.Key)
	switch {
	case command.Verb.Reads() && tb.bloom != nil:
		answer.Found = tb.bloom.Has(key)
	case command.Verb.Reads():
		answer.Found = tb.members.Has(key)
	case !command.Verb.Removes():
		tb.addKeys(key, 1)
	case tb.members.Has(key): // a Bloom filter cannot forget
		tb.members.Delete(key)
		tb.Usage().Add(0, -memberBytes)
	}
	answer.Done = !command.Verb.Reads()
}

// addKeys puts so many keys in a filter, from one on.
func (tb *Table) addKeys(key, count uint64) {
	if tb.bloom != nil {
		tb.bloom.AddRun(key, count)
		return
	}
	before := tb.members.Len()
	tb.members.Add(key, count)
	tb.Usage().Add(0, memberBytes*int64(tb.members.Len()-before))
}

func (tb *Table) list(t *task) {
	var items []rows.Item
	slot, last := uint32(t.Call.Count), tb.LastSlot()
	for ; slot < last; slot++ {
		if e := tb.At(slot + 1); e.Filled() && e.Expires > t.app.engine.Now {
			if len(items) == int(t.Call.Token) {
				break
			}
			items = append(items, rows.Item{Key: e.Key, Value: e.Value.From(tb.Source), Found: true})
		}
	}
	answer := t.RecordItems(items)
	answer.Value.Number, answer.Done = int64(slot), slot >= last
}

func (tb *Table) await(t *task) {
	if tb.waiters == nil {
		tb.waiters = map[rows.Key][]ref{}
	}
	tb.waiters[t.Call.Key] = append(tb.waiters[t.Call.Key], t.ref())
	t.waited = true
	if t.Call.TTL < never {
		t.wait(awaiting, t.now+max(t.Call.TTL, 0), t.app.events.waitIsOver)
		return
	}
	t.state = awaiting
	t.arm()
}

func (tb *Table) wake(t *task) (woken int64) {
	call := &t.Call
	waiting := tb.waiters[call.Key]
	if len(waiting) == 0 {
		return 0
	}
	value := call.Value
	if value.Source() == rows.FromDB {
		value = value.From(rows.FromOther)
	}
	for ; len(waiting) > 0 && woken < call.Count; waiting = waiting[1:] {
		waiter := t.app.deref(waiting[0])
		if waiter == nil {
			continue
		}
		answer := waiter.Record()
		answer.Value, answer.Err = value, call.Err
		waiter.observeWake(t, tb.Name, answer)
		waiter.since = min(waiter.since, t.since)
		waiter.turn++
		waiter.wait(running, t.app.engine.Now, t.app.events.answerArrives)
		woken++
	}
	if tb.waiters[call.Key] = waiting; len(waiting) == 0 {
		delete(tb.waiters, call.Key)
	}
	return woken
}
