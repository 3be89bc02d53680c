package results

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// Saved is what a command writes to results.json: a *Results, *Replay, *Fit, *Limits or *Tuning.
type Saved interface {
	// check refuses what a report could not be drawn from.
	check() error
}

// Load reads the results in a folder, or the file itself if the path is one.
func Load(location string) (Saved, error) {
	if info, err := os.Stat(location); err == nil && info.IsDir() {
		location = filepath.Join(location, FileName)
	}
	text, err := os.ReadFile(location)
	if err != nil {
		return nil, err
	}
	saved, err := Unmarshal(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", location, err)
	}
	return saved, nil
}

// LoadRun is Load for the results of a scenario, simulated or live.
func LoadRun(location string) (*Results, error) {
	saved, err := Load(location)
	r, ok := saved.(*Results)
	if err == nil && !ok {
		err = fmt.Errorf("%s: expected the results of run or live, not those of replay, fit, limit or tune", location)
	}
	return r, err
}

// Unmarshal reads a results.json, and refuses one that is incomplete.
func Unmarshal(text []byte) (Saved, error) {
	// Each kind but a run's is known by a field that no other has.
	var signs struct {
		Format                      int
		Sample, Zipf, Path, Winners json.RawMessage
	}
	_ = json.Unmarshal(text, &signs) // reading the whole reports what is wrong
	var saved Saved
	switch {
	case signs.Format > Format:
		return nil, fmt.Errorf("the results have format %d, and this version of cachedrill reads format %d", signs.Format, Format)
	case signs.Sample != nil:
		saved = &Replay{}
	case signs.Zipf != nil:
		saved = &Fit{}
	case signs.Path != nil:
		saved = &Limits{}
	case signs.Winners != nil:
		saved = &Tuning{}
	default:
		saved = &Results{}
	}
	if err := json.Unmarshal(text, saved); err != nil {
		return nil, fmt.Errorf("not the results of a run: %w", err)
	}
	if err := saved.check(); err != nil {
		return nil, err
	}
	return saved, nil
}

func (r *Results) check() error {
	if r.Format != Format || len(r.Strategies) == 0 || len(r.Seeds) == 0 || r.Duration <= 0 {
		return errors.New("not the results of a run: format, duration, seeds or strategies are missing")
	}
	if r.Sweep != nil && !r.Sweep.whole(len(r.Strategies)) {
		return incomplete("the sweep")
	}
	if r.Live != nil && len(r.Live.Strategies) != len(r.Strategies) {
		return incomplete("the live run")
	}
	for _, s := range r.Strategies {
		if !r.whole(s) {
			return incomplete(fmt.Sprintf("strategy %q", s.Name))
		}
	}
	return nil
}

func incomplete(what string) error { return fmt.Errorf("the results of %s are incomplete", what) }

func (r *Results) whole(s Strategy) bool {
	for _, e := range s.Metrics {
		if len(e.Runs) != len(r.Seeds) || len(e.Most()) != len(r.Seeds) {
			return false
		}
	}
	return len(s.Metrics) > 0 && len(s.Events) == len(r.Events) && s.Series.Step > 0
}

func (s *Sweep) whole(strategies int) bool {
	points := 1
	for _, axis := range s.Axes {
		points *= len(axis.Values)
		if points > len(s.Points) || axis.Amounts != nil && len(axis.Amounts) != len(axis.Values) {
			return false
		}
	}
	for _, point := range s.Points {
		if len(point.Values) != len(s.Axes) || len(point.Strategies) != strategies {
			return false
		}
	}
	return len(s.Axes) > 0 && points > 0 && points == len(s.Points)
}

func (r *Replay) check() error {
	policies := r.ByPolicy()
	uneven := slices.ContainsFunc(policies, func(own []Misses) bool { return len(own) != len(policies[0]) })
	if len(policies) == 0 || uneven || len(r.Targets) > 0 && len(r.Curve) == 0 {
		return incomplete("the replay")
	}
	return nil
}

func (f *Fit) check() error {
	if f.Scenario == "" || f.HasTrace() && (len(f.Prefixes) == 0 || f.Stream == "") {
		return incomplete("the fit")
	}
	return nil
}

func (l *Limits) check() error {
	if len(l.Results) == 0 || len(l.Results[0].Tried) == 0 {
		return incomplete("the search")
	}
	conditions := len(l.Results[0].Tried[0].SLO)
	for _, limit := range l.Results {
		for _, point := range limit.Tried {
			if len(point.SLO) != conditions || slices.ContainsFunc(point.SLO, func(j Judgement) bool { return len(j.Figures) == 0 }) {
				return incomplete(fmt.Sprintf("strategy %q", limit.Strategy))
			}
		}
	}
	return nil
}

func (t *Tuning) check() error {
	if t.Sizing != nil && slices.ContainsFunc(t.Sizing.Systems, func(s System) bool { return len(s.Sizes) == 0 }) {
		return incomplete("the sizing")
	}
	return nil
}
