package sim

import (
	"cmp"
	"fmt"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/flat"
	"github.com/cachedrill/cachedrill/internal/replaylog"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/strategies"
)

// table is a store in an instance's memory.
type table struct {
	store
	spec    *strategies.StoreSpec
	waiters map[rows.Key][]ref
	bloom   *bloomFilter
	members flat.Index // of an exact filter
}

// What a process's own map takes for an entry beyond its value, and an exact set for a member.
const (
	tableOverhead = 64
	memberBytes   = 8
)

// With more instances than this, asking each for a written row costs more than tracking every copy.
const mostLazyInstances = 64

// namedKeys are the low numbers by which strategies name their notes.
const namedKeys = 4

func (in *instance) table(k *kind, id uint8) *table {
	if tb := in.tables[k.firstStore+int(id)]; tb != nil {
		return tb
	}
	return in.openTable(k, id)
}

func (in *instance) openTable(k *kind, id uint8) *table {
	tb, spec := k.shared[id], &k.Stores[id]
	if tb == nil {
		tb = in.w.newTable(k, spec, in)
	}
	if in.tables[k.firstStore+int(id)] = tb; spec.Shared {
		k.shared[id] = tb
	}
	return tb
}

func (w *world) newTable(k *kind, spec *strategies.StoreSpec, in *instance) *table {
	tb := &table{spec: spec, store: store{w: w, name: spec.Name, usage: &in.memory, overhead: tableOverhead}}
	if spec.Shared || spec.Kind == strategies.Scratch {
		tb.usage = &usage{}
	}
	if !spec.Shared {
		tb.name = fmt.Sprintf("%s %d", spec.Name, in.index)
	}
	switch spec.Kind {
	case strategies.Scratch:
		tb.index.Reserve(namedKeys, flat.NewScatter(namedKeys).Whole())
	case strategies.Tier:
		tb.tracking, tb.source, tb.servable = tracked, rows.FromLocal, true
	case strategies.Buffer:
		tb.tracking, tb.source = tracked, rows.FromLocal
	case strategies.Keeper:
		tb.tracking = tracked
	case strategies.Filter:
		if spec.Bits > 0 {
			tb.bloom = newBloomFilter(spec.Bits, spec.Hashes)
			tb.usage.add(0, int64(spec.Bits/8))
			w.prefetcher.filter = cmp.Or(w.prefetcher.filter, tb)
		}
	}
	if tb.tracking == tracked && len(w.instances) <= mostLazyInstances && !w.reference {
		tb.tracking = trackedLazily
		w.lazyTables, k.lazyTables = append(w.lazyTables, tb), append(k.lazyTables, tb)
	}
	if tb.tracking != untracked && in.firstTier == nil {
		in.firstTier = tb
		tb.entries.Reserve(1)
	}
	tb.limit(spec.Capacity, "lru")
	if w.tables = append(w.tables, tb); w.live != nil {
		w.live.attachTier(tb)
	}
	return tb
}

func (tb *table) clear(why string) {
	tb.store.clear(why)
	if tb.bloom != nil {
		tb.bloom = newBloomFilter(tb.spec.Bits, tb.spec.Hashes)
	}
	tb.usage.add(0, -memberBytes*int64(tb.members.Len()))
	tb.members.Clear()
}

// copyFrom fills an empty Scratch or Filter table from another.
func (tb *table) copyFrom(other *table) {
	other.each(func(_ uint32, e *entry) { tb.put(e.key, e.value, e.expires, e.state) })
	if tb.bloom != nil {
		tb.bloom.share(other.bloom)
	}
	tb.members = other.members.Clone()
	tb.usage.add(0, memberBytes*int64(tb.members.Len()))
}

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
		tb.fillBlock(call, t.Record())
	case calls.KindList:
		tb.list(t)
	case calls.KindClear:
		tb.clear("cleared")
		t.Record()
	case calls.KindCount:
		t.Record().Value.Number = int64(tb.entries.Len() + tb.members.Len())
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
	if tb.spec.Kind == strategies.Scratch {
		tb.do(&t.Call.Command, answer)
		return
	}
	tb.command(t, &t.Call.Command, answer)
	t.w.observeCall(t, tb.name, answer)
}

// eachItem carries out a bulk call's verb for each of its items, and returns what was found.
func eachItem(call *calls.Call, do func(*calls.Command, *calls.Answer)) []rows.Item {
	var found []rows.Item
	if !call.Verb.Blind() {
		found = make([]rows.Item, len(call.Items))
	}
	var command calls.Command
	var answer calls.Answer
	for i, item := range call.Items {
		command, answer = calls.Command{Verb: call.Verb, Key: item.Key, Value: item.Value, TTL: item.TTL}, calls.Answer{}
		do(&command, &answer)
		if found != nil {
			found[i] = rows.Item{Key: item.Key, Value: answer.Value, Found: answer.Found}
		}
	}
	return found
}

func (tb *table) commandAll(t *task) []rows.Item {
	if tb.bloom == nil || t.Call.Verb != calls.Set {
		return eachItem(&t.Call, func(command *calls.Command, answer *calls.Answer) { tb.command(t, command, answer) })
	}
	// Building a filter adds every row, and a short loop overlaps their waits for memory.
	for i := range t.Call.Items {
		tb.bloom.add(uint64(t.Call.Items[i].Key))
	}
	return nil
}

func (tb *table) command(t *task, command *calls.Command, answer *calls.Answer) {
	if tb.spec.Kind == strategies.Filter {
		tb.filter(command, answer)
		return
	}
	if tb.spec.Kind == strategies.Buffer && command.Verb == calls.Set {
		t.accept(command)
	}
	if t.w.live != nil && tb.spec.Kind == strategies.Tier {
		t.w.live.useTier(&tb.store, command, answer)
		return
	}
	tb.do(command, answer)
}

// accept gives the write that a command carries its place in the order, ahead of any commit.
func (t *task) accept(command *calls.Command) {
	t.w.truth.Accept(command.Value.Version)
	t.w.observeAccept(t, command)
}

func (tb *table) filter(command *calls.Command, answer *calls.Answer) {
	key := uint64(command.Key)
	before := tb.members.Len()
	switch {
	case command.Verb.Reads() && tb.bloom != nil:
		answer.Found = tb.bloom.has(key)
	case command.Verb.Reads():
		answer.Found = tb.members.Get(key) != 0
	case command.Verb.Removes():
		tb.members.Delete(key) // a Bloom filter cannot forget
	case tb.bloom != nil:
		tb.bloom.add(key)
	default:
		tb.members.Put(key, 1)
	}
	answer.Done = !command.Verb.Reads()
	tb.usage.add(0, memberBytes*int64(tb.members.Len()-before))
}

func (tb *table) list(t *task) {
	var items []rows.Item
	slot, last := uint32(t.Call.Count), tb.entries.Last()
	for ; slot < last; slot++ {
		if e := tb.entries.At(slot + 1); e.state&filled != 0 && e.expires > t.w.now {
			if len(items) == int(t.Call.Token) {
				break
			}
			items = append(items, rows.Item{Key: e.key, Value: e.value.From(tb.source), Found: true})
		}
	}
	answer := t.RecordItems(items)
	answer.Value.Number, answer.Done = int64(slot), slot >= last
}

func (tb *table) await(t *task) {
	if tb.waiters == nil {
		tb.waiters = map[rows.Key][]ref{}
	}
	tb.waiters[t.Call.Key] = append(tb.waiters[t.Call.Key], t.ref())
	t.waited = true
	if t.Call.TTL < never {
		t.wait(awaiting, t.now+max(t.Call.TTL, 0), waitIsOver)
		return
	}
	t.state = awaiting
	t.arm()
}

func (tb *table) wake(t *task) (woken int64) {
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
		waiter := t.w.deref(waiting[0])
		if waiter == nil {
			continue
		}
		answer := waiter.Record()
		answer.Value, answer.Err = value, call.Err
		t.w.observeWake(waiter, t, tb.name, answer)
		waiter.since = min(waiter.since, t.since)
		waiter.turn++
		waiter.wait(running, t.w.now, answerArrives)
		woken++
	}
	if tb.waiters[call.Key] = waiting; len(waiting) == 0 {
		delete(tb.waiters, call.Key)
	}
	return woken
}
