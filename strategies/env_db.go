package strategies

import (
	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/rows"
)

// DB is the database, as one handler sees it.
type DB struct{ env Env }

// DB returns the database. Patterns reach it through Steps.Query and Steps.Commit where they can,
// so that defences can wrap them.
func (e Env) DB() DB { return DB{e} }

// Read returns a row, from a replica if there is one. A row that does not exist is an Absent value.
func (d DB) Read(key Key) (Value, error) { return d.one(calls.KindRead, key, Value{}, rows.Read) }

// ReadPrimary returns a row from the primary.
func (d DB) ReadPrimary(key Key) (Value, error) {
	return d.one(calls.KindReadPrimary, key, Value{}, rows.Read)
}

// ReadVersion returns the newest version among a page's rows, by a query that takes db.read.
func (d DB) ReadVersion(key Key) (rows.Version, error) {
	value, err := d.one(calls.KindReadVersion, key, Value{}, rows.Read)
	return value.Version, err
}

// ReadMany fills in the items' values in one query.
func (d DB) ReadMany(items []Item) ([]Item, error) {
	answer := d.env.call(&calls.Call{Kind: calls.KindReadMany, Items: items})
	return d.env.log().Items(answer), answer.Err.OrNil()
}

// Scan returns the rows that exist among count ids, starting at a key, in one query. It also
// reports whether no row lies beyond them.
func (d DB) Scan(from Key, count int) (items []Item, last bool, err error) {
	answer := d.env.call(&calls.Call{Kind: calls.KindScan, Command: Command{Key: from}, Count: int64(count)})
	return d.env.log().Items(answer), answer.Done, answer.Err.OrNil()
}

// Apply commits a write and returns the row as it then is.
func (d DB) Apply(w Write) (Value, error) { return d.one(calls.KindApply, w.Key, w.Value, w.Op) }

// ApplyMany commits writes to different rows in one query.
func (d DB) ApplyMany(writes []Write) error {
	return d.env.call(&calls.Call{Kind: calls.KindApplyMany, Writes: writes}).Err.OrNil()
}

// Begin runs a write's statement, and keeps its connection and row lock until Commit or Rollback.
// A handler has one transaction at a time; one left open is rolled back.
func (d DB) Begin(w Write) error {
	_, err := d.one(calls.KindBegin, w.Key, w.Value, w.Op)
	return err
}

// Commit ends the transaction and returns the row as it then is.
func (d DB) Commit() (Value, error) { return d.one(calls.KindCommit, 0, Value{}, rows.Read) }

// Rollback abandons the transaction.
func (d DB) Rollback() { _, _ = d.one(calls.KindRollback, 0, Value{}, rows.Read) }

func (d DB) one(kind calls.Kind, key Key, value Value, op rows.Op) (Value, error) {
	log := d.env.log()
	answer := log.Known(calls.QueryFingerprint(kind, key, value))
	if answer == nil {
		log.Call.Kind, log.Call.Key, log.Call.Value, log.Call.Op = kind, key, value, op
		answer = log.Ask()
	}
	return answer.Value, answer.Err.OrNil()
}

// Run is a range of consecutive keys.
type Run struct {
	First Key
	Count int
}

// ScanKeys is Scan for a caller that needs only the keys. The database does the same work, and the simulator far less.
func (d DB) ScanKeys(from Key, count int) (runs []Run, last bool, err error) {
	answer := d.env.call(&calls.Call{Kind: calls.KindScan, Command: Command{Verb: Exists, Key: from}, Count: int64(count)})
	for _, item := range d.env.log().SharedItems(answer) {
		run := Run{item.Key, 1}
		if answer.Found {
			run.Count = int(item.Value.Number)
		}
		runs = append(runs, run)
	}
	return runs, answer.Done, answer.Err.OrNil()
}
