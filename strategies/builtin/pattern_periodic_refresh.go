package builtin

import (
	"time"

	. "github.com/cachedrill/cachedrill/strategies"
)

var periodicRefreshPart = Part{
	Name: "periodic-refresh", Role: Pattern,
	Summary:   "A write changes the database only; a timer reloads every row, and reads never query.",
	Guarantee: "The database's read load is the reload's, whatever the traffic.",
	Failure:   "Rows are stale, and new or lost ones \"not found\", for up to a period, or for as long as the timer stalls.",
	New:       func() Options { return &periodicRefresh{} },
	Defaults:  map[string]string{"ttl": "never"},
	OwnTTL:    true,
}

type periodicRefresh struct {
	Common
	Every  time.Duration `yaml:"every" default:"3m" min:"10ms" doc:"from the start of one reload to the start of the next"`
	Batch  int           `yaml:"batch" default:"1000" min:"1" max:"10000" doc:"rows in one query; of a derived kind at most 20"`
	OnMiss string        `yaml:"on_miss" default:"absent" choices:"absent,error" doc:"the answer for a row that is not cached"`
}

// jobLease is how long a long job may go without progress before another may take over.
const jobLease = 10 * time.Second

func (p *periodicRefresh) Build(b *Builder) {
	b.HoldRows(b.Keys)
	neverQuery(b, p.OnMiss, everyRow)
	running := b.Store(StoreSpec{Name: "reload", Shared: true})
	send := pipeline(b)
	reload := loadAll(b, "reload", p.Batch, func(env Env, found batch) {
		send(env, Set, found.items)
		send(env, Delete, found.gaps())
		if found.last {
			env.Table(running).Delete(0)
		} else {
			env.Table(running).SetFor(0, Value{}, jobLease)
		}
	})
	start := b.Job("start reload", func(env Env, _ Message) error {
		if env.Table(running).ClaimFor(0, jobLease) {
			env.Spawn(reload, Message{}, 0)
		}
		return nil
	})
	b.BeforeRun(OneInstance, start)
	b.Every(p.Every, OneInstance, start)
}
