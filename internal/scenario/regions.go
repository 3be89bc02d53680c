package scenario

// This file reads the regions, and what refers to them.

import (
	"math"
	"slices"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/cachedrill/cachedrill/internal/spell"
	"github.com/cachedrill/cachedrill/units"
	"github.com/cachedrill/cachedrill/workload"
)

// Region is a place with its own instances, cache and database replicas. Once checked, it has a Share, and a
// RoundTrip unless it is the first.
type Region struct {
	Name       string         `yaml:"name" short:"scalar" required:"true" doc:"what results, streams, faults and conditions call it"`
	Share      *units.Ratio   `yaml:"share" doc:"its part of each stream that names no region; by default an even part of what the others leave"`
	RoundTrip  *time.Duration `yaml:"round_trip" min:"0s" max:"1m" doc:"to the first region, which has the database's primary; 80ms unless given"`
	ReplicaLag *Latency       `yaml:"replica_lag" doc:"short for its own db.replica_lag; by default that of db, or else half the round trip and 10ms"`
	App        *yaml.Node     `yaml:"app" doc:"what differs from the scenario's app"`
	Cache      *yaml.Node     `yaml:"cache" doc:"what differs from the scenario's cache"`
	DB         *yaml.Node     `yaml:"db" doc:"what differs from the scenario's db; each region after the first has at least one replica"`

	// System has the three blocks above worked in, which are nil once they are read.
	System System `yaml:"-"`

	path string // in Scenario.given
}

const (
	maxRegions       = 32
	defaultRoundTrip = 80 * time.Millisecond
	// applyTime is what a far replica lags by default, beyond the way from the primary.
	applyTime = 10 * time.Millisecond
)

// regionBlocks are the blocks of the system that a region can change.
var regionBlocks = []string{"app", "cache", "db"}

// primaryOnly are the settings that a region without the primary has no use for.
var primaryOnly = []string{"db.write", "db.visible_at", "db.row_locks", "db.per_waiter", "db.background", "db.read_from"}

// OneWay returns how long a message takes to the first region.
func (r Region) OneWay() time.Duration {
	if r.RoundTrip == nil {
		return 0
	}
	return *r.RoundTrip / 2
}

// ShareOf returns the region's part of a stream.
func (r Region) ShareOf(stream workload.Stream) float64 {
	switch stream.Region {
	case "":
		return float64(*r.Share)
	case r.Name:
		return 1
	}
	return 0
}

// RegionNames returns the name of each region, or nothing if there is only one.
func (s *Scenario) RegionNames() []string {
	return spell.Names(s.Regions, func(r Region) string { return r.Name })
}

// Systems returns what the strategy runs on in each region.
func (s Strategy) Systems() []System {
	systems := []System{s.System}
	for _, region := range s.Regions[min(1, len(s.Regions)):] {
		systems = append(systems, region.System)
	}
	return systems
}

// ReadCapacity returns the most reads per second that the database can serve to all regions together.
func (s Strategy) ReadCapacity() (total float64) {
	for _, system := range s.Systems() {
		total += system.DB.ReadCapacity()
	}
	return total
}

// changesOf returns the blocks that a region's node changes.
func changesOf(region *yaml.Node) *yaml.Node {
	changes := mapping()
	for _, name := range regionBlocks {
		block := lookup(region, name)
		if lag := lookup(region, "replica_lag"); name == "db" && !null(lag) {
			block = merge(block, placed(mapping(placed(text("replica_lag"), lag), lag), lag))
		}
		if !null(block) {
			changes.Content = append(changes.Content, text(name), block)
		}
	}
	return changes
}

// overlay returns the blocks of the system from two nodes. The settings of the second come first.
func overlay(base, top *yaml.Node) *yaml.Node {
	both := mapping()
	for _, name := range systemBlocks {
		if block := merge(lookup(base, name), lookup(top, name)); !null(block) {
			both.Content = append(both.Content, text(name), block)
		}
	}
	return both
}

// inlineOnlyRegion moves what a file's one region changes to the top, since that is the whole system.
func inlineOnlyRegion(root *yaml.Node) {
	if regions := items(lookup(root, "regions")); len(regions) == 1 {
		blocks := overlay(root, changesOf(regions[0]))
		root.Content = append(without(root, systemBlocks...).Content, blocks.Content...)
	}
}

// readRegions checks the regions. A scenario with only one is left with none, so that it gives the same results.
func (r *reader) readRegions(s *Scenario, root *yaml.Node) {
	if !r.checkLength("regions", len(s.Regions), maxRegions) || !r.valid("regions") {
		s.Regions = nil
		return
	}
	nodes := items(lookup(root, "regions"))
	for i := range s.Regions {
		region := &s.Regions[i]
		region.path, region.App, region.Cache, region.DB = join("regions", i), nil, nil, nil
		r.checkName(join(region.path, "name"), region.Name)
		if i == 0 && region.RoundTrip != nil {
			r.failAt("regions.0.round_trip", "round_trip is the time to the first region, so the first has none")
		}
		if region.ReplicaLag != nil && lookup(lookup(nodes[i], "db"), "replica_lag") != nil {
			r.failAt(join(region.path, "replica_lag"), "replica_lag is given twice: here, and under this region's db")
		}
		if i > 0 && region.RoundTrip == nil {
			region.RoundTrip = new(defaultRoundTrip)
		}
		if region.ReplicaLag = nil; len(s.Regions) > 1 {
			*region = r.regionUnder(s, i, root, nil, region.path)
			r.checkOwnSettings(*region, i > 0)
		}
	}
	r.checkUnique("regions", s.RegionNames())
	r.divideShares(s.Regions)
	r.checkReferences(s)
	if len(s.Regions) <= 1 {
		s.onlyRegion, s.Regions = s.RegionNames(), nil
	}
}

// regionUnder returns a region with a strategy's own changes, which come before the region's.
func (r *reader) regionUnder(s *Scenario, index int, root, own *yaml.Node, path string) Region {
	region := s.Regions[index]
	changes := overlay(changesOf(items(lookup(root, "regions"))[index]), own)
	region.path, region.System = path, r.readSystem(s, root, changes, path)
	if db := &region.System.DB; index > 0 {
		db.Replicas, db.ReadFrom, db.Background = max(db.Replicas, 1), "replica", 0
		if s.source(path, "db.replica_lag") == nil {
			db.ReplicaLag = units.Constant(region.OneWay() + applyTime)
		}
	}
	return region
}

func (r *reader) checkOwnSettings(region Region, far bool) {
	if node := r.given[join(region.path, "cache.start")]; node != nil {
		r.fail(node, "start: all regions start alike, so give it under the scenario's cache. For a region with an empty cache, add the fault cache-flush")
	}
	if !far {
		return
	}
	for _, setting := range primaryOnly {
		if node := r.given[join(region.path, setting)]; node != nil {
			r.fail(node, "%s would have no effect: the primary is in the first region", setting)
		}
	}
	if node := r.given[join(region.path, "db.replicas")]; node != nil && node.Value == "0" {
		r.fail(node, "replicas: reads stay in their region, so it needs at least 1")
	}
}

// divideShares gives the regions without a share even parts of what the others leave.
func (r *reader) divideShares(regions []Region) {
	left, open := units.Ratio(1), 0
	for _, region := range regions {
		if region.Share == nil {
			open++
		} else {
			left -= *region.Share
		}
	}
	const rounding = 0.0151 // so that three times 33% will do
	if len(regions) > 0 && (left < -rounding || open == 0 && math.Abs(float64(left)) > rounding) {
		r.failAt("regions", "regions: the shares add up to %.4g%%; expected 100%%", 100*float64(1-left))
	}
	for i := range regions {
		if regions[i].Share == nil {
			regions[i].Share = new(max(left, 0) / units.Ratio(open))
		}
	}
}

func (r *reader) checkReferences(s *Scenario) {
	for i := range s.Workload {
		r.resolveRegion(s, join(join("workload", i), "region"), &s.Workload[i].Region)
	}
	for i := range s.Faults {
		fault, path := &s.Faults[i], join("faults", i)
		switch {
		case !fault.NeedsRegion():
		case len(s.Regions) < 2:
			r.failAt(path, "%s needs several regions, such as regions: [us, eu]", fault.Kind)
		case fault.Region == "":
			r.failAt(path, "%s needs the name of a region, such as region: %s", fault.Kind, s.Regions[1].Name)
		}
		r.resolveRegion(s, join(path, "region"), &fault.Region)
	}
}

// resolveRegion replaces the name of a region with its spelling in the list, or with nothing if there is only that one.
func (r *reader) resolveRegion(s *Scenario, path string, name *string) {
	switch names := slices.Concat(s.RegionNames(), s.onlyRegion); {
	case *name == "" || !r.valid("regions"):
	case len(names) == 0:
		r.failAt(path, "region: there is no region %q, since the scenario lists no regions", *name)
	case r.resolve(path, "region", name, names) >= 0 && len(names) == 1:
		*name = ""
	}
}
