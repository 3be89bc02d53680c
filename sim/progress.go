package sim

import "time"

// progress turns a run's stages into the share of its work that is done.
type progress struct {
	report                func(share float64) // or nil
	drawn, past, measured float64             // the work of each stage
}

func (p *progress) tell(done float64) {
	if p.report != nil {
		p.report(done / max(p.drawn+p.past+p.measured, 1))
	}
}

// history says that a share of the drawn history has been replayed.
func (p *progress) history(share float64) { p.tell(share * p.drawn) }

// clock says how far a run with a past and a duration has come.
func (p *progress) clock(now, past, duration time.Duration) {
	if now < 0 {
		p.tell(p.drawn + p.past*(1+now.Seconds()/past.Seconds()))
	} else {
		p.tell(p.drawn + p.past + p.measured*now.Seconds()/duration.Seconds())
	}
}
