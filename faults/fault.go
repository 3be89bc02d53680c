// Package faults holds what can go wrong, one file a fault. A fault acts on a Target, which each
// runtime provides, and on nothing else.
package faults

import (
	"errors"
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/units"
)

// Fault is one entry of a scenario's `faults`.
type Fault struct {
	Kind  string         `yaml:"kind" required:"true" doc:"what goes wrong"`
	At    *time.Duration `yaml:"at" min:"0s" doc:"when it starts. Without it, a loss rate, a lag, a slowness or a fault that repeats has been there all along, and any other starts at 0s"`
	For   *time.Duration `yaml:"for" above:"0s" doc:"how long it lasts, counted from at or from 0s; to the end unless given"`
	Every *time.Duration `yaml:"every" min:"10ms" doc:"it starts again this often"`
	// Region is empty for all regions.
	Region string `yaml:"region" doc:"the region in which it happens; all unless given"`
	// Options points to the kind's own options, whose fields stand beside these in the file.
	Options Options `yaml:"-"`
}

// Options is a fault's own options, and its effect.
type Options interface {
	// Inject starts one occurrence of the fault. All that it does through the occurrence is
	// undone when that ends.
	Inject(Target, *Occurrence)
}

// Kind describes one kind of fault.
type Kind struct {
	Name    string
	Summary string
	Instant bool // it acts at one instant, and takes no `for`
	New     func() Options
}

var kinds = []Kind{
	cacheCrashKind, cachePartitionKind, cacheSlowKind, cacheFlushKind, massExpiryKind, cacheResizeKind, lostOpKind,
	dbSlowKind, dbOutageKind, dbErrorsKind, replicaLagKind, rogueWriteKind,
	cdcLagKind, cdcStallKind, queueOutageKind, broadcastLossKind,
	appCrashKind, appRestartKind, appPauseKind, jobStallKind,
	regionPartitionKind, regionDownKind,
}

// Kinds returns every kind of fault, in the order of the manual.
func Kinds() []Kind { return slices.Clone(kinds) }

// Name returns the fault's kind, with its region if it has one.
func (f Fault) Name() string {
	if f.Region == "" {
		return f.Kind
	}
	return f.Kind + " in " + f.Region
}

// From returns when the fault first acts in the measured time.
func (f Fault) From() time.Duration {
	if f.At == nil {
		return 0
	}
	return *f.At
}

// Instant reports whether the fault acts at one instant.
func (f Fault) Instant() bool {
	return slices.ContainsFunc(kinds, func(k Kind) bool { return k.Name == f.Kind && k.Instant })
}

// SpeedsUp reports whether the fault multiplies a store's times by less than 1.
func (f Fault) SpeedsUp() bool {
	switch options := f.Options.(type) {
	case *cacheSlow:
		return options.Factor < 1
	case *dbSlow:
		return options.Factor < 1
	}
	return false
}

// Shape is what a fault's options are checked against: the system of one strategy.
type Shape struct {
	Nodes         int // the most that the cache ever has
	Racks         int
	CacheReplicas int
	DBReplicas    int
	Instances     int
	Data          []string
	Derived       []string // the kinds of Data that are built from others, and so are no rows of the database
	Far           bool     // it is that of a region without the database's primary
}

// maxOccurrences bounds how often one fault repeats.
const maxOccurrences = 100_000

// CheckAgainst reports, as joined units.FieldError values, what does not fit the system or the run.
func (f Fault) CheckAgainst(shape Shape, duration time.Duration) error {
	var problems []error
	if f.From() >= duration {
		problems = append(problems, units.Blame("at", "the fault would start after the run's end at %s", units.FormatDuration(duration)))
	}
	switch {
	case f.Instant() && f.For != nil:
		problems = append(problems, units.Blame("for", "%s acts at one instant; use `every` to repeat it", f.Kind))
	case f.Every == nil:
	case f.ChangesKeys():
		problems = append(problems, units.Blame("every", "the keys can change only once in a run"))
	case !f.Instant() && (f.For == nil || *f.For > *f.Every):
		problems = append(problems, units.Blame("every", "a fault that repeats needs a `for` no longer than `every`"))
	case (duration-f.From()) / *f.Every > maxOccurrences:
		problems = append(problems, units.Blame("every", "the fault would repeat over %d times", maxOccurrences))
	}
	if options, ok := f.Options.(interface{ fit(Shape) error }); ok {
		problems = append(problems, options.fit(shape))
	}
	return errors.Join(problems...)
}

// NeedsRegion reports whether the fault makes sense only for one region among several.
func (f Fault) NeedsRegion() bool {
	return f.Kind == regionPartitionKind.Name || f.Kind == regionDownKind.Name
}

// Strikes reports whether the fault acts in a region. Far is set for one without the database's primary.
func (f Fault) Strikes(region string, far bool) bool {
	if _, writes := f.Options.(*rogueWrite); writes && f.Region == "" {
		return !far
	}
	return f.Region == "" || f.Region == region
}

// Span is one occurrence of a fault. To equals From for one that acts in an instant.
type Span struct{ From, To time.Duration }

// Spans returns the fault's occurrences, cut off at the run's end.
func (f Fault) Spans(duration time.Duration, instances int) []Span {
	length := duration
	switch restart, rolling := f.Options.(*appRestart); {
	case f.For != nil:
		length = *f.For
	case rolling:
		length = restart.length(instances)
	case f.Instant():
		length = 0
	}
	var spans []Span
	for at := f.From(); at < duration; at += *f.Every {
		spans = append(spans, Span{at, min(at+length, duration)})
		if f.Every == nil {
			break
		}
	}
	return spans
}

// MostNodes returns the most nodes that a cache of this many ever has under the faults.
func MostNodes(nodes int, all []Fault) int {
	for _, f := range all {
		if resize, ok := f.Options.(*cacheResize); ok {
			nodes = max(nodes, resize.To)
		}
	}
	return nodes
}

// Resizes reports whether any of the faults changes the number of cache nodes.
func Resizes(all []Fault) bool { return MostNodes(0, all) > 0 }

// TouchesInstances reports whether any of the faults stops or freezes instances.
func TouchesInstances(all []Fault) bool {
	return slices.ContainsFunc(all, func(f Fault) bool {
		switch f.Options.(type) {
		case *appCrash, *appRestart, *appPause, *regionDown:
			return true
		}
		return false
	})
}
