package verify

// This file answers queries: the database has one row, and perhaps replicas that lag.

import (
	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/explain"
	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/rows"
)

func (m *machine) rowAt(version rows.Version) rows.Value {
	value := m.row.From(rows.FromDB)
	value.Version = version
	return value
}

// queryFails picks whether the database fails a call. A failed commit rolls back.
func (m *machine) queryFails(index int, call *calls.Call) bool {
	t := &m.tasks[index]
	isJob := !t.via.isRequest()
	if t.late || isJob && m.jobErrors == mostJobErrors || !m.happens(DBError) {
		return false
	}
	m.jobErrors += bit(isJob)
	t.locksRow = t.locksRow && call.Kind != calls.KindCommit
	m.noteTask(index, history.Step{What: history.Called, Kind: call.Kind, Place: "db", Value: call.Value, Answer: calls.Answer{Err: calls.ErrDB}})
	return true
}

// query reads the one row. No other exists.
func (m *machine) query(index int, call *calls.Call) (answer calls.Answer, items []rows.Item) {
	row, place := m.rowAt(rows.Version(m.db)), "db"
	if instance := m.tasks[index].instance; m.lags(instance) && call.Kind != calls.KindReadPrimary {
		place = history.InRegion(m.regionOf(instance), "db replica")
		behind := len(m.lagging)
		if m.allows(ReplicaLag) {
			behind = m.pick(behind + 1)
		}
		if behind > 0 {
			row.Version = m.lagging[len(m.lagging)-behind]
		}
	}
	m.noteTask(index, history.Step{What: history.Called, Kind: call.Kind, Place: place, Answer: calls.Answer{Value: row, Found: true}})
	read := func(key rows.Key) rows.Item {
		if key.Row() != 0 {
			return rows.Item{Key: key, Value: rows.Value{}.With(rows.Absent).From(rows.FromDB)}
		}
		return rows.Item{Key: key, Value: row, Found: true}
	}
	switch call.Kind {
	case calls.KindReadMany:
		for _, item := range call.Items {
			items = append(items, read(item.Key))
		}
	case calls.KindScan:
		answer.Done = true
		if call.Key.Row() == 0 && call.Count > 0 {
			items = append(items, read(0))
		}
	default:
		answer.Value = read(call.Key).Value
	}
	return answer, items
}

func (m *machine) change(index int, call *calls.Call) (answer calls.Answer) {
	t := &m.tasks[index]
	switch call.Kind {
	case calls.KindApply:
		answer.Value = m.commit(index, call.Write())
	case calls.KindApplyMany:
		for _, write := range call.Writes {
			answer.Value = m.commit(index, write)
		}
	case calls.KindCommit:
		if !t.locksRow {
			answer.Err = calls.ErrDB
			break
		}
		begun := t.parent
		for begun.call().Kind != calls.KindBegin {
			begun = begun.parent
		}
		t.locksRow = false
		answer.Value = m.commit(index, begun.call().Write())
	default:
		t.locksRow = call.Kind == calls.KindBegin
		m.noteTask(index, history.Step{What: history.Called, Kind: call.Kind, Place: "db", Value: call.Value})
	}
	return answer
}

func (m *machine) commit(index int, write rows.Write) rows.Value {
	if write.Key.Row() != 0 && !m.Page || write.Op != rows.Update {
		panic(inconclusive("it writes something other than an update of the one row"))
	}
	if m.commits++; m.commits > 100 {
		panic(inconclusive("it commits again and again"))
	}
	m.putInOrder(write.Value.Version)
	before, place := m.db, m.place(write.Value.Version)
	for writer := range m.writers {
		if m.acked>>writer&1 != 0 && m.order[writer] > place && m.order[writer] <= before {
			m.harm |= 1 << explain.LostWrite
		}
	}
	m.db = place
	if m.lags(farInstance) {
		m.lagging = append(m.lagging, rows.Version(before))
	}
	row := m.rowAt(rows.Version(place))
	step := history.Step{What: history.Committed, Op: write.Op, Value: write.Value, Place: "db", Region: m.Regions[0], Answer: calls.Answer{Value: row}, Before: rows.Version(before), List: m.Listing}
	for i := range m.plan.Triggers {
		if m.follow(i, rows.Write{Op: write.Op, Value: row.From(rows.FromNowhere)}) {
			step.Why = history.LoggedIn(m.plan.Remote)
		}
	}
	if m.Listing && m.plan.IgnoresLists() {
		step.Why = history.Unlisted
	}
	m.noteTask(index, step)
	return row
}
