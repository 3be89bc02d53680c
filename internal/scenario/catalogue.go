package scenario

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/cachedrill/cachedrill/faults"
	"github.com/cachedrill/cachedrill/internal/metric"
	"github.com/cachedrill/cachedrill/sim/cache/evict"
	"github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/workload"
)

// Topic is one kind of thing that a scenario can name.
type Topic struct {
	Name    string   `json:"name"`
	Intro   string   `json:"intro"`
	Shared  []Option `json:"shared_options,omitempty"` // what all its entries take
	Entries []Entry  `json:"entries"`
}

// Entry is one pattern, defence, attack, fault, policy, metric or block of settings.
type Entry struct {
	Name      string   `json:"name"`
	Summary   string   `json:"summary"`
	Guarantee string   `json:"guarantee,omitempty"`
	Failure   string   `json:"failure,omitempty"`
	Options   []Option `json:"options,omitempty"`
}

// Option is one setting.
type Option struct {
	Name    string `json:"name"`
	Takes   string `json:"takes"`
	Default string `json:"default,omitempty"`
	Doc     string `json:"doc"`
}

// Catalogue describes all that is registered.
func Catalogue() []Topic {
	common := options(reflect.TypeFor[strategies.Common](), "")
	patterns := Topic{"patterns", "A strategy names one under `pattern`, and sets its options beside it.", common, nil}
	defences := Topic{"defences", "A strategy takes each as a key: `true` for its defaults, a map for its options, `false` to drop an inherited one.", nil, nil}
	for _, part := range strategies.Parts() {
		e := Entry{part.Name, part.Summary, part.Guarantee, part.Failure, options(reflect.TypeOf(part.New()), "")}
		if len(part.Aliases) > 0 {
			e.Summary += " Also called " + strings.Join(part.Aliases, ", ") + "."
		}
		if part.Role == strategies.Defence {
			defences.Entries = append(defences.Entries, e)
			continue
		}
		for i, option := range e.Options {
			e.Options[i].Default = cmp.Or(part.Defaults[option.Name], option.Default)
		}
		e.Options = slices.DeleteFunc(e.Options, func(o Option) bool { return slices.Contains(common, o) })
		patterns.Entries = append(patterns.Entries, e)
	}
	attacks := Topic{Name: "attacks", Intro: "A stream names one under `attack`, and sets its options beside it."}
	for _, kind := range workload.Attacks() {
		attacks.Entries = append(attacks.Entries, Entry{Name: kind.Name, Summary: sentence(kind.Summary), Options: options(reflect.TypeOf(kind.Options()), "")})
	}
	faultKinds := Topic{"faults", "An item of `faults` names one under `kind`, and sets its options beside it.", options(reflect.TypeFor[faults.Fault](), "")[1:], nil}
	for _, kind := range faults.Kinds() {
		faultKinds.Entries = append(faultKinds.Entries, Entry{Name: kind.Name, Summary: kind.Summary, Options: options(reflect.TypeOf(kind.New()), "")})
	}
	policies := Topic{Name: "policies", Intro: "What a full cache drops, as `cache.eviction`."}
	for _, kind := range evict.Kinds() {
		policies.Entries = append(policies.Entries, Entry{Name: kind.Name, Summary: kind.Summary})
	}
	metrics := Topic{Name: "metrics", Intro: "One name serves in conditions, JSON and CSV."}
	for _, m := range metric.All {
		metrics.Entries = append(metrics.Entries, Entry{Name: m.Name, Summary: m.Doc + " (" + string(m.Unit) + ")"})
	}
	return []Topic{patterns, defences, attacks, faultKinds, policies, metrics, settings()}
}

func sentence(phrase string) string { return strings.ToUpper(phrase[:1]) + phrase[1:] + "." }

func settings() Topic {
	topic := Topic{Name: "settings", Intro: "The top of a scenario file, and its blocks."}
	for _, f := range fieldsOf(reflect.TypeFor[Scenario]()) {
		switch {
		case isScalar(f.typ):
			topic.Shared = append(topic.Shared, option(f, ""))
		case f.name != "faults":
			topic.Entries = append(topic.Entries, Entry{Name: f.name, Summary: sentence(f.tag.Get("doc")), Options: options(f.typ, "")})
		}
	}
	return topic
}

func option(f field, prefix string) Option {
	o := Option{prefix + f.name, describe(f.typ, f), f.tag.Get("default"), f.tag.Get("doc")}
	if f.required() {
		o.Default = "required"
	}
	return o
}

// options lists a type's settings, and those within them. Distributions are described once, in the manual.
func options(t reflect.Type, prefix string) (all []Option) {
	if t = element(t); isScalar(t) || isDistribution(t) {
		return nil
	}
	for _, f := range fieldsOf(t) {
		all = append(append(all, option(f, prefix)), options(f.typ, prefix+f.name+".")...)
	}
	return all
}
