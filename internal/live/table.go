package live

// This file sends a run's queries to its table. A row counts its own commits, so the database
// decides their order. A deleted row stays as a tombstone, to keep that count.

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cachedrill/cachedrill/internal/live/paced"
	"github.com/cachedrill/cachedrill/rows"
)

// queryTimeout is longer than serverTimeout, because a query may wait for a row that a fault keeps locked.
const queryTimeout = time.Minute

// table is a run's rows in a database.
type table struct {
	*sqlServer
	clock   *clock
	workers *sync.WaitGroup
	name    string
	made    bool     // it may exist
	query   string   // the user's, or empty
	loaded  []uint64 // for each kind of data, the ids that have a row

	readOne, change, take string
}

// querier is a pool or a transaction.
type querier interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

const columns = "id, commits, present, amount, payload"

func newTable(server *sqlServer, clock *clock, workers *sync.WaitGroup, run string) *table {
	t := &table{sqlServer: server, clock: clock, workers: workers, name: runName(run)}
	update := func(set string) string {
		if t.returning {
			return t.bind("UPDATE " + t.name + " SET commits = commits + 1, " + set + " WHERE id = ? RETURNING commits")
		}
		return "UPDATE " + t.name + " SET commits = LAST_INSERT_ID(commits + 1), " + set + " WHERE id = ?"
	}
	t.readOne = t.selecting("id = ?")
	t.change = update("present = ?, amount = amount + ?, payload = ?")
	t.take = update("amount = CASE WHEN present = 1 AND amount >= ? THEN amount - ? ELSE amount END")
	return t
}

func (t *table) selecting(where string) string {
	return t.bind("SELECT " + columns + " FROM " + t.name + " WHERE " + where)
}

func (t *table) create(ctx context.Context) error {
	statement := fmt.Sprintf(
		"CREATE TABLE %s (id %s PRIMARY KEY, commits BIGINT NOT NULL, present SMALLINT NOT NULL, amount BIGINT NOT NULL, payload %s)%s", t.name, t.id, t.blob, t.engine)
	if t.comment != "" { // SQLite needs none: it is in memory, and ends with the process
		statement += fmt.Sprintf(t.comment, t.name, tableMark(t.name))
	}
	_, err := t.pool.ExecContext(ctx, statement)
	return err
}

func presence(value rows.Value) int {
	if value.Absent() {
		return 0
	}
	return 1
}

// load inserts the rows that a run starts with.
func (t *table) load(ids []uint64, row func(rows.Key) rows.Value) error {
	t.loaded = ids
	for data, count := range ids {
		var args []any
		for id, bytes := uint64(0), int64(0); id < count; id++ {
			key := rows.NewKey(data, id)
			value := row(key)
			args = append(args, int64(key), presence(value), value.Number, filler(value.Size()))
			bytes += value.Size()
			if len(args) < 4*loadBatch && bytes < largestValue/8 && id < count-1 {
				continue
			}
			if err := t.insert(t.clock.ctx, args, ""); err != nil {
				return err
			}
			args, bytes = args[:0], 0
		}
	}
	return nil
}

func (t *table) insert(ctx context.Context, args []any, clause string) error {
	values := strings.Repeat(", (?, 0, ?, ?, ?)", len(args)/4)[2:]
	_, err := t.pool.ExecContext(ctx, t.bind("INSERT INTO "+t.name+" ("+columns+") VALUES "+values+" "+clause), args...)
	return err
}

// background does work on a goroutine of its own, and hands its result to the loop.
func background[T any](t *table, work func(context.Context) (T, error), done func(T)) {
	t.workers.Go(func() {
		ctx := context.Background() // SQLite would start a goroutine for each step of a query that can be cancelled
		if t.lockConn != nil {
			var cancel func()
			ctx, cancel = context.WithTimeout(t.clock.ctx, queryTimeout)
			defer cancel()
		}
		result, err := work(ctx)
		if err != nil {
			t.clock.fail(t.wrapError(fmt.Errorf("it failed during the run: %w", err)))
			return
		}
		t.clock.complete(func() { done(result) })
	})
}

// Read implements paced.Backend.
func (t *table) Read(keys []rows.Key, done func([]paced.Row)) {
	background(t, func(ctx context.Context) ([]paced.Row, error) { return t.read(ctx, keys) }, done)
}

func (t *table) read(ctx context.Context, keys []rows.Key) ([]paced.Row, error) {
	found, err := t.readRows(ctx, keys)
	if err == nil && t.query != "" {
		err = drain(t.pool.QueryContext(ctx, t.query))
	}
	return found, err
}

func (t *table) readRows(ctx context.Context, keys []rows.Key) ([]paced.Row, error) {
	if len(keys) == 0 {
		return nil, nil
	}
	statement, args := t.statementFor(keys)
	selected, err := t.pool.QueryContext(ctx, statement, args...)
	if err != nil {
		return nil, err
	}
	defer selected.Close()
	byKey := make(map[rows.Key]paced.Row, len(keys))
	for selected.Next() {
		var key rows.Key
		var row paced.Row
		var present bool
		var payload sql.RawBytes
		if err := selected.Scan(&key, &row.Commits, &present, &row.Value.Number, &payload); err != nil {
			return nil, err
		}
		row.Value = row.Value.WithSize(int64(len(payload)))
		if !present {
			row.Value = row.Value.With(rows.Absent)
		}
		byKey[key] = row
	}
	found := make([]paced.Row, len(keys))
	for i, key := range keys {
		var exists bool
		if found[i], exists = byKey[key]; !exists {
			found[i].Value = rows.Value{}.With(rows.Absent)
		}
	}
	return found, selected.Err()
}

func (t *table) statementFor(keys []rows.Key) (statement string, args []any) {
	first, last := slices.Min(keys), slices.Max(keys)
	switch {
	case first == last:
		return t.readOne, []any{int64(first)}
	case last-first < rows.Key(len(keys)):
		return t.selecting("id BETWEEN ? AND ?"), []any{int64(first), int64(last)}
	}
	for _, key := range keys {
		args = append(args, int64(key))
	}
	return t.selecting("id IN (?" + strings.Repeat(", ?", len(keys)-1) + ")"), args
}

// Write implements paced.Backend.
func (t *table) Write(writes []rows.Write, done func(commits []int64)) {
	background(t, func(ctx context.Context) ([]int64, error) { return t.write(ctx, writes) }, done)
}

func (t *table) write(ctx context.Context, writes []rows.Write) ([]int64, error) {
	if len(writes) != 1 {
		begun, err := t.begin(ctx, writes)
		if err != nil {
			return nil, err
		}
		return begun.commit(ctx)
	}
	if err := t.makeRows(ctx, writes); err != nil {
		return nil, err
	}
	commit, err := t.update(ctx, t.pool, writes[0])
	return []int64{commit}, err
}

// makeRows gives new ids their tombstones, so that every write is an update.
func (t *table) makeRows(ctx context.Context, writes []rows.Write) error {
	for _, w := range writes {
		if w.Key.ID() >= t.loaded[w.Key.Data()] {
			if err := t.insert(ctx, []any{int64(w.Key.Row()), 0, 0, nil}, t.orNothing); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *table) update(ctx context.Context, q querier, w rows.Write) (commit int64, err error) {
	id, amount := int64(w.Key.Row()), w.Value.Number
	statement, args := t.change, []any{presence(w.Value), amount, filler(w.Value.Size()), id}
	if w.Op == rows.Take {
		statement, args = t.take, []any{amount, amount, id}
	}
	if t.returning {
		err = q.QueryRowContext(ctx, statement, args...).Scan(&commit)
		return commit, err
	}
	result, err := q.ExecContext(ctx, statement, args...)
	if err != nil {
		return 0, err
	}
	if commit, err = result.LastInsertId(); commit == 0 {
		return 0, sql.ErrNoRows
	}
	return commit, err
}

type transaction struct {
	table   *table
	tx      *sql.Tx
	commits []int64
}

// Begin implements paced.Backend.
func (t *table) Begin(write rows.Write, done func(paced.Transaction)) {
	background(t, func(ctx context.Context) (paced.Transaction, error) { return t.begin(ctx, []rows.Write{write}) }, done)
}

func (t *table) begin(ctx context.Context, writes []rows.Write) (*transaction, error) {
	if err := t.makeRows(ctx, writes); err != nil {
		return nil, err
	}
	tx, err := t.pool.BeginTx(t.clock.ctx, nil) // the run's end rolls it back
	if err != nil {
		return nil, err
	}
	begun := &transaction{t, tx, make([]int64, len(writes))}
	for i, w := range writes {
		if begun.commits[i], err = t.update(ctx, tx, w); err != nil {
			_ = tx.Rollback()
			return nil, err
		}
	}
	return begun, nil
}

func (x *transaction) commit(context.Context) ([]int64, error) { return x.commits, x.tx.Commit() }

// Commit implements paced.Transaction.
func (x *transaction) Commit(done func(commits []int64)) { background(x.table, x.commit, done) }

// Rollback implements paced.Transaction.
func (x *transaction) Rollback() {
	background(x.table, func(context.Context) (any, error) { return nil, x.tx.Rollback() }, func(any) {})
}
