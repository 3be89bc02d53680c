package workload

import (
	"cmp"
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/units"
)

// Stream is one source of requests.
type Stream struct {
	Name string `yaml:"name" doc:"what results and conditions call it"`
	Data string `yaml:"data" doc:"the kind of data it asks for"`
	// Region is empty for a stream that is divided among the regions.
	Region string `yaml:"region" doc:"the region that gets all of it; otherwise each gets its share"`

	Rate    *Rate                              `yaml:"rate" doc:"Poisson arrivals that do not wait for answers"`
	Clients int                                `yaml:"clients" min:"0" max:"10000000" doc:"a closed loop: this many clients, each waiting for its answer"`
	Think   *units.Distribution[time.Duration] `yaml:"think" doc:"a client's pause between an answer and its next request; none by default"`
	At      *time.Duration                     `yaml:"at" min:"0s" doc:"when it starts; without it the stream has run all along, but for a flash-sale or a single scan"`
	For     *time.Duration                     `yaml:"for" above:"0s" doc:"how long it lasts; to the end by default"`

	Popularity      *Popularity `yaml:"popularity" doc:"which keys it asks for; Zipf 0.99 by default"`
	WritePopularity *Popularity `yaml:"write_popularity" doc:"which keys it writes, if not the same"`
	Drift           *Drift      `yaml:"drift" doc:"how the favourites change"`
	Mix             *Mix        `yaml:"mix" doc:"the share of each operation; 95% reads and 5% updates by default, or only reads of a derived kind"`
	ReadBack        ReadBacks   `yaml:"read_back" doc:"writers who then read their own row"`
	Batch           int         `yaml:"batch" default:"1" min:"1" max:"1000" doc:"keys per read"`
	Priority        string      `yaml:"priority" default:"normal" choices:"normal,low" doc:"low is shed first"`

	Trace *Trace `yaml:"trace" doc:"a recorded file that gives its keys, sizes and operations, and its times unless it has a rate"`

	Attack string `yaml:"attack" doc:"the shape of an attack, whose options stand beside it"`
	// AttackOptions is what the attack's AttackKind.Options returned, filled in.
	AttackOptions any `yaml:"-"`

	latency time.Duration // of a closed loop's answers, once it is known
}

// Mix is the share of each operation among a stream's requests.
type Mix struct {
	Read      units.Ratio `yaml:"read" doc:"reads a row"`
	Update    units.Ratio `yaml:"update" doc:"replaces a row, or creates it"`
	Insert    units.Ratio `yaml:"insert" doc:"brings back the longest-deleted row, or adds a new one"`
	Delete    units.Ratio `yaml:"delete" doc:"removes a row"`
	Increment units.Ratio `yaml:"increment" doc:"adds to a row's number"`
	Take      units.Ratio `yaml:"take" doc:"subtracts from a row's number, if enough is left"`
}

// ReadBacks makes some writers read their own row.
type ReadBacks struct {
	Share units.Ratio   `yaml:"share" default:"0%" short:"scalar" doc:"the share of writes that are read back"`
	After time.Duration `yaml:"after" default:"50ms" min:"0s" doc:"the pause after the write's answer"`
	Data  string        `yaml:"data" doc:"a derived kind: the writer then reads one of the pages that its write changed, and not the row"`
}

const operations = int(rows.Take) + 1

func (m Mix) shares() [operations]units.Ratio {
	return [...]units.Ratio{
		rows.Read: m.Read, rows.Update: m.Update, rows.Insert: m.Insert,
		rows.Delete: m.Delete, rows.Increment: m.Increment, rows.Take: m.Take,
	}
}

// changes is the share that changes a row in place.
func (m Mix) changes() units.Ratio { return m.Update + m.Increment + m.Take }

// churn is the share that adds or removes a row.
func (m Mix) churn() units.Ratio { return m.Insert + m.Delete }

// Filled returns the stream with the defaults that depend on its other fields written out.
func (s Stream) Filled() Stream {
	mix := s.mix()
	if s.Batch = max(s.Batch, 1); s.Trace != nil {
		return s
	}
	s.Mix = &mix
	if s.Popularity == nil && s.Attack == "" && s.usesPopularity() {
		s.Popularity = &Popularity{Zipf: new(defaultExponent)}
	}
	return s
}

func (s Stream) mix() Mix {
	if s.Mix != nil {
		return *s.Mix
	}
	if a := s.attack(); a != nil {
		return a.traits().mix
	}
	return Mix{Read: 0.95, Update: 0.05}
}

func (s Stream) usesPopularity() bool {
	return s.mix().Read > 0 || s.mix().changes() > 0 && s.WritePopularity == nil
}

// Writes reports whether the stream changes any row.
func (s Stream) Writes() bool {
	if s.Trace != nil {
		return slices.ContainsFunc(s.Trace.writes, func(count int64) bool { return count > 0 })
	}
	return s.mix().changes()+s.mix().churn() > 0
}

// Churns reports whether the stream may add or remove rows.
func (s Stream) Churns() bool { return s.Trace != nil && s.Writes() || s.mix().churn() > 0 }

// Takes reports whether the stream takes from a row's stock.
func (s Stream) Takes() bool { return s.mix().Take > 0 }

// Hostile reports whether the stream's requests are not those of real users.
func (s Stream) Hostile() bool {
	a := s.attack()
	return a != nil && a.traits().hostile
}

// Low reports whether the stream is shed first.
func (s Stream) Low() bool { return s.Priority == "low" }

// Span returns the part of the measured time in which the stream runs. A Standing stream also runs before it.
func (s Stream) Span(duration time.Duration) (from, to time.Duration) {
	return min(s.start(), duration), min(s.end(duration), duration)
}

func (s Stream) start() time.Duration {
	if s.At == nil {
		return 0
	}
	return *s.At
}

// end may lie beyond the duration.
func (s Stream) end(duration time.Duration) time.Duration {
	if s.For == nil {
		return duration
	}
	return s.start() + *s.For
}

// Requests returns how many requests to expect, without read-backs. It is an estimate for a closed
// loop, and an upper bound for a scan, which may run out of keys.
func (s Stream) Requests(warmup, duration time.Duration) float64 {
	if s.Trace != nil {
		return s.Trace.planned
	}
	return s.drawnRequests(warmup, duration)
}

func (s Stream) drawnRequests(warmup, duration time.Duration) float64 {
	total := 0.0
	for _, segment := range s.segments(-warmup, duration) {
		total += segment.requests()
	}
	return total
}

// PeakRate returns the most requests per second that the stream sends, estimated for a closed loop.
func (s Stream) PeakRate() float64 {
	if s.Trace != nil {
		return s.Trace.peak
	}
	return s.rate().peak() * s.admitted()
}

// startingRate is the rate at the stream's start, or the mean of a wave.
func (s Stream) startingRate() float64 { return s.rate().meanBefore() * s.admitted() }

// assumedLatency is the latency that is assumed when a closed loop's rate must be estimated before a run.
const assumedLatency = time.Millisecond

// AnsweredIn returns a copy of a closed-loop stream whose rate is estimated from this latency.
func (s Stream) AnsweredIn(latency time.Duration) Stream {
	s.latency = latency
	return s
}

func (s Stream) rate() Rate {
	if s.Rate != nil {
		return *s.Rate
	}
	cycle := float64(cmp.Or(s.latency, assumedLatency))
	if s.Think != nil {
		cycle += s.Think.Mean()
	}
	return Rate{Constant: new(units.Rate(float64(s.Clients) * float64(time.Second) / cycle))}
}

// admitted is the share of the rate that reaches the service.
func (s Stream) admitted() float64 {
	if sale, ok := s.AttackOptions.(*FlashSale); ok {
		return float64(sale.Admit)
	}
	return 1
}
