package strategies

import (
	"fmt"

	"github.com/cachedrill/cachedrill/internal/assembly/declared"
)

// Trait is something that a part does, which other parts may need or conflict with. Its text completes the
// sentence "a strategy that…".
type Trait string

// The traits of patterns. A pattern has Caches, Queries and Fills unless it says it Lacks them.
const (
	Caches      Trait = "uses the cache"
	Queries     Trait = "queries the database on a read"
	Fills       Trait = "fills the cache on a miss"
	Expires     Trait = "gives its entries a ttl"
	Invalidates Trait = "changes the cache on a write"
	Guards      Trait = "guards its fills with a lock, lease or version"
	Buffers     Trait = "acknowledges writes before the database has them"
	Follows     Trait = "changes the cache from the change log"

	// HoldsRows is provided unless the kind of data is derived.
	HoldsRows Trait = "caches rows, and not pages that are built from them"
	// ReadsBatches is provided if Setting.Batches is set.
	ReadsBatches Trait = "serves a stream with a batch"
	// ReadsReplicas is provided if Setting.Replicas is set.
	ReadsReplicas Trait = "reads from a replica of the database"
	// SkipsOutdated lets `verify` ignore an entry that is flagged rows.Outdated.
	SkipsOutdated Trait = "never answers a read with an outdated value"
)

// The traits that parts use to refuse combinations which would not work.
const (
	PassesRows       Trait = "has the new row at hand when it changes the cache"
	LocksLoads       Trait = "loads under a lock in the cache"
	SharesLoads      Trait = "shares one load among an instance's readers"
	CachesAbsence    Trait = "caches absence"
	Retries          Trait = "retries a failed invalidation"
	Reloads          Trait = "replaces or drops entries that no write has touched"
	RefreshesOnTimer Trait = "loads rows on a timer"
	AgesEntries      Trait = "decides when an entry is due for a reload"
	ShapesEntries    Trait = "treats each row's entry in its own way"
	SplitsEntries    Trait = "gives up one entry for one row"
	UsesTags         Trait = "invalidates pages by their rows, without naming each page"
	ChecksExistence  Trait = "keeps a set of the keys that exist"
	Outdates         Trait = "marks an entry as outdated in place of deleting it"
)

type demand struct {
	part   string
	trait  Trait
	wanted bool
	why    string
}

// Provides declares what the part does.
func (b *Builder) Provides(traits ...Trait) {
	for _, trait := range traits {
		b.traits[trait] = b.part
	}
}

// ProvidesAlone is Provides, but refuses the strategy if another part already provides the trait.
func (b *Builder) ProvidesAlone(trait Trait) {
	if b.Has(trait) {
		b.Refuse("it does not go with %s, which already %s", b.traits[trait], trait)
	}
	b.Provides(trait)
}

// Lacks declares what the pattern does not do.
func (b *Builder) Lacks(traits ...Trait) {
	for _, trait := range traits {
		delete(b.traits, trait)
	}
}

// Has reports whether the pattern, or a part built before this one, provides a trait.
func (b *Builder) Has(trait Trait) bool { return b.traits[trait] != "" }

// Needs refuses a strategy in which no part provides these traits.
func (b *Builder) Needs(traits ...Trait) {
	for _, trait := range traits {
		b.demands = append(b.demands, demand{part: b.part, trait: trait, wanted: true})
	}
}

// Excludes refuses a strategy in which another part provides the trait.
func (b *Builder) Excludes(trait Trait, why string) {
	b.demands = append(b.demands, demand{part: b.part, trait: trait, why: why})
}

// Refuse says that the part cannot work as asked.
func (b *Builder) Refuse(format string, args ...any) {
	b.problems = append(b.problems, declared.MixError{Part: b.part, Reason: fmt.Sprintf(format, args...)})
}

func (b *Builder) checkDemands() {
	unmet := ""
	for _, d := range b.demands {
		switch provider := b.traits[d.trait]; {
		case d.wanted && provider == "" && unmet != d.part:
			unmet = d.part
			reason := fmt.Sprintf("it needs a strategy that %s, and this one does not", d.trait)
			b.problems = append(b.problems, declared.MixError{Part: d.part, Reason: reason, Unmet: true})
		case !d.wanted && provider != "" && provider != d.part:
			reason := fmt.Sprintf("it does not go with %s, which %s: %s", provider, d.trait, d.why)
			b.problems = append(b.problems, declared.MixError{Part: d.part, Reason: reason})
		}
	}
}
