package scenario_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/cachedrill/cachedrill/internal/scenario"
)

const regionsBase = "workload: {rate: 1k/s}\nstrategies: [cache-aside]\n"

func TestMistakesInRegionsHaveTheirLine(t *testing.T) {
	var many []string
	for i := range 33 {
		many = append(many, fmt.Sprint("r", i))
	}
	for source, want := range map[string]string{
		"regions: [" + strings.Join(many, ", ") + "]":                    "3:10: regions: 33 items are over the limit of 32",
		"regions: [us, US]":                                              "is taken by an earlier item",
		"regions: [{name: us, share: 60%}, {name: eu, share: 60%}]":      "the shares add up to 120%",
		"regions: [{name: us, round_trip: 5ms}, eu]":                     "the first has none",
		"regions: [{name: us, replica_lag: 5ms}, eu]":                    "it needs db.replicas",
		"regions: [us, {name: eu, db: {write: 5ms}}]":                    "the primary is in the first region",
		"regions: [us, {name: eu, db: {replicas: 0}}]":                   "it needs at least 1",
		"regions: [us, {name: eu, cache: {start: cold}}]":                "all regions start alike",
		"regions: [us, {name: eu, cache: {nodez: 2}}]":                   "3:34: unknown setting",
		"regions: [us, {name: eu, cache: {failover: 2s}}]":               "it needs cache.replicas",
		"regions: [us, eu]\nfaults: [{kind: cache-crash, region: ue}]":   "4:38: unknown region",
		"regions: [us, eu]\nslo: [{that: hit_ratio > 1%, region: asia}]": "4:38: unknown region",
		"regions: [us, eu]\nfaults: [region-down]":                       "needs the name of a region",
		"regions: [us, eu]\nfaults: [{kind: rogue-write, region: eu}]":   "which is in the first region",
		"regions: [us, eu]\nfaults: [{kind: replica-lag, region: us}]":   "no replicas to lag",
		"faults: [{kind: region-partition, region: eu}]":                 "needs several regions",
		"faults: [{kind: cache-crash, region: eu}]":                      "lists no regions",
		"defaults: {remote: none}":                                       "it needs several regions",
		"regions: [us, eu]\ndefaults: {hold_off: true, hot_keys: true}":  "one tombstone would not cover",
	} {
		if _, err := scenario.Parse("r.yaml", []byte(regionsBase+source)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", source, err, want)
		}
	}
}

func TestRegionsInheritAndAreWrittenBack(t *testing.T) {
	s, err := scenario.Parse("r.yaml", []byte(`
workload: {rate: 1k/s}
app: {instances: 8}
cache: {capacity: 64MiB}
regions:
  - {name: us, share: 50%}
  - {name: eu, round_trip: 200ms, app: {instances: 2}, cache: {server: memcached}, db: {capacity: 1k/s}}
  - {name: ap, replica_lag: 1s, db: {replicas: 3}}
strategies: [cache-aside, {pattern: lease, remote: replicated, app: {instances: 3}, db: {primary_after_write: 1s}}]`))
	if err != nil {
		t.Fatal(err)
	}
	plain, own := s.Strategies[0].Regions, s.Strategies[1].Regions
	got := []any{
		*plain[1].Share, plain[0].System.App.Instances, plain[1].System.App.Instances, own[1].System.App.Instances, plain[1].System.Cache.Threads,
		plain[0].System.DB.Replicas, plain[1].System.DB.Replicas, plain[2].System.DB.Replicas,
		time.Duration(plain[1].System.DB.ReplicaLag.Mean()), time.Duration(plain[2].System.DB.ReplicaLag.Mean()), *plain[2].RoundTrip,
	}
	if want := "[25% 8 2 3 4 0 1 3 110ms 1s 80ms]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
	text, err := s.YAML()
	if err != nil {
		t.Fatal(err)
	}
	again, err := scenario.Parse("again.yaml", text)
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	for i, strategy := range s.Strategies {
		if got, want := again.Strategies[i].Systems(), strategy.Systems(); !reflect.DeepEqual(got, want) || !reflect.DeepEqual(again.Strategies[i].Specs, strategy.Specs) {
			t.Errorf("%s was read back as\n%+v\nand not\n%+v", strategy.Name, got, want)
		}
	}
}

func TestHoldOffIsRefusedWhereNothingIsDeleted(t *testing.T) {
	_, err := scenario.Parse("a.yaml", []byte("workload: {rate: 1/s}\nstrategies: [{pattern: rockscache, hold_off: true}]"))
	if err == nil || !strings.Contains(err.Error(), "only a delete leaves a tombstone") {
		t.Errorf("got %v, want a refusal", err)
	}
}
