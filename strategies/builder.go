package strategies

import (
	"time"

	"github.com/cachedrill/cachedrill/internal/assembly/declared"
	"github.com/cachedrill/cachedrill/units"
)

// Setting is what a strategy is told about the service that it is built for.
type Setting struct {
	Data       int   // the kind of data, as in Key.Data
	Keys       int64 // its rows at the start
	Instances  int
	CacheNodes int
	Takes      bool    // some stream takes from stock
	NewKeys    bool    // a deploy changes the keys: see Caller.NewKeys
	Batches    bool    // some stream reads several keys at once
	Churns     bool    // some stream inserts or deletes rows
	Regions    int     // 0 or 1 if there is only one
	Replicas   bool    // the database has replicas, in some region
	Lags       bool    // this region reads from one
	Search     *Search // nil for a run
	Pages      *Pages  // nil unless the kind of data is derived

	// Inserted is about how many rows are added before 0s, beyond Keys.
	Inserted int64

	// Popular and Rank give the ranking that operators would know from their dashboards, from 0.
	// Only handlers may call them.
	Popular func(rank uint64) Key
	Rank    func(Key) uint64
}

// Builder is what a pattern or defence assembles itself with, once for each run.
type Builder struct {
	Setting
	// Steps are set by the pattern. A defence does not assign to them: it uses WrapRead and the other Wrap methods.
	Steps *Steps

	plan     *plan
	part     string
	wraps    []wrap
	traits   map[Trait]string // which part provides each
	demands  []demand
	problems []error
	last     []lastStep
	shared   []any // see Shared
}

type lastStep struct {
	part string
	run  func()
}

// Finally runs a function once every part is built, when Has knows all their traits.
func (b *Builder) Finally(run func()) { b.last = append(b.last, lastStep{b.part, run}) }

// Options returns the options that every pattern takes.
func (b *Builder) Options() Common { return b.Steps.options }

// Shared returns the strategy's one value of type T, which starts as the zero value. Parts use it to
// tell each other things while they are built. Handlers may read it, but must not change it.
func Shared[T any](b *Builder) *T {
	for _, value := range b.shared {
		if found, ok := value.(*T); ok {
			return found
		}
	}
	value := new(T)
	b.shared = append(b.shared, value)
	return value
}

// OfferErrors makes a load whose query fails call Steps.Fill with a value flagged rows.Failed, for a
// part that caches errors.
func (b *Builder) OfferErrors() { b.Steps.offersErrors = true }

// StoreID names a store that a strategy declared.
type StoreID = declared.StoreID

// StoreKind says where a store lives and what its entries mean.
type StoreKind uint8

// The kinds of store.
const (
	Scratch StoreKind = iota // per instance: the strategy's own state
	Keeper                   // per instance: fallback copies of rows; serving one is a degraded read
	Tier                     // per instance: a cache, whose copies count towards staleness
	Buffer                   // per instance: writes not yet in the database; a write stored here counts as accepted
	Filter                   // per instance: a set of keys; Set adds one and Get tests one
	Server                   // a second cache server, which all instances share
)

// StoreSpec declares a store.
type StoreSpec struct {
	Name     string
	Kind     StoreKind
	Capacity units.Capacity // beyond it an entry is evicted
	Eviction string         // a policy as in cache.eviction; if empty lru, or for a Server the shared cache's
	TTL      time.Duration  // of a Tier's or Server's entries, so that a warm start knows how long to settle
	Durable  bool           // it outlives its instance: see Env.Journal
	Shared   bool           // all instances use the same one, at no cost: for state that lives elsewhere

	// AllKinds makes a Scratch store the same one for every kind of data whose strategy declares it under this Name.
	AllKinds bool

	// Disk, if not 0, is a Tier on disk that takes what this Tier evicts. A Get there moves the entry back. Entries
	// keep their expiry. A handler that sets or deletes a key here must delete it there.
	Disk StoreID
	// Persistent keeps a Tier on disk through an orderly restart, with all that the Tier before it held. A crash empties it.
	Persistent bool

	Bits, Hashes uint // of a Bloom Filter; with no Bits it is exact

	Latency *units.Distribution[time.Duration] // of a Server, if not the shared cache's
}

// Store declares a store.
func (b *Builder) Store(spec StoreSpec) StoreID {
	b.plan.Stores = append(b.plan.Stores, spec)
	return StoreID(len(b.plan.Stores) - 1)
}

// Table declares a Scratch store without a bound.
func (b *Builder) Table(name string) StoreID { return b.Store(StoreSpec{Name: name}) }

// Job names background work that a strategy registered.
type Job = declared.Job

// JobFunc is a job's handler. Like every handler it keeps its state in Env.
type JobFunc = func(Env, Message) error

// Job registers background work. A job that starts itself again refers to the variable that the
// result is assigned to.
func (b *Builder) Job(name string, run JobFunc) Job {
	b.plan.Jobs = append(b.plan.Jobs, declared.JobSpec[JobFunc]{Name: name, Run: run})
	return Job(len(b.plan.Jobs) - 1)
}

// DeleteJob registers a job that deletes its message's key from some of the instance's tables. A runtime can carry
// out a broadcast of it much faster than one of any other job.
func (b *Builder) DeleteJob(name string, tables ...StoreID) Job {
	job := b.Job(name, func(env Env, m Message) error {
		for _, id := range tables {
			env.Table(id).Delete(m.Key)
		}
		return nil
	})
	b.plan.Jobs[job].Deletes = tables
	return job
}

// Where says which instances run a triggered job.
type Where = declared.Where

// The places of a triggered job.
const (
	OneInstance Where = iota
	EachInstance
)

// Every runs a job on a timer.
func (b *Builder) Every(period time.Duration, where Where, job Job) {
	b.trigger(declared.Trigger{On: declared.OnTimer, Span: period, Where: where, Job: job})
}

// OnChange runs a job for each commit in the change log, an extra delay after it is delivered.
// Commits to one row come in order, each again until the job returns no error. The message holds
// the row as committed.
func (b *Builder) OnChange(delay time.Duration, job Job) {
	b.trigger(declared.Trigger{On: declared.OnChange, Span: delay, Job: job})
}

// BeforeRun runs a job before the first request, and takes no simulated time for it. The same goes for the jobs that
// it starts without a delay.
//
// If the job leaves the same contents on every instance, pass all the stores that it changes as alike. The simulator
// may then run it once and copy the stores.
func (b *Builder) BeforeRun(where Where, job Job, alike ...StoreID) {
	b.trigger(declared.Trigger{On: declared.OnSetUp, Where: where, Job: job, Alike: alike})
}

// OnRestart runs a job on an instance that has come back empty.
func (b *Builder) OnRestart(job Job) { b.trigger(declared.Trigger{On: declared.OnRestart, Job: job}) }

// OnShutdown runs a job on an instance that is stopping in good order.
func (b *Builder) OnShutdown(job Job) { b.trigger(declared.Trigger{On: declared.OnShutdown, Job: job}) }

func (b *Builder) trigger(trigger declared.Trigger) {
	b.plan.Triggers = append(b.plan.Triggers, trigger)
}

// RouteWrites sends each write to the one instance that owns its key.
func (b *Builder) RouteWrites() { b.plan.RouteWrites = true }

// RouteReads sends each read to the one instance that owns its key.
func (b *Builder) RouteReads() { b.plan.RouteReads = true }

// MaxHeldRows is the most rows that a part which holds every row accepts.
const MaxHeldRows = 50_000_000

// HoldRows refuses a part that would keep something in memory for too many rows.
func (b *Builder) HoldRows(count int64) {
	if count > MaxHeldRows {
		b.Refuse("it would hold %d rows, and the limit is 50 million; scale the scenario down", count)
	}
}

// OnlyCommit sets a Write that changes the database and nothing else.
func (b *Builder) OnlyCommit() {
	s := b.Steps
	b.plan.PlainWrite = true
	s.Write = func(env Env, w Write) error {
		_, err := s.Commit(env, w)
		return err
	}
}

// ShareQueries makes the reads of one batch that miss go to the database as one query.
func (b *Builder) ShareQueries() { b.plan.SharesQueries = true }
