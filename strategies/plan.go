package strategies

import (
	"cmp"
	"errors"
	"slices"
	"time"
)

// Use is a part with its options filled in.
type Use struct {
	Name    string
	Options Options
}

// Spec is a strategy as a scenario states it.
type Spec struct {
	Pattern  Use
	Defences []Use
}

// Plan is an assembled strategy, for a runtime to run.
type Plan struct {
	Steps    *Steps
	Stores   []StoreSpec // by StoreID; the first stands for the shared cache
	Jobs     []JobSpec   // by Job
	Triggers []Trigger
	TTL      time.Duration // the pattern's, which parts may change
	Idle     time.Duration // rows in the shared cache expire when unread this long

	RouteWrites, RouteReads bool
	// PlainLookup says that a read begins with a Get of its key, and that a hit is its answer.
	PlainLookup bool
	// PlainLoad says that a miss is then followed at once by a read of the row.
	PlainLoad bool
	Caches    bool
	Fills     bool
	Guards    bool
	// SkipsOutdated says that no read is answered with a value that is flagged rows.Outdated.
	SkipsOutdated bool
	// RetriesCutTo is the length to which a Search has cut a series of retries, or 0.
	RetriesCutTo int
}

// JobSpec is a registered job.
type JobSpec struct {
	Name string
	Run  JobFunc
}

// Occasion is what sets off a triggered job.
type Occasion uint8

// The occasions, each described at its method of Builder.
const (
	OnTimer Occasion = iota
	OnChange
	OnSetUp
	OnRestart
	OnShutdown
)

// Trigger is a job that the runtime starts.
type Trigger struct {
	On    Occasion
	Span  time.Duration // a timer's period, or a consumer's delay
	Where Where
	Job   Job
	// Alike, if set, lists all the stores that a set-up job changes. It leaves them the same on every
	// instance, so a runtime may run it once and copy them.
	Alike []StoreID
}

// maxDeclared is how many stores, and how many jobs, an id can tell apart.
const maxDeclared = 256

// Build assembles a strategy. Its error joins a MixError for each part that does not fit.
func Build(spec Spec, setting Setting) (*Plan, error) {
	steps := &Steps{}
	if pattern, ok := spec.Pattern.Options.(interface{ common() Common }); ok {
		steps.options = pattern.common()
	}
	plan := &Plan{Steps: steps, Stores: []StoreSpec{{Name: "cache", Kind: Server}}, TTL: steps.options.TTL, Idle: steps.options.Idle, PlainLookup: true, PlainLoad: true}
	b := &Builder{Setting: setting, Steps: steps, plan: plan, part: spec.Pattern.Name, traits: map[Trait]string{}}
	b.Provides(Caches, Queries, Fills)
	if steps.options.expires() {
		b.Provides(Expires)
	}
	spec.Pattern.Options.Build(b)
	if steps.Write == nil {
		b.Refuse("a pattern must set Steps.Write")
	}
	b.setDefaultSteps()

	byName := func(a, b Use) int { return cmp.Compare(a.Name, b.Name) }
	for _, defence := range slices.SortedFunc(slices.Values(spec.Defences), byName) {
		b.part = defence.Name
		defence.Options.Build(b)
	}
	for _, step := range b.last {
		b.part = step.part
		step.run()
	}
	b.WrapChange(layerDeliver, func(next FillStep) FillStep {
		steps.Deliver = next
		return next
	})
	if steps.options.OnInvalidateError != "fail" {
		b.WrapChange(LayerErrorPolicy, ignoreCacheErrors)
	}
	slices.SortStableFunc(b.wraps, func(a, b wrap) int { return cmp.Compare(b.layer, a.layer) })
	for _, w := range b.wraps {
		w.apply()
	}
	if max(len(plan.Stores), len(plan.Jobs)) > maxDeclared {
		b.Refuse("a strategy has at most %d stores and as many jobs", maxDeclared)
	}
	b.checkDemands()
	plan.Caches, plan.Fills, plan.Guards = b.Has(Caches), b.Has(Fills), b.Has(Guards)
	return plan, errors.Join(b.problems...)
}

func (b *Builder) setDefaultSteps() {
	s := b.Steps
	if s.wrappedCommands = s.wrappedCommands || s.Command != nil; s.Read != nil || s.wrappedCommands {
		b.plan.PlainLookup = false
	}
	if s.Load != nil || s.Query != nil {
		b.plan.PlainLoad = false
	}
	s.wrappedFills = s.wrappedFills || s.Fill != nil
	orElse(&s.Read, s.Read == nil, s.read)
	orElse(&s.Load, s.Load == nil, s.loadWith(Set))
	orElse(&s.Fill, s.Fill == nil, s.fill)
	orElse(&s.Change, s.Change == nil, s.change)
	orElse(&s.Query, s.Query == nil, func(env Env, key Key) (Value, error) { return env.DB().Read(key) })
	orElse(&s.Commit, s.Commit == nil, func(env Env, w Write) (Value, error) { return env.DB().Apply(w) })
	orElse(&s.Command, s.Command == nil, commandToCache)
}

func orElse[Step any](step *Step, unset bool, standard Step) {
	if unset {
		*step = standard
	}
}

func ignoreCacheErrors(next FillStep) FillStep {
	return func(env Env, change Fill) (bool, error) {
		done, err := next(env, change)
		if is(err, ErrCache) {
			return false, nil
		}
		return done, err
	}
}
