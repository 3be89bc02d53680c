package study

import (
	"fmt"
	"io"
	"os"

	"github.com/cespare/xxhash/v2"

	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/scenario"
)

// MaxRuns is the most runs that a sweep or a test of sensitivity may add up to.
const MaxRuns = 100_000

// Plan is every run that a study starts with: the scenario as written, the points of its sweep, and the probes
// of its sensitivity. A run that several of them share is in it once.
type Plan struct {
	Scenario *scenario.Scenario

	runs     []plannedRun
	byID     map[RunID]int
	traces   map[string]uint64
	written  variant
	axes     []scenario.Axis
	measured []results.SweepAxis // the axes as they are saved
	points   []variant
	probes   []probe
	probed   bool
}

// RunID is a hash of everything that a run's result depends on, except the program's build.
type RunID uint64

type plannedRun struct {
	Task
	id    RunID
	whole bool // with all that a full report needs
}

// variant is a scenario with the place of each of its Tasks in the plan.
type variant struct {
	*scenario.Scenario
	values  []string
	runs    []int
	digests []uint64 // of each strategy with all that its runs depend on
	whole   bool
	budget  Budget
}

// NewPlan reads the scenario under every setting of the study, so that a mistake comes before any work.
// Axes replace those of the file that have the same path.
func NewPlan(source Source, axes []scenario.Axis, sensitivity bool) (*Plan, error) {
	s, err := source()
	if err != nil {
		return nil, err
	}
	p, err := planAsWritten(s)
	if err != nil {
		return nil, err
	}
	if err := p.planSweep(source, axes); err != nil {
		return nil, err
	}
	if p.probed = sensitivity; sensitivity {
		err = p.planProbes(source)
	}
	p.shareBudget()
	return p, err
}

func newPlan(s *scenario.Scenario) *Plan {
	return &Plan{Scenario: s, byID: map[RunID]int{}, traces: map[string]uint64{}}
}

func planAsWritten(s *scenario.Scenario) (p *Plan, err error) {
	p = newPlan(s)
	p.written, err = p.add(s, true)
	return p, err
}

func (p *Plan) add(s *scenario.Scenario, whole bool) (variant, error) {
	v := variant{Scenario: s, whole: whole, budget: FullBudget}
	for _, strategy := range s.Strategies {
		alone := *s
		alone.Strategies, alone.Observed = []scenario.Strategy{strategy}, nil
		digest := xxhash.New()
		fmt.Fprintf(digest, "%s", alone.JSON())
		if err := p.digestTraces(s, digest); err != nil {
			return v, err
		}
		v.digests = append(v.digests, digest.Sum64())
	}
	p.addRuns(&v)
	if !whole && len(p.runs) > MaxRuns {
		return v, fmt.Errorf("the study is over the limit of %d runs", MaxRuns)
	}
	return v, nil
}

// addRuns adds those of a variant's runs that the plan lacks.
func (p *Plan) addRuns(v *variant) {
	v.runs = nil
	for _, task := range Tasks(v.Scenario) {
		id := RunID(xxhash.Sum64(fmt.Append(nil, v.digests[task.Strategy], task.Run)))
		// A whole run can stand in for a brief one, but not the reverse. So it has its own id: the complement.
		if _, known := p.byID[^id]; known || v.whole {
			id = ^id
		}
		if _, known := p.byID[id]; !known {
			p.byID[id] = len(p.runs)
			p.runs = append(p.runs, plannedRun{task, id, v.whole})
		}
		v.runs = append(v.runs, p.byID[id])
	}
}

func (p *Plan) digestTraces(s *scenario.Scenario, into io.Writer) (err error) {
	for _, stream := range s.Workload {
		if stream.Trace == nil || p.traces == nil {
			continue
		}
		path := stream.Trace.Path()
		if _, known := p.traces[path]; !known {
			if p.traces[path], err = DigestFile(path); err != nil {
				return err
			}
		}
		fmt.Fprint(into, p.traces[path])
	}
	return nil
}

// DigestFile returns a hash of a file's content.
func DigestFile(path string) (uint64, error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	digest := xxhash.New()
	_, err = io.Copy(digest, file)
	return digest.Sum64(), err
}

// ID names the study as a whole.
func (p *Plan) ID() string {
	digest := xxhash.New()
	for _, run := range p.runs {
		fmt.Fprintln(digest, run.id)
	}
	return fmt.Sprintf("%016x", digest.Sum64())
}
