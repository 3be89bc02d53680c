package verify

import (
	"fmt"
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/internal/replaylog"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/units"
)

// address is one key of one store.
type address struct {
	store    uint8
	instance int // or anywhere or farShared, for a store that all in a region share
	key      rows.Key
}

// stores gives a number to each address and cell that has occurred. A state holds only the numbers, which keeps it
// small.
type stores struct {
	addresses []address
	addressID map[address]int
	cells     []calls.Cell // the first is empty
	cellID    map[calls.Cell]uint32
}

func (m *machine) address(n *node, store uint8, key rows.Key) address {
	switch spec := &m.plan.Stores[store]; {
	case spec.Kind != strategies.Server && !spec.Shared:
		return address{store, n.instance, key}
	case m.isFar(n.instance):
		return address{store, farShared, key}
	}
	return address{store, anywhere, key}
}

func (m *machine) locate(a address) int {
	at, known := m.addressID[a]
	if !known {
		if at = len(m.addresses); at == maxAddresses {
			panic(inconclusive(fmt.Sprintf("it keeps over %d entries for one row", maxAddresses)))
		}
		m.addresses = append(m.addresses, a)
		m.addressID[a] = at
	}
	return at
}

func (m *machine) cell(at int) calls.Cell {
	if at >= len(m.state.cells) {
		return calls.Cell{}
	}
	return m.stores.cells[m.state.cells[at]]
}

// put stores a cell. Since no time passes, all that matters of an expiry is whether it will come.
func (m *machine) put(at int, cell calls.Cell, why string) {
	if cell.Empty() || cell.Expires <= 0 {
		cell = calls.Cell{}
	}
	if cell.Expires < units.Never {
		cell.Expires = min(cell.Expires, 1)
	} else {
		cell.Expires = units.Never
	}
	cell.LeaseUntil = min(cell.LeaseUntil, 1, time.Duration(cell.Lease))
	if m.tracing {
		m.noteChange(m.addresses[at], m.cell(at), cell, why)
	}
	id, known := m.cellID[cell]
	if !known {
		id = uint32(len(m.stores.cells))
		m.stores.cells = append(m.stores.cells, cell)
		m.cellID[cell] = id
	}
	for len(m.state.cells) <= at {
		m.state.cells = append(m.state.cells, 0)
	}
	m.state.cells[at] = id
}

func (m *machine) noteChange(a address, old, cell calls.Cell, why string) {
	if old.Filled == cell.Filled && (old.Value == cell.Value || why == "") {
		return
	}
	if m.holdsRow(a, &old) {
		m.note(m.copyStep(history.Removed, a, old.Value, why))
	}
	if m.holdsRow(a, &cell) {
		if why != history.Failover {
			why = ""
		}
		m.note(m.copyStep(history.Stored, a, cell.Value, why))
	}
}

func (m *machine) copyStep(what history.Happening, a address, value rows.Value, why string) history.Step {
	if what == history.Stored && why != history.AtStart && !m.serves(a, value) {
		why = history.OutOfReach
	}
	shared := a.store == calls.SharedCache
	return history.Step{What: what, Key: a.key, Value: value, Place: m.placeName(a), Region: m.regionOf(a.instance), Why: why, Shared: shared, Local: !shared}
}

func (m *machine) placeName(a address) string {
	name := history.InRegion(m.regionOf(a.instance), m.plan.Stores[a.store].Name)
	if a.instance < 0 {
		return name
	}
	return fmt.Sprint(name, " ", a.instance)
}

// holdsRow reports whether a cell is a copy of the row.
func (m *machine) holdsRow(a address, cell *calls.Cell) bool {
	kind := m.plan.Stores[a.store].Kind
	return cell.Filled && kind != strategies.Scratch && kind != strategies.Filter && a.key.Row() == 0 && a.key.HoldsRow() && !cell.Value.Has(rows.Failed)
}

// serves reports whether an ordinary read can be answered with a value. One in a buffer or an emergency store cannot.
func (m *machine) serves(a address, value rows.Value) bool {
	kind := m.plan.Stores[a.store].Kind
	return (kind == strategies.Server || kind == strategies.Tier) && (!value.Has(rows.Outdated) || !m.plan.SkipsOutdated)
}

func (m *machine) useStore(index int, call *calls.Call) (answer calls.Answer, items []rows.Item) {
	n := m.tasks[index].node
	if call.Kind.Class() == calls.TableCall {
		return m.useTable(n, call)
	}
	canFail := m.isRemote(call) && !m.tasks[index].late
	lost := canFail && (m.happens(LostOp) || !m.allows(LostOp) && m.happens(Timeout))
	if lost && m.allows(Timeout) && m.changesCache(call) && !slices.ContainsFunc(m.tasks, func(t task) bool { return t.late }) && m.pick(2) == 1 {
		m.noteTask(index, history.Step{What: history.Delayed, Verb: call.Verb, Key: storyKey(call.Key), Value: call.Value, Place: m.placeName(m.address(n, call.Target, call.Key))})
		m.leaveCallBehind(index)
		return calls.Answer{Err: calls.ErrCache}, noneFound(call)
	}
	switch call.Kind {
	case calls.KindCommand:
		return m.command(index, &call.Command, lost), nil
	case calls.KindFillRows: // a block shrinks to its one row
		for _, item := range call.Items {
			if item.Key.Row() == 0 {
				answer = m.command(index, &calls.Command{Verb: calls.Set, Key: call.Key, Value: item.Value, TTL: call.TTL}, lost)
			}
		}
		return answer, nil
	}
	for _, item := range call.Items {
		var one calls.Answer
		if storyKey(item.Key).Row() == 0 || !call.Verb.Removes() { // no other row is there to remove
			one = m.command(index, &calls.Command{Verb: call.Verb, Key: item.Key, Value: item.Value, TTL: item.TTL}, lost)
		}
		answer.Err = max(answer.Err, one.Err)
		items = append(items, rows.Item{Key: item.Key, Value: one.Value, Found: one.Found})
	}
	return answer, items
}

// noneFound is the answer to a bulk command that failed.
func noneFound(call *calls.Call) (items []rows.Item) {
	for _, item := range call.Items {
		items = append(items, rows.Item{Key: item.Key})
	}
	return items
}

// sources is where an answer from each kind of store comes from.
var sources = [...]rows.Source{strategies.Tier: rows.FromLocal, strategies.Buffer: rows.FromLocal, strategies.Server: rows.FromCache}

func (m *machine) command(index int, command *calls.Command, lost bool) calls.Answer {
	n := m.tasks[index].node
	store := n.call().Target
	a, kind := m.address(n, store, command.Key), m.plan.Stores[store].Kind
	if kind == strategies.Buffer && command.Verb == calls.Set {
		m.putInOrder(command.Value.Version)
		m.noteTask(index, history.Step{What: history.Accepted, Value: command.Value, Before: rows.Version(m.db)})
	}
	answer := calls.Answer{Err: calls.ErrCache}
	if !lost {
		answer = m.apply(m.locate(a), *command, kind)
	}
	if m.tracing && kind != strategies.Scratch && storyKey(command.Key).Row() == 0 {
		m.noteTask(index, history.Step{
			What: history.Called, Kind: calls.KindCommand, Verb: command.Verb, Key: storyKey(command.Key), Value: command.Value, Answer: answer,
			Place: m.placeName(a), Shared: store == calls.SharedCache, Local: store != calls.SharedCache,
		})
	}
	return answer
}

func (m *machine) apply(at int, command calls.Command, kind strategies.StoreKind) calls.Answer {
	if kind == strategies.Filter { // exact: a false positive would only let a read through
		command.Value, command.TTL = rows.Value{}, 1
	}
	cell := m.cell(at)
	answer := cell.Apply(&command, 0)
	if answer.Done {
		why := history.Replaced
		if cell.Empty() {
			why = history.Deleted
		}
		m.put(at, cell, why)
	}
	if command.Verb == calls.Set || command.Verb == calls.Delete {
		return calls.Answer{Done: answer.Done} // as in the simulator, they do not say what was there
	}
	if answer.Found {
		answer.Value = answer.Value.From(sources[kind])
	}
	return answer
}

func (m *machine) useTable(n *node, call *calls.Call) (answer calls.Answer, items []rows.Item) {
	kind := m.plan.Stores[call.Target].Kind
	switch {
	case kind == strategies.Server:
		panic(replaylog.Misuse("it used a cache server as a table"))
	case call.Kind == calls.KindAwait: // with a timeout of 0
		return calls.Answer{Err: calls.ErrWaited}, nil
	case call.Kind == calls.KindWake:
		return calls.Answer{Value: rows.Value{Number: m.wake(n, call)}}, nil
	}
	for at := range m.state.cells {
		a, cell := m.addresses[at], m.cell(at)
		switch {
		case !cell.Filled || a != m.address(n, call.Target, a.key):
		case call.Kind == calls.KindClear:
			m.put(at, calls.Cell{}, "cleared")
		case call.Kind == calls.KindCount:
			answer.Value.Number++
		case int64(at) < call.Count:
		case len(items) == int(call.Token):
			answer.Value.Number = int64(at)
			return answer, items
		default:
			items = append(items, rows.Item{Key: a.key, Value: cell.Value.From(sources[kind]), Found: true})
		}
	}
	answer.Done = call.Kind == calls.KindList
	return answer, items
}

// wake answers those who await a key, the longest waiting first.
func (m *machine) wake(n *node, call *calls.Call) (woken int64) {
	a, answer := m.address(n, call.Target, call.Key), calls.Answer{Value: call.Value, Err: call.Err}
	if answer.Value.Source() == rows.FromDB {
		answer.Value = answer.Value.From(rows.FromOther)
	}
	for ; woken < call.Count; woken++ {
		first := -1
		for i, t := range m.tasks {
			if t.waitRank != 0 && m.address(t.node, t.call().Target, t.call().Key) == a && (first < 0 || t.waitRank < m.tasks[first].waitRank) {
				first = i
			}
		}
		if first < 0 {
			break
		}
		if m.tracing {
			m.noteTask(first, history.Step{What: history.Called, Kind: calls.KindAwait, Place: m.placeName(a), Answer: answer, Local: true, Leader: n.token})
		}
		t := &m.tasks[first]
		t.node, _ = m.answer(t.node, answer, nil)
		t.waitRank = 0
	}
	return woken
}
