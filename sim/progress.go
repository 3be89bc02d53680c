package sim

import "time"

// progress turns a run's stages into the share of its work that is done.
type progress struct {
	report                func(share float64) // or nil
	drawn, past, measured float64             // the work of each stage
	before, duration      time.Duration       // the lengths of the last two
}

func (p *progress) tell(done float64) {
	if p.report != nil {
		p.report(done / max(p.drawn+p.past+p.measured, 1))
	}
}

// history says that a share of the drawn history has been replayed.
func (p *progress) history(share float64) { p.tell(share * p.drawn) }

// clock says how far the simulated time has come.
func (p *progress) clock(now time.Duration) {
	switch {
	case now >= 0:
		p.tell(p.drawn + p.past + p.measured*now.Seconds()/p.duration.Seconds())
	case now > -p.before:
		p.tell(p.drawn + p.past*(1+now.Seconds()/p.before.Seconds()))
	}
}

// byClock is the progress of a run in which every second from the warm-up on costs the same, and nothing else counts.
func byClock(c Config) progress {
	return progress{report: c.Progress, past: c.Warmup.Seconds(), measured: c.Duration.Seconds(), before: c.Warmup, duration: c.Duration}
}
