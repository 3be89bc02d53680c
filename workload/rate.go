package workload

import (
	"errors"
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/units"
)

// Rate is a stream's requests per second over time. Exactly one form is set.
type Rate struct {
	Constant *units.Rate  `yaml:"constant" short:"scalar" doc:"always this"`
	Ramp     []units.Rate `yaml:"ramp" doc:"straight lines through these rates, spread evenly over the stream's time"`
	Steps    []Step       `yaml:"steps" doc:"each rate holds until the next step"`
	Wave     *Wave        `yaml:"wave" doc:"a sine wave that starts at its low"`
}

// Step is a change of rate.
type Step struct {
	At   time.Duration `yaml:"at" required:"true" min:"0s" doc:"since the start of the measured time"`
	Rate units.Rate    `yaml:"rate" required:"true" doc:"the rate from then on"`
}

// Wave is a rate that rises and falls.
type Wave struct {
	Low    units.Rate    `yaml:"low" required:"true" doc:"the lowest rate"`
	High   units.Rate    `yaml:"high" required:"true" doc:"the highest rate"`
	Period time.Duration `yaml:"period" required:"true" above:"0s" doc:"from one low to the next"`
}

// Check refuses a rate that has no form, several, or no requests.
func (r Rate) Check() error {
	if count(r.Constant != nil, r.Ramp != nil, r.Steps != nil, r.Wave != nil) != 1 {
		return errors.New("give exactly one of: a constant such as 20k/s, ramp, steps, wave")
	}
	var m problems
	m.when(r.Ramp != nil && len(r.Ramp) < 2, "ramp", "needs a first and a last rate, such as [1k/s, 9k/s]")
	m.when(r.Steps != nil && len(r.Steps) == 0, "steps", "needs at least one step")
	m.when(r.Wave != nil && r.Wave.High < r.Wave.Low, "wave.high", "cannot be below low")
	for i := 1; i < len(r.Steps); i++ {
		m.when(r.Steps[i].At <= r.Steps[i-1].At, "steps", "the step at %v must come later than the one before it", r.Steps[i].At)
	}
	if len(m) == 0 && !(slices.Min(r.levels()) >= 0 && r.peak() > 0) {
		return errors.New("a rate cannot be negative, and must be above 0 at some time")
	}
	return errors.Join(m...)
}

func count(conditions ...bool) int {
	return len(slices.DeleteFunc(conditions, func(holds bool) bool { return !holds }))
}

// levels lists the rates that the shape passes through, the starting one first.
func (r Rate) levels() []units.Rate {
	switch {
	case r.Constant != nil:
		return []units.Rate{*r.Constant}
	case r.Wave != nil:
		return []units.Rate{r.Wave.Low, r.Wave.High}
	}
	levels := slices.Clone(r.Ramp)
	for _, step := range r.Steps {
		levels = append(levels, step.Rate)
	}
	return levels
}

// Times returns the same shape with every rate multiplied.
func (r Rate) Times(factor float64) Rate {
	by, scaled := units.Rate(factor), Rate{Ramp: slices.Clone(r.Ramp), Steps: slices.Clone(r.Steps)}
	if r.Constant != nil {
		scaled.Constant = new(*r.Constant * by)
	}
	if w := r.Wave; w != nil {
		scaled.Wave = &Wave{w.Low * by, w.High * by, w.Period}
	}
	for i := range scaled.Ramp {
		scaled.Ramp[i] *= by
	}
	for i := range scaled.Steps {
		scaled.Steps[i].Rate *= by
	}
	return scaled
}

func (r Rate) peak() float64 { return float64(slices.Max(r.levels())) }

// before returns the rate before the stream's start, multiplied by share. A wave is the same wave then, and any
// other shape is constant at its first level.
func (r Rate) before(share float64) Rate {
	if r.Wave != nil {
		return Rate{Wave: r.Wave}.Times(share)
	}
	return Rate{Constant: &r.levels()[0]}.Times(share)
}

// meanBefore returns the mean rate of the time before the stream's start.
func (r Rate) meanBefore() float64 {
	if w := r.Wave; w != nil {
		return float64(w.Low+w.High) / 2
	}
	return float64(r.levels()[0])
}
