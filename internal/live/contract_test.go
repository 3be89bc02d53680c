package live

// The contract of Env, which the simulator and every live store must keep. It is a pattern whose
// handlers check the answers they get: a read tries the stores, and a write the database.

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim"
	s "github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/units"
)

type contract struct {
	s.Common
	Test string `yaml:"test" required:"true" doc:"whom to tell"`
}

// witness collects how each clause fared in one test.
type witness struct {
	*testing.T
	kept map[string]int
}

var witnesses sync.Map

func init() {
	s.Register(s.Part{Name: "contract", Role: s.Pattern, New: func() s.Options { return &contract{} }})
}

type storeClause func(env s.Env, store s.Store, key s.Key) error

var storeClauses = map[string]storeClause{"commands": commandsMeanWhatCellSays, "expiry": entriesAndLeasesExpire, "bulk": bulkCommands}

var dbClauses = map[string]func(s.DB, s.Write) (s.Value, error){
	"apply": s.DB.Apply, "transaction": inTransaction, "rollback": afterRollback, "apply many": inBulk,
}

// pick gives each handler one of some clauses.
func pick[T any](clauses map[string]T, env s.Env) (name string, clause T) {
	names := slices.Sorted(maps.Keys(clauses))
	name = names[int(env.Chance()*float64(len(names)))]
	return name, clauses[name]
}

func (c *contract) Build(b *s.Builder) {
	tell := func(env s.Env, clause string, err error) {
		if found, ok := witnesses.Load(c.Test); ok && !errors.Is(env.Sleep(0), calls.ErrParked) {
			w := found.(witness)
			if w.kept[clause]++; err != nil {
				w.Errorf("%s: %v", clause, err)
			}
		}
	}
	stores := map[string]s.StoreID{"cache": 0, "server": b.Store(s.StoreSpec{Name: "second", Kind: s.Server}), "tier": b.Store(s.StoreSpec{Name: "tier", Kind: s.Tier})}
	writing := b.Store(s.StoreSpec{Name: "writing", Shared: true})
	b.Steps.Read = func(env s.Env, _ s.Key) (s.Value, error) {
		store, id := pick(stores, env)
		name, clause := pick(storeClauses, env)
		tell(env, store+" "+name, clause(env, env.Store(id), rows.NewKey(0, uint64(env.Token())).In(rows.NoteSpace, 0)))
		return s.Default(), nil
	}
	b.Steps.Write = func(env s.Env, w s.Write) error {
		if !env.Table(writing).Claim(w.Key) {
			return s.ErrRefused
		}
		defer env.Table(writing).Delete(w.Key)
		name, clause := pick(dbClauses, env)
		tell(env, name, writeIsKept(env.DB(), w, clause))
		return nil
	}
}

func TestContract(t *testing.T) {
	t.Parallel()
	check := func(t *testing.T, run func(sim.Config) error) {
		w := witness{t, map[string]int{}}
		witnesses.Store(t.Name(), w)
		must(t, run(configOf(t, Stores{}, fmt.Sprintf(`
duration: 1s
data: {keys: 200, stock: 1, value_size: {uniform: [1B, 300B]}}
workload: {rate: 400/s, popularity: {zipf: 0.5}, mix: {read: 40%%, update: 10%%, insert: 15%%, delete: 10%%, increment: 5%%, take: 20%%}}
strategies: [{pattern: contract, test: %q}]
app: {timeout: 1m}
cache: {timeout: 1m, start: cold}
db: {connections: 8, read: 1ms, write: 1ms}`, t.Name()))))
		if want := 3*len(storeClauses) + len(dbClauses); len(w.kept) != want {
			t.Errorf("only these of %d clauses were tried: %v", want, w.kept)
		}
	}
	t.Run("simulated", func(t *testing.T) {
		check(t, func(config sim.Config) error {
			_, err := sim.Run(context.Background(), config)
			return err
		})
	})
	onEveryStore(t, func(t *testing.T, stores Stores) {
		check(t, func(config sim.Config) error {
			_, _, err := stores.perform(context.Background(), config, 0)
			return err
		})
	})
}

func commandsMeanWhatCellSays(env s.Env, store s.Store, key s.Key) error {
	source := rand.New(rand.NewPCG(uint64(env.Token()), 0))
	var cell calls.Cell
	for range 60 {
		c := anyCommand(source, key)
		want := cell.Apply(&c, 0)
		if cell.Empty() {
			cell = calls.Cell{}
		}
		got, err := store.Do(c)
		if err != nil {
			return err
		}
		// A plain set or delete is not asked what was there.
		tellsValue := c.Verb != s.Set && c.Verb != s.Delete
		if got.Done != want.Done || tellsValue && (got.Found != want.Found || got.Value.From(0) != want.Value) {
			return fmt.Errorf("%v %+v gave %+v, want %+v", c.Verb, c, got, want)
		}
	}
	return nil
}

func anyCommand(source *rand.Rand, key s.Key) s.Command {
	among := func(values ...int64) int64 { return values[source.IntN(len(values))] }
	value := s.Value{Version: rows.Version(among(0, 1, 2, 255, 256, 1<<62, 1<<62+1)), Number: among(-300, -1, 1, 2, 3, 1<<40), Fresh: time.Duration(among(0, -5, 7))}
	value = value.WithSize(among(0, 10, 500)).WithLoadTime(time.Duration(among(0, 3e6))).With(rows.Flag(among(0, 0, int64(rows.Absent), int64(rows.Outdated|rows.Marked))))
	return s.Command{
		Verb: s.Verb(source.IntN(int(s.TakeMembers) + 1)), Key: key, Value: value,
		Token: uint32(among(1, 2, 3, 1<<32-1)), TTL: time.Duration(among(int64(time.Hour), int64(units.Never))),
	}
}

func entriesAndLeasesExpire(env s.Env, store s.Store, key s.Key) error {
	const brief = 20 * time.Millisecond
	set, long := s.Command{Verb: s.Set, TTL: brief}, s.Command{Verb: s.Set, TTL: time.Hour}
	cases := []struct {
		before []s.Command
		after  s.Command
		want   s.Reply
	}{
		{[]s.Command{set}, s.Command{Verb: s.Get}, s.Reply{}},
		{[]s.Command{set, long}, s.Command{Verb: s.Get}, s.Reply{Found: true}},
		{[]s.Command{set, {Verb: s.Set, TTL: units.Never}}, s.Command{Verb: s.Exists}, s.Reply{Found: true}},
		{[]s.Command{long, {Verb: s.Outdate, TTL: brief}}, s.Command{Verb: s.Get}, s.Reply{}},
		{[]s.Command{long, {Verb: s.Add, TTL: brief}}, s.Command{Verb: s.Get}, s.Reply{Found: true}},
		{[]s.Command{{Verb: s.SetIfAbsent, TTL: brief}}, s.Command{Verb: s.SetIfAbsent, TTL: brief}, s.Reply{Done: true}},
		{[]s.Command{{Verb: s.GetOrLease, Token: 1, TTL: brief}}, s.Command{Verb: s.SetWithLease, Token: 1, TTL: brief}, s.Reply{}},
		{[]s.Command{long, {Verb: s.Lease, Token: 1, TTL: brief}}, s.Command{Verb: s.Lease, Token: 2, TTL: brief}, s.Reply{Found: true, Done: true}},
	}
	for i, c := range cases {
		for _, command := range c.before {
			command.Key = key.In(rows.NoteSpace, i)
			if _, err := store.Do(command); err != nil {
				return err
			}
		}
	}
	// A tier's clock is the wall's, which a late handler's may lag; an answer from a server catches it up.
	if _, err := env.Cache().Do(s.Command{Verb: s.Get, Key: key}); err != nil {
		return err
	}
	if err := env.Sleep(5 * brief); err != nil {
		return err
	}
	for i, c := range cases {
		c.after.Key = key.In(rows.NoteSpace, i)
		if got, err := store.Do(c.after); err != nil || got.Found != c.want.Found || got.Done != c.want.Done {
			return errors.Join(err, fmt.Errorf("case %d gave %+v, want %+v", i, got, c.want))
		}
	}
	return nil
}

func bulkCommands(_ s.Env, store s.Store, key s.Key) error {
	var items []s.Item
	for i := range 6 {
		items = append(items, s.Item{Key: key.In(rows.NoteSpace, i), Value: s.Value{Number: int64(i)}, TTL: time.Hour})
	}
	_, setErr := store.DoMany(s.Set, items[:5])
	_, deleteErr := store.DoMany(s.Delete, items[:2])
	got, err := store.DoMany(s.Get, items)
	if err := errors.Join(setErr, deleteErr, err); err != nil {
		return err
	}
	for i, item := range items {
		if there := i >= 2 && i < 5; got[i].Key != item.Key || got[i].Found != there || there && got[i].Value.Number != int64(i) {
			return fmt.Errorf("item %d is %+v", i, got[i])
		}
	}
	return nil
}

// writeIsKept checks a write by every way of reading its row.
func writeIsKept(db s.DB, w s.Write, write func(s.DB, s.Write) (s.Value, error)) error {
	before, err := db.Read(w.Key)
	if err != nil {
		return err
	}
	written, err := write(db, w)
	want := before
	switch soldOut := w.Op == rows.Take && (before.Absent() || before.Number < 1); {
	case soldOut && errors.Is(err, s.ErrSoldOut):
	case err != nil || soldOut:
		return errors.Join(err, fmt.Errorf("%v of %+v", w.Op, before))
	case written.Version <= before.Version || !written.Version.Committed():
		return fmt.Errorf("version %d came after %d", written.Version, before.Version)
	default:
		change := map[rows.Op]int64{rows.Increment: 1, rows.Take: -1}[w.Op]
		want = w.Value.From(rows.FromDB)
		if want.Version, want.Number = written.Version, before.Number+change; written != want {
			return fmt.Errorf("%v gave %+v, want %+v", w.Op, written, want)
		}
	}
	one, oneErr := db.ReadPrimary(w.Key)
	many, manyErr := db.ReadMany([]s.Item{{Key: rows.NewKey(0, rows.FirstUnknownID)}, {Key: w.Key}})
	scanned, _, scanErr := db.Scan(w.Key, 3)
	if err := errors.Join(oneErr, manyErr, scanErr); err != nil {
		return err
	}
	inScan := len(scanned) > 0 && scanned[0].Key == w.Key
	if one != want || many[1].Value != want || many[0].Found || many[1].Found == want.Absent() || inScan == want.Absent() || inScan && scanned[0].Value != want {
		return fmt.Errorf("after %v, want %+v; got %+v, %+v and %+v", w.Op, want, one, many, scanned)
	}
	return nil
}

// unchangedBy requires that no reader sees what a step does to a row.
func unchangedBy(db s.DB, key s.Key, step func() error) error {
	before, beforeErr := db.Read(key)
	stepErr := step()
	after, err := db.Read(key)
	if err = errors.Join(beforeErr, stepErr, err); err == nil && after != before {
		return fmt.Errorf("%+v became %+v without a commit", before, after)
	}
	return err
}

func inTransaction(db s.DB, w s.Write) (s.Value, error) {
	if err := db.Begin(w); err != nil {
		return s.Value{}, err
	}
	return db.Commit()
}

func afterRollback(db s.DB, w s.Write) (s.Value, error) {
	if err := unchangedBy(db, w.Key, func() error {
		defer db.Rollback()
		return db.Begin(w)
	}); err != nil {
		return s.Value{}, err
	}
	return db.Apply(w)
}

// inBulk pairs the write with a take that is sold out, and so changes nothing.
func inBulk(db s.DB, w s.Write) (s.Value, error) {
	if w.Op == rows.Take {
		return db.Apply(w)
	}
	err := db.ApplyMany([]s.Write{w, {Key: rows.NewKey(0, 1e6), Op: rows.Take, Value: s.Value{Number: 1}}})
	if !errors.Is(err, s.ErrSoldOut) {
		return s.Value{}, errors.Join(err, errors.New("a take from no row was not sold out"))
	}
	return db.Read(w.Key)
}
