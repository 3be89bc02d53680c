package builtin

import (
	"time"

	"github.com/cachedrill/cachedrill/rows"
	. "github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/units"
)

// membershipOptions holds the options that bloom and id_set share.
type membershipOptions struct {
	Mark       string        `yaml:"mark" default:"before" choices:"before,after" doc:"whether a new row's key is added before or after its insert"`
	Where      string        `yaml:"where" default:"app" choices:"app,cache" doc:"a copy in each instance, told of inserts through the queue, or one entry in the cache"`
	Check      string        `yaml:"check" default:"after-miss" choices:"after-miss,first" doc:"whether it is asked after the cache or before"`
	Rebuild    time.Duration `yaml:"rebuild" default:"never" min:"10ms" never:"ok" doc:"how often a second one is built from the database to replace it"`
	Batch      int           `yaml:"batch" default:"1000" min:"1" max:"100000" doc:"rows in one query of a build"`
	UntilBuilt string        `yaml:"until_built" default:"bypass" choices:"bypass,use" doc:"after it was lost: let every read pass, or trust what is built so far"`
}

// membership is a set of the keys that exist, which turns the others away.
type membership struct {
	*membershipOptions
	steps  *Steps
	exact  bool
	sets   []StoreID // the one in use and, with rebuild, the next
	state  StoreID
	exists StoreID // the rows that writes have added or deleted, which a real service learns from its upsert's result
	keys   uint64  // the rows at the start
	note   Command // stores the entry that stands for the set in the cache

	start, add, drop Job
}

// The keys of membership.state.
const (
	setInUse    Key = iota // its Number is the index of the complete set
	setBuilding            // a build is under way
	setFilling             // its Number is the index of the set that the latest build fills
)

func (o *membershipOptions) build(b *Builder, spec StoreSpec, size int64) {
	b.Needs(Queries)
	b.ProvidesAlone(ChecksExistence)
	b.HoldRows(b.Keys)
	if b.Regions > 1 && b.Churns {
		b.Refuse("it does not work in several regions while rows are inserted or deleted: a region's set would not hear of the others' new rows")
	}
	m := &membership{membershipOptions: o, steps: b.Steps, exact: spec.Bits == 0, keys: uint64(b.Keys)}
	spec.Kind, spec.Shared = Filter, m.inCache()
	m.sets = []StoreID{b.Store(spec)}
	m.state = b.Store(StoreSpec{Name: spec.Name + " state", Shared: m.inCache()})
	m.exists = b.Store(StoreSpec{Name: "added and deleted rows", Shared: true})
	m.note = Command{Verb: Set, Key: rows.NewKey(b.Data, 0).In(rows.NoteSpace, 0), Value: Value{}.WithSize(size), TTL: units.Never}
	m.add = b.Job("add key", func(env Env, message Message) error { return m.apply(env, Set, message.Key) })
	m.drop = b.Job("drop key", func(env Env, message Message) error { return m.apply(env, Delete, message.Key) })
	scan := scanWith(b, "build "+spec.Name, o.Batch, DB.ScanKeys, m.addBatch)
	m.start = b.Job("start build", func(env Env, _ Message) error {
		if env.Table(m.state).ClaimFor(setBuilding, jobLease) {
			next := m.next(env)
			env.Table(m.state).Set(setFilling, Value{Number: next})
			env.Table(m.sets[next]).Clear()
			env.Spawn(scan, Message{}, 0)
		}
		return nil
	})
	where := OneInstance
	if !m.inCache() {
		where = EachInstance
		b.OnRestart(m.start)
	}
	b.BeforeRun(where, m.start, m.state, m.sets[0])
	if isFinite(o.Rebuild) {
		m.sets = append(m.sets, b.Store(spec))
		b.Every(o.Rebuild, where, m.start)
	}
	m.wrapReads(b)
	m.wrapWrites(b)
}

func (m *membership) inCache() bool { return m.Where == "cache" }

// next returns the index of the set that a build fills.
func (m *membership) next(env Env) int64 {
	if inUse, found := env.Table(m.state).Get(setInUse); found {
		return (inUse.Number + 1) % int64(len(m.sets))
	}
	return 0
}

func (m *membership) addBatch(env Env, _ Key, found []Run, last bool) {
	state := env.Table(m.state)
	filling, _ := state.Get(setFilling)
	env.Store(m.sets[filling.Number]).AddRuns(found)
	if !last {
		state.SetFor(setBuilding, Value{}, jobLease)
		return
	}
	if m.inCache() {
		if _, err := env.Cache().Do(m.note); err != nil {
			return // the claim runs out, and a later read starts another build
		}
	}
	state.Set(setInUse, filling)
	state.Delete(setBuilding)
}

func (m *membership) wrapReads(b *Builder) {
	if m.Check == "first" {
		b.WrapRead(LayerValidate+1, func(next ReadStep) ReadStep {
			return func(env Env, key Key) (Value, error) {
				if denied, err := m.denies(env, key); denied || err != nil {
					return Filtered(), err
				}
				return next(env, key)
			}
		})
		return
	}
	filterMisses(b, m.denies)
}

// filterMisses answers the misses that denies picks as nonexistent.
func filterMisses(b *Builder, denies func(Env, Key) (bool, error)) {
	b.WrapLoad(LayerFilter, func(next LoadStep) LoadStep {
		return func(env Env, load Load) (Value, error) {
			if !load.Refresh {
				if denied, err := denies(env, load.Key); denied || err != nil {
					return Filtered(), err
				}
			}
			return next(env, load)
		}
	})
}

func (m *membership) denies(env Env, key Key) (bool, error) {
	if m.inCache() {
		if err := m.roundTrip(env); err != nil {
			return false, m.steps.ReadError(err)
		}
	}
	inUse, built := env.Table(m.state).Get(setInUse)
	if !built && m.UntilBuilt == "bypass" {
		return false, nil
	}
	if !built {
		inUse, _ = env.Table(m.state).Get(setFilling)
	}
	return !env.Table(m.sets[inUse.Number]).Has(key), nil
}

// roundTrip is the round trip to a set in the cache. If the set is gone, a build starts.
func (m *membership) roundTrip(env Env) error {
	state := env.Table(m.state)
	wasBuilt := state.Has(setInUse)
	reply, err := m.steps.Command(env, Command{Verb: Exists, Key: m.note.Key})
	if reply.Found && wasBuilt || err != nil {
		return err
	}
	if wasBuilt && state.Has(setInUse) {
		state.Delete(setInUse)
	}
	if !state.Has(setInUse) && !state.Has(setBuilding) {
		env.Spawn(m.start, Message{}, 0)
	}
	return nil
}
