package sim_test

import (
	"strings"
	"testing"

	"github.com/cachedrill/cachedrill/internal/simtest"
	"github.com/cachedrill/cachedrill/sim"
	"github.com/cachedrill/cachedrill/strategies"
)

// broken is a defence that does one of the things that a strategy must not.
type broken struct {
	How   string `yaml:"how" short:"scalar"`
	reads int
}

func init() {
	strategies.Register(strategies.Part{Name: "test-broken", Role: strategies.Defence, New: func() strategies.Options { return &broken{} }})
}

func (d *broken) Build(b *strategies.Builder) {
	calls, memo, table := 0, map[strategies.Key]strategies.Value{}, b.Table("waits")
	var spin strategies.Job
	spin = b.Job("spin", func(env strategies.Env, m strategies.Message) error {
		env.Spawn(spin, m, 0)
		return nil
	})
	b.WrapRead(strategies.LayerShed, func(next strategies.ReadStep) strategies.ReadStep {
		return func(env strategies.Env, key strategies.Key) (strategies.Value, error) {
			switch d.How {
			case "field":
				d.reads++
			case "counter":
				if calls++; calls%7 == 0 {
					return env.DB().Read(key)
				}
			case "memo":
				if value, ok := memo[key]; ok {
					return value, nil
				}
				value, err := next(env, key)
				if err == nil {
					memo[key] = value
				}
				return value, err
			case "panic":
				panic("out of cheese")
			case "errors":
				for env.Sleep(1) != nil {
				}
			case "calls":
				for {
					env.Now()
				}
			case "jobs":
				env.Spawn(spin, strategies.Message{}, 0)
			case "hang":
				select {}
			case "forever":
				return env.Table(table).Await(key, 1<<62)
			}
			return next(env, key)
		}
	})
}

func TestAStrategyThatBreaksTheRulesIsStoppedAndNamed(t *testing.T) {
	sim.BeImpatient(t)
	for how, want := range map[string]string{
		"field": "keeps state outside Env", "counter": "keeps state outside Env", "memo": "keeps state outside Env",
		"panic": "out of cheese", "errors": "loops on errors", "calls": "calls in one handler",
		"jobs": "without time passing", "forever": "never ended", "hang": "loops without advancing time",
	} {
		_, err := simtest.Try("seed: 7\nduration: 1s\nworkload: {rate: 100/s}\napp: {timeout: never}\ncache: {start: cold}\n" +
			"strategies: [{name: mine, pattern: cache-aside, test-broken: " + how + "}]")
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), `"mine", seed 7`) {
			t.Errorf("%s: error = %v, want it to name the strategy and seed and to say %q", how, err, want)
		}
	}
}
