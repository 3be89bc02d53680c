package study

// This file is the step after Summarise: it replays seeds to explain what was stale, and verifies each strategy.

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/cachedrill/cachedrill/internal/explain"
	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/internal/verify"
)

// reportBounds are those of the verdicts in a run's results. The budget keeps a small run quick.
var reportBounds = verify.Options{Readers: 2, Writers: 2, Budget: 30_000, Brief: true}

// investigate adds to a scenario's results each strategy's verdicts, and the causes and stories
// from one replay: of the seed with its worst stale read, or else a lost write, or else its longest window.
func investigate(ctx context.Context, s *scenario.Scenario, runs []*measure.Result, r *results.Results, perform Runtime, options Options) error {
	var work []job
	for i := range s.Strategies {
		own := runs[i*s.Runs : (i+1)*s.Runs]
		subject, run := worstIncident(own, Subjects)
		if run < 0 {
			continue
		}
		incidents := own[run].Incidents
		if subject != StaleWindow {
			incidents.Window = nil
		}
		work = append(work, func(ctx context.Context, _ func(float64)) (err error) {
			r.Strategies[i].Explanation, err = Replay(ctx, Task{s, i, run}, incidents, perform)
			return err
		})
	}
	for i := range s.Strategies {
		var searches []job
		r.Strategies[i].Verified, searches = verifications(s, i, reportBounds, reportedFaults(s))
		work = append(work, searches...)
	}
	return runJobs(ctx, work, options)
}

// Subject is a kind of incident.
type Subject string

// The subjects.
const (
	StaleRead   Subject = "read"
	LostWrite   Subject = "lost-write"
	StaleWindow Subject = "window"
)

// Subjects lists the subjects, in the order in which they are preferred.
var Subjects = []Subject{StaleRead, LostWrite, StaleWindow}

// of returns the field that holds a run's incident of this kind.
func (subject Subject) of(all *measure.Incidents) **measure.Incident {
	switch subject {
	case StaleRead:
		return &all.Read
	case LostWrite:
		return &all.Lost
	case StaleWindow:
		return &all.Window
	}
	return nil
}

// worstIncident returns the first of the subjects that happened and the run with its worst case, or -1.
func worstIncident(runs []*measure.Result, subjects []Subject) (subject Subject, run int) {
	for _, subject = range subjects {
		var worst *measure.Incident
		for i := range runs {
			if incident := *subject.of(&runs[i].Incidents); incident != nil && (worst == nil || incident.Span > worst.Span) {
				worst, run = incident, i
			}
		}
		if worst != nil {
			return subject, run
		}
	}
	return "", -1
}

// Explain tells the story of the worst incident in a strategy's runs, for the first of the subjects
// that has one. It returns no story if none has.
func Explain(ctx context.Context, s *scenario.Scenario, strategy int, runs []*measure.Result, subjects []Subject, perform Runtime) (story *results.Story, seed uint64, err error) {
	subject, run := worstIncident(runs, subjects)
	if run < 0 {
		return nil, 0, nil
	}
	var only measure.Incidents
	*subject.of(&only) = *subject.of(&runs[run].Incidents)
	found, err := Replay(ctx, Task{s, strategy, run}, only, perform)
	if err != nil {
		return nil, 0, err
	}
	if story = cmp.Or(found.Read, found.Lost, found.Window); story == nil {
		err = fmt.Errorf("the replay of seed %d did not show the incident that its run noted", found.Seed)
	}
	return story, found.Seed, err
}

// Replay performs a run again, watching only the rows of its incidents, and only as far as the last of them.
func Replay(ctx context.Context, task Task, incidents measure.Incidents, perform Runtime) (*results.Explanation, error) {
	replaying, stop := context.WithCancel(ctx)
	defer stop()
	recorder := &explain.Recorder{}
	config := Config(task.Scenario, task.Strategy, task.Run)
	config.Observe, config.Watch = recorder.Observe, &recorder.Watch
	config.Restart = func() {
		*recorder = *explain.NewRecorder(incidents, stop)
		for i, data := range task.Scenario.Data {
			recorder.Pages[i] = data.Derived()
		}
	}
	config.Restart()
	if _, err := perform(replaying, config); ctx.Err() != nil || err != nil && !errors.Is(err, context.Canceled) {
		return nil, fmt.Errorf("strategy %q, replaying seed %d: %w", task.Scenario.Strategies[task.Strategy].Name, config.Seed, cmp.Or(ctx.Err(), err))
	}
	found := recorder.Explanation()
	found.Seed = config.Seed
	return &found, nil
}
