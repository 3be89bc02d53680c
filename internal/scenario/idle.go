package scenario

import (
	"reflect"
	"slices"
	"strings"

	"github.com/cachedrill/cachedrill/internal/assembly"
	"github.com/cachedrill/cachedrill/strategies/builtin"
	"github.com/cachedrill/cachedrill/workload"
)

// This file finds settings that have no effect, such as a priority without a strategy that sheds load. A setting at
// its default value is always allowed, since `check --print` writes the defaults out.

// idleSetting is a setting that was given to no effect.
type idleSetting struct {
	path    string // in Scenario.given
	written string // in the written scenario, which leaves it out; empty if it may stay there
	why     string
}

func (r *reader) refuseIdle(s *Scenario) {
	if r.failures > 0 {
		return // what is missing might have given them an effect
	}
	for _, setting := range s.idleSettings() {
		if !r.switchedOff(setting) {
			r.failAt(setting.path, "%s would have no effect: %s", label(setting.path), setting.why)
		}
	}
}

// switchedOff reports whether the setting had an effect until a later override, as of a sweep, took it away.
func (r *reader) switchedOff(setting idleSetting) bool {
	first := max(0, -r.given.nearest(setting.path).Line) // the overrides up to the one that gives the setting
	for count := first; count < len(r.overrides); count++ {
		earlier := newReader(r.name, r.source, r.overrides[:count])
		s := earlier.read()
		if earlier.failures == 0 && !slices.ContainsFunc(s.idleSettings(), func(other idleSetting) bool { return other.path == setting.path }) {
			return true
		}
	}
	return false
}

func (s *Scenario) idleSettings() []idleSetting {
	readsBack := slices.ContainsFunc(s.Workload, func(stream workload.Stream) bool { return stream.ReadBack.Share > 0 })
	return slices.Concat(s.idleInData(), s.idleInStreams(), s.idleShedding(),
		s.idleInSystems("app.routing", "it keeps a read-back on its writer's instance, and no stream has a read_back",
			func(system System) bool { return system.App.Routing == "sticky" && !readsBack }),
		s.idleOnOneNode(),
	)
}

// defaultsOf returns options of which none was given.
func defaultsOf[Options any]() (options Options) {
	newReader("", nil, nil).decodeStruct(mapping(), reflect.ValueOf(&options).Elem(), "")
	return options
}

var (
	defaultStock    = defaultsOf[workload.Data]().Stock
	defaultReadBack = defaultsOf[workload.ReadBacks]()
)

func (s *Scenario) idleInData() (all []idleSetting) {
	for i, data := range s.Data {
		why, counted := "no stream on this data has take or increment in its mix", false
		for _, stream := range s.Workload {
			switch _, sale := stream.AttackOptions.(*workload.FlashSale); {
			case stream.Data != data.Name:
			case sale:
				why = "a flash sale has a stock of its own; set that beside attack: flash-sale"
			case stream.Trace != nil || stream.Mix.Take+stream.Mix.Increment > 0:
				counted = true
			}
		}
		if path := join(join("data", i), "stock"); data.Stock != defaultStock && !counted {
			all = append(all, idleSetting{path, path, why})
		}
	}
	return all
}

func (s *Scenario) idleInStreams() (all []idleSetting) {
	for i, stream := range s.Workload {
		add := func(setting, why string) {
			path := join(join("workload", i), setting)
			all = append(all, idleSetting{path, path, why})
		}
		if stream.Low() && !slices.ContainsFunc(s.Strategies, Strategy.heedsPriority) {
			add("priority", "it needs a strategy with shed")
		}
		if stream.ReadBack.Share == 0 && stream.ReadBack != defaultReadBack {
			add("read_back.after", "it needs a read_back.share above 0%")
		}
	}
	return all
}

// heedsPriority reports whether the strategy sheds, or has a part of the user's own, which may read Caller.Low.
func (s Strategy) heedsPriority() bool {
	heeds := func(part assembly.Use) bool {
		return part.Name == "shed" || !builtin.Includes(part.Name)
	}
	return slices.ContainsFunc(s.Specs, func(spec assembly.Spec) bool {
		return heeds(spec.Pattern) || slices.ContainsFunc(spec.Defences, heeds)
	})
}

// idleShedding finds `shed: 5` without low-priority traffic. Beside all_above, low_above makes room for it.
func (s *Scenario) idleShedding() (all []idleSetting) {
	if slices.ContainsFunc(s.Workload, workload.Stream.Low) {
		return nil
	}
	for path := range s.given {
		if shed, ok := strings.CutSuffix(path, ".shed.low_above"); ok && s.given[shed+".shed.all_above"] == nil {
			all = append(all, idleSetting{path: path, why: "no stream has priority: low; to refuse any request, set all_above"})
		}
	}
	return all
}

// idleInSystems finds a setting in each strategy that gives it, and at the top of the file if it serves none.
func (s *Scenario) idleInSystems(setting, why string, idle func(System) bool) (all []idleSetting) {
	inheritedIdly, inheritedUsefully := false, false
	for i, strategy := range s.Strategies {
		idleEverywhere := !slices.ContainsFunc(strategy.Systems(), func(system System) bool { return !idle(system) })
		switch own := join(strategy.path, setting); {
		case s.given[own] == nil && idleEverywhere:
			inheritedIdly = true
		case s.given[own] == nil:
			inheritedUsefully = true
		case idleEverywhere:
			all = append(all, idleSetting{own, join(join("strategies", i), setting), why})
		}
	}
	for i, region := range s.Regions {
		useful := func(strategy Strategy) bool { return !idle(strategy.Regions[i].System) }
		if own := join(region.path, setting); s.given[own] != nil && !slices.ContainsFunc(s.Strategies, useful) {
			all = append(all, idleSetting{own, own, why})
		}
	}
	if (inheritedIdly || idle(s.System)) && !inheritedUsefully {
		all = append(all, idleSetting{setting, setting, why})
	}
	return all
}
