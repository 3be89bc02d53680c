package faults

import (
	"slices"
	"time"
)

var appRestartKind = Kind{
	Name:    "app-restart",
	Summary: "A deploy: one after another, instances finish their work and come back empty. A given `for` is shared out among them.",
	New:     func() Options { return &appRestart{} },
}

type appRestart struct {
	InstancePlace
	Downtime time.Duration `yaml:"downtime" default:"1s" doc:"how long each instance is away, at most its turn"`
	NewKeys  bool          `yaml:"new_keys" default:"false" doc:"the new code uses other keys in the shared cache, so old and new instances do not see each other's entries. All deploys with it bring the same keys"`
}

// ChangesKeys reports whether the fault is a deploy with new keys.
func (f Fault) ChangesKeys() bool {
	restart, ok := f.Options.(*appRestart)
	return ok && restart.NewKeys
}

// ChangeKeys reports whether any of the faults is a deploy with new keys.
func ChangeKeys(all []Fault) bool { return slices.ContainsFunc(all, Fault.ChangesKeys) }

// restartTurn is each instance's share of a deploy that has no `for`, beyond its downtime.
const restartTurn = time.Second

func (f *appRestart) length(instances int) time.Duration {
	if f.Instances != nil {
		instances = len(f.Instances)
	}
	return time.Duration(instances) * (f.Downtime + restartTurn)
}

func (f *appRestart) Inject(target Target, o *Occurrence) {
	instances := target.Instances(f.InstancePlace)
	turn := f.Downtime + restartTurn
	if o.length > 0 {
		turn = o.length / time.Duration(len(instances))
	}
	for i, instance := range instances {
		target.After(time.Duration(i)*turn, func() {
			if f.NewKeys {
				instance.Conditions().NewKeys = true
			}
			instance.Restart(min(f.Downtime, turn))
			o.affected(1)
		})
	}
}
