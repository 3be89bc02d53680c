// Package measure adds up what happens in a run, second by second, and turns it into figures.
package measure

import "time"

// Every stands for all streams, or all kinds of data, in a Scope.
const Every = -1

// Scope is a part of a run to give figures for.
type Scope struct {
	Stream, Data int           // an index, or Every
	Region       int           // counted from 1; 0 for all
	From, To     time.Duration // From is a whole second; so is To, unless it is the end
	Series       bool          // also give the figures over time

	Recovery *Recovery // without one, recovery_time is 0
}

// Span is a stretch of the measured time.
type Span struct{ From, To time.Duration }

// Result is all that one run of one strategy measured.
type Result struct {
	Scopes []Figures // one for each Scope asked for

	// FaultEffects counts, for each fault of the scenario, the commands, entries or instances it
	// affected. A fault with none never fired.
	FaultEffects []int64
	// Warnings are sentences without figures, so that those of several seeds can be merged.
	Warnings []string
	// Operations counts the calls that the strategy made, a bulk one once for each key, warm-up
	// included: the work simulated.
	Operations int64
	Incidents  Incidents
	// Checksum digests every event of the run, if it was asked for.
	Checksum uint64 `json:"-"`
}

// Figures are the measurements of one Scope.
type Figures struct {
	// Values holds every metric by name. One without data is NaN.
	Values map[string]float64
	// Ceilings holds the metrics whose value is only "at least", because a stale window was still
	// open at the end, with the most that each could reach. That is +Inf for an entry without a TTL.
	Ceilings map[string]float64
	// Clumps holds the metrics that count things going wrong, and how each divides into incidents.
	Clumps map[string]Clumps
	// Ages are those of the stale reads, and Windows the stale windows.
	Ages, Windows Lengths
	// VisibleWithin holds, for each of VisibilityLimits, the share of writes after which nothing
	// older could be served for longer than that. It is nil without writes.
	VisibleWithin []float64
	Nodes         []NodeLoad
	Series        *Series
}

// VisibilityLimits are the points of Figures.VisibleWithin.
var VisibilityLimits = []time.Duration{
	0, time.Millisecond, 3 * time.Millisecond, 10 * time.Millisecond, 30 * time.Millisecond,
	100 * time.Millisecond, 300 * time.Millisecond, time.Second, 3 * time.Second, 10 * time.Second,
	30 * time.Second, time.Minute, 3 * time.Minute, 10 * time.Minute, time.Hour,
}

// NodeLoad is the work of one cache node.
type NodeLoad struct {
	Name            string // "0", "0 replica 1", "gutter"
	OpsPerSecond    float64
	Utilization     float64 // of its CPU or its link, whichever is busier
	UtilizationPeak float64 // in its busiest second
}

// Series holds figures over time. A point without data is NaN.
type Series struct {
	Step time.Duration // whole seconds; more than one only in a run of over MaxPoints seconds
	// Points holds requests_per_second, hit_ratio, error_ratio, stale_ratio, stale_reads,
	// own_stale_reads, dirty_reads, db_qps, db_utilization, latency_p50 and latency_p99. With a longer
	// step it also holds each step's worst second: db_qps_peak, error_ratio_peak,
	// stale_ratio_peak and hit_ratio_low.
	Points map[string][]float64
}

// MaxPoints is the most points that a Series has.
const MaxPoints = 1800

// GrowthWarning begins the warning of a cache that has no bound. Such a run meets no limit on its memory.
const GrowthWarning = "The cache never stops growing"
