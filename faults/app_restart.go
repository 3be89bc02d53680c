package faults

import "time"

var appRestartKind = Kind{
	Name:    "app-restart",
	Summary: "A deploy: one after another, instances finish their work and come back empty. A given `for` is shared out among them.",
	New:     func() Options { return &appRestart{} },
}

type appRestart struct {
	InstancePlace
	Downtime time.Duration `yaml:"downtime" default:"1s" doc:"how long each instance is away, at most its turn"`
}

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
			instance.Restart(min(f.Downtime, turn))
			o.affected(1)
		})
	}
}
