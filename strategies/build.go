package strategies

import (
	"cmp"
	"errors"
	"slices"

	"github.com/cachedrill/cachedrill/internal/assembly/declared"
	"github.com/cachedrill/cachedrill/units"
)

// maxDeclared is how many stores, and how many jobs, an id can tell apart.
const maxDeclared = 256

type (
	plan = declared.Plan[Steps, StoreSpec, JobFunc]
	use  = declared.Use[Options]
)

// Runtimes reach build through package assembly, which keeps it out of the public API.
func init() { declared.Build = build }

func build(pattern use, defences []use, setting Setting) (*plan, error) {
	steps := &Steps{}
	if options, ok := pattern.Options.(PatternOptions); ok {
		steps.options = options.CommonOptions()
	}
	plan := &plan{Steps: steps, Stores: []StoreSpec{{Name: "cache", Kind: Server}}, TTL: steps.options.TTL, Idle: steps.options.Idle, PlainLookup: true, PlainLoad: true}
	b := &Builder{Setting: setting, Steps: steps, plan: plan, part: pattern.Name, traits: map[Trait]string{}}
	b.Provides(Caches, Queries, Fills)
	if steps.options.TTL < units.Never {
		b.Provides(Expires)
	}
	if setting.Pages == nil {
		b.Provides(HoldsRows)
	} else {
		b.WrapChange(layerRebuild, rebuildPage)
	}
	if setting.Batches {
		b.Provides(ReadsBatches)
	}
	if setting.Replicas {
		b.Provides(ReadsReplicas)
	}
	b.buildPattern(pattern)
	if steps.Write == nil {
		b.Refuse("a pattern must set Steps.Write")
	}
	b.setDefaultSteps()
	b.reachRegions()

	byName := func(a, b use) int { return cmp.Compare(a.Name, b.Name) }
	for _, defence := range slices.SortedFunc(slices.Values(defences), byName) {
		b.part = defence.Name
		defence.Options.Build(b)
	}
	for _, step := range b.last {
		b.part = step.part
		step.run()
	}
	if setting.NewKeys && b.Has(Caches) {
		b.followNewKeys()
	}
	b.WrapChange(layerDeliver, func(next FillStep) FillStep {
		steps.Deliver = next
		return next
	})
	if steps.options.OnInvalidateError != "fail" {
		b.WrapChange(LayerErrorPolicy, IgnoreCacheErrors)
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
	plan.SkipsOutdated, plan.Buffers, plan.Lists = b.Has(SkipsOutdated), b.Has(Buffers), steps.options.Lists
	plan.WritesInTurn = b.Has(Guards) && b.Has(LocksLoads)
	return plan, errors.Join(b.problems...)
}

// followNewKeys renames the keys in the commands of the instances that have the new code.
func (b *Builder) followNewKeys() {
	if b.part = b.traits[SplitsEntries]; b.part != "" {
		b.Refuse("it %s, and a deploy with new_keys is only modelled for one entry for each row", SplitsEntries)
	}
	if b.part = b.traits[UsesTags]; b.part != "" {
		b.Refuse("it %s, and a deploy with new_keys is not modelled for tags", UsesTags)
	}
	b.WrapCommand(layerNewKeys, func(next CommandStep) CommandStep {
		return func(env Env, c Command) (Reply, error) {
			if env.Caller().NewKeys {
				c.Key = c.Key.Renamed()
			}
			return next(env, c)
		}
	})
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
	orElse(&s.Load, s.Load == nil, s.LoadWith(Set))
	orElse(&s.Fill, s.Fill == nil, s.DefaultFill)
	orElse(&s.Change, s.Change == nil, s.DefaultChange)
	orElse(&s.Query, s.Query == nil, func(env Env, key Key) (Value, error) { return env.DB().Read(key) })
	orElse(&s.Commit, s.Commit == nil, func(env Env, w Write) (Value, error) { return env.DB().Apply(w) })
	orElse(&s.Command, s.Command == nil, commandToCache)
}

func orElse[Step any](step *Step, unset bool, standard Step) {
	if unset {
		*step = standard
	}
}
