package measure

import (
	"testing"
	"time"
)

func TestRecoveryIsTheLongestOverrun(t *testing.T) {
	spans := func(seconds []time.Duration) (all []Span) {
		for i := 0; i < len(seconds); i += 2 {
			all = append(all, Span{seconds[i] * time.Second, seconds[i+1] * time.Second})
		}
		return all
	}
	type pairs = []time.Duration
	for name, c := range map[string]struct {
		faults, outages pairs
		from            time.Duration
		want            float64
	}{
		"a harmless fault afterwards":         {pairs{5, 5, 40, 42}, pairs{5, 25}, 0, 20},
		"a harmless fault during the outage":  {pairs{5, 5, 6, 12}, pairs{5, 25}, 0, 20},
		"a harmless fault around the outage":  {pairs{3, 40, 5, 5}, pairs{5, 25}, 0, 20},
		"a harmless fault before":             {pairs{5, 5, 40, 45}, pairs{40, 47}, 0, 2},
		"an outage that seems to begin early": {pairs{5, 5, 40, 45}, pairs{39, 47}, 0, 2},
		"an outage shorter than its fault":    {pairs{5, 5, 40, 45}, pairs{40, 42}, 0, 0},
		"faults that overlap":                 {pairs{10, 20, 15, 40}, pairs{10, 41}, 0, 1},
		"a fault that repeats":                {pairs{10, 15, 30, 35}, pairs{10, 22, 30, 36}, 0, 7},
		"a relapse":                           {pairs{10, 15}, pairs{10, 16, 20, 21}, 0, 6},
		"a scope after the first outage":      {pairs{10, 15, 30, 35}, pairs{10, 22, 30, 36}, 30, 1},
	} {
		a := account{Scope: Scope{From: c.from * time.Second, Recovery: &Recovery{spans(c.faults), time.Minute}}, outages: spans(c.outages)}
		if got := a.recoveryTime(); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
