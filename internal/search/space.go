package search

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cachedrill/cachedrill/internal/assembly"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/internal/spell"
	"github.com/cachedrill/cachedrill/internal/study"
	"github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/units"
)

// Rules rule parts in and out, by name.
type Rules struct {
	Allow   []string // if it names patterns, only those are tried; likewise defences
	Require []string // defences that every design has
	Exclude []string
	TTLs    []string
}

// Space is the designs that tune may try.
type Space struct {
	source   study.Source
	Scenario *scenario.Scenario
	patterns []strategies.Part
	defences []string
	required []string
	ttls     []string
}

// design is a pattern with a ttl and some defences at their defaults.
type design struct {
	pattern, ttl string
	pages        string // the pattern of the derived kinds, if not the same
	perData      string // the same as YAML
	defences     string // sorted, with spaces between, so that a design can be a map's key
}

// replicated stands among the defences for that value of the option `remote`.
const replicated = "replicated"

func (d design) list() []string { return strings.Fields(d.defences) }

func (d design) with(defences ...string) design {
	all := append(d.list(), defences...)
	slices.Sort(all)
	d.defences = strings.Join(slices.Compact(all), " ")
	return d
}

func (d design) without(defence string) design {
	d.defences = strings.Join(slices.DeleteFunc(d.list(), func(name string) bool { return name == defence }), " ")
	return d
}

func (d design) name() string {
	patterns := d.pattern
	if d.pages != "" {
		patterns += " with pages by " + d.pages
	}
	return strings.TrimSpace(strings.Join(append([]string{patterns}, d.list()...), " + ") + " " + d.ttl)
}

func (d design) yaml() string {
	text := fmt.Sprintf("{name: %s, pattern: %s", d.name(), d.pattern)
	if d.ttl != "" {
		text += ", ttl: " + d.ttl
	}
	for _, defence := range d.list() {
		if defence == replicated {
			text += ", remote: replicated"
		} else {
			text += ", " + defence + ": true"
		}
	}
	return text + d.perData + "}"
}

var errNoSLO = errors.New("tune needs an slo to search against, such as slo: [stale_ratio < 1%]")

// NewSpace checks the rules against the registry and the scenario.
func NewSpace(source study.Source, rules Rules) (*Space, error) {
	s, err := source()
	if err != nil {
		return nil, err
	}
	if len(s.SLO) == 0 {
		return nil, errNoSLO
	}
	space := &Space{source: source, Scenario: s}
	if err := errors.Join(space.chooseParts(rules), space.chooseTTLs(rules.TTLs)); err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(space.bases(), func(d design) bool { return space.scenario(d, 0, 1) != nil }) {
		return nil, errors.New("no design is left: no allowed pattern goes with the required defences and this scenario")
	}
	return space, nil
}

func lookUp(names []string) (parts []strategies.Part, err error) {
	for _, name := range names {
		part, ok := strategies.Lookup(strings.TrimSpace(name))
		if !ok {
			return nil, errors.New(spell.Unknown("pattern or defence", name, spell.Names(strategies.Parts(), func(p strategies.Part) string { return p.Name })))
		}
		parts = append(parts, part)
	}
	return parts, nil
}

func (s *Space) chooseParts(rules Rules) error {
	allowed, badAllow := lookUp(rules.Allow)
	required, badRequire := lookUp(rules.Require)
	excluded, badExclude := lookUp(rules.Exclude)
	if err := errors.Join(badAllow, badRequire, badExclude); err != nil {
		return err
	}
	for _, part := range strategies.Parts() {
		in := func(parts []strategies.Part) bool {
			return slices.ContainsFunc(parts, func(p strategies.Part) bool { return p.Name == part.Name })
		}
		defence := part.Role == strategies.Defence
		open := !slices.ContainsFunc(allowed, func(p strategies.Part) bool { return (p.Role == strategies.Defence) == defence })
		switch {
		case in(excluded) && (in(required) || in(allowed)):
			return fmt.Errorf("%s is ruled both in and out", part.Name)
		case in(required) && !defence:
			return fmt.Errorf("--require takes defences; to try only the pattern %[1]s, write --allow %[1]s", part.Name)
		case in(required):
			s.required = append(s.required, part.Name)
		case in(excluded), !in(allowed) && (!open || part.Role == strategies.Preset): // a preset hides its moving parts
		case defence:
			s.defences = append(s.defences, part.Name)
		default:
			s.patterns = append(s.patterns, part)
		}
	}
	if s.Scenario.Regions != nil {
		s.defences = append(s.defences, replicated)
	}
	return nil
}

func (s *Space) chooseTTLs(given []string) error {
	ttls := []time.Duration{10 * time.Second, time.Minute, 10 * time.Minute}
	if own := s.Scenario.Strategies[0].TTL(); own > 0 {
		ttls = []time.Duration{max(own/10, time.Millisecond), own, min(10*own, units.MaxDuration)}
	}
	if given != nil {
		ttls = nil
	}
	for _, text := range given {
		ttl, err := units.ParseDuration(text)
		if strings.EqualFold(text, "never") {
			ttl, err = units.Never, nil
		}
		if err != nil || ttl <= 0 {
			return fmt.Errorf("--ttl: expected times such as 30s,5m or never; got %q", text)
		}
		ttls = append(ttls, ttl)
	}
	slices.Sort(ttls)
	s.ttls = spell.Names(slices.Compact(ttls), units.FormatDuration)
	return nil
}

// bases lists the designs without optional defences. Each pattern comes once before any comes again.
func (s *Space) bases() (all []design) {
	for i := range s.ttls {
		for _, pattern := range s.patterns {
			for _, d := range s.designsOf(pattern, s.ttls[(i+len(s.ttls)/2)%len(s.ttls)]) {
				if d = d.with(s.required...); !slices.Contains(all, d) {
					all = append(all, d)
				}
			}
		}
	}
	return all
}

// designsOf returns a pattern for all kinds of data. One that suits pages is also tried for the derived kinds
// alone, beside the plainest pattern for the rows and the plainest that has no race.
func (s *Space) designsOf(pattern strategies.Part, ttl string) (all []design) {
	if pattern.OwnTTL || pattern.Name == "no-cache" {
		ttl = ""
	}
	if !pattern.ForPages {
		all = append(all, design{pattern: pattern.Name, ttl: ttl})
	}
	var kinds []string
	for _, data := range s.Scenario.Data {
		if data.Derived() {
			kinds = append(kinds, fmt.Sprintf("%q: {pattern: %s}", data.Name, pattern.Name))
		}
	}
	if kinds == nil || !pattern.ForPages && pattern.Name != "ttl-only" {
		return all
	}
	forRows := slices.DeleteFunc(spell.Names(s.patterns, func(p strategies.Part) string { return p.Name }), func(name string) bool { return name != "cache-aside" && name != "lease" })
	if len(forRows) == 0 && pattern.ForPages {
		forRows = []string{"cache-aside"}
	}
	for _, rows := range forRows {
		all = append(all, design{pattern: rows, ttl: ttl, pages: pattern.Name, perData: ", per_data: {" + strings.Join(kinds, ", ") + "}"})
	}
	return all
}

// isComplexPattern reports whether a design's pattern is a moving part in itself: it locks, leases,
// versions, queues or runs jobs.
func (s *Space) isComplexPattern(d design) bool {
	bare := s.scenario(design{pattern: d.pattern, ttl: d.ttl}, 0, 1)
	if bare == nil || d.pages != "" && d.pages != "ttl-only" {
		return true
	}
	strategy := bare.Strategies[0]
	plan, err := assembly.Build(strategy.Specs[0], scenario.Setting(bare.Data, 0, bare.Workload, strategy.System, nil, bare.Faults)) // what regions add is no part of the pattern
	return err != nil || plan.Guards || len(plan.Jobs) > 0 || len(plan.Stores) > 1
}

// scenario returns the scenario with a design as its one strategy, or nil if the design makes no sense there.
func (s *Space) scenario(d design, seedOffset uint64, runs int) *scenario.Scenario {
	parsed, err := s.source(
		scenario.Override{Path: "strategies", Value: "[" + d.yaml() + "]"},
		scenario.Override{Path: "defaults", Value: "{}"},
		scenario.Override{Path: "expect", Value: "[]"},
		scenario.Override{Path: "observed", Value: "[]"},
	)
	if err != nil {
		return nil
	}
	parsed.Seed, parsed.Runs = parsed.Seed+seedOffset, runs
	return parsed
}
