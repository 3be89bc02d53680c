package scenario

import (
	"strings"
	"testing"

	"github.com/cachedrill/cachedrill/internal/assembly"
)

const (
	oneStrategy = "strategies: [cache-aside]\n"
	shedding    = "workload: {rate: 1k/s, priority: low}\nstrategies: [cache-aside, {name: b, pattern: cache-aside, shed: 5}]\n"
	readingBack = oneStrategy + "workload: {rate: 1k/s, read_back: {share: 5%, after: 1s}}\napp: {routing: sticky}\n"
	taking      = oneStrategy + "workload: {rate: 1k/s, mix: {read: 95%, take: 5%}}\ndata: {stock: 5}\n"
	sharded     = smallest + "cache: {nodes: 2, sharding: ring}\n"
)

func TestSettingsWithoutEffectAreRefused(t *testing.T) {
	for _, c := range []struct {
		source string
		sets   []string
		want   string
	}{
		{oneStrategy + "workload: {rate: 1, priority: low}", nil, "a.yaml:2:31: priority would have no effect"},
		{oneStrategy + "workload: {rate: 1, priority: low}", []string{"strategies.0.ttl=1s"}, "a.yaml:2:31: priority would"},
		{smallest, []string{"workload.priority=low"}, "--set workload.priority=low: priority would"},
		{smallest + "data: {stock: 5}", nil, "a.yaml:3:15: stock would have no effect"},
		{oneStrategy + "workload: {rate: 1, attack: flash-sale}\ndata: {stock: 5}", nil, "a flash sale has a stock of its own"},
		{oneStrategy + "data: [{name: a}, {name: b, stock: 5}]\nworkload: [{rate: 1, data: a, mix: {take: 1}}, {rate: 1, data: b}]", nil, "a.yaml:2:36: stock"},
		{oneStrategy + "workload: {rate: 1, read_back: {after: 1s}}", nil, "a.yaml:2:40: after would have no effect"},
		{readingBack, []string{"workload.read_back.share=0%", "workload.read_back.after=2s"}, "after=2s: after would"},
		{smallest + "app: {routing: sticky}", nil, "a.yaml:3:16: routing would have no effect"},
		{smallest + "cache: {sharding: ring}", nil, "a.yaml:3:19: sharding would have no effect"},
		{smallest, []string{"strategies.0.cache.sharding=ring"}, "sharding would have no effect"},
		{smallest + "defaults: {shed: 5}", nil, "a.yaml:3:18: low_above would have no effect"},
		{smallest + "slo: reads > 0\nexpect: {that: meets_slo, during: [1s, 2s]}", nil, "no effect on meets_slo"},
	} {
		if _, err := Parse("a.yaml", []byte(c.source), overrides(t, c.sets)...); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s\nwith %v gave: %v\nwant: %s", c.source, c.sets, err, c.want)
		}
	}
}

func TestSettingsWithAnEffectOrAtTheirDefaultStand(t *testing.T) {
	for _, source := range []string{
		shedding, readingBack, taking, sharded,
		oneStrategy + "workload: {rate: 1, priority: normal, read_back: {share: 0%, after: 50ms}}\ndata: {stock: 1000}",
		oneStrategy + "workload: {rate: 1, mix: {increment: 1}}\ndata: {stock: 0}",
		smallest + "cache: {sharding: ring}\nfaults: {kind: cache-resize, to: 2}",
		smallest + "defaults: {shed: {low_above: 5, all_above: 5}}",
	} {
		requireRoundTrip(t, parse(t, source))
	}
}

// A sweep may pass through a point at which a feature is off, and that point still prints as a valid file.
func TestAFeatureThatIsSwitchedOffTakesItsSettingsAlong(t *testing.T) {
	for _, c := range [][]string{
		{shedding, "strategies.b.shed=false"},
		{shedding, "workload.priority=normal"},
		{shedding, "workload.priority=low", "strategies=[lease]", "defaults={}"}, // as tune does
		{readingBack, "workload.read_back.share=0%"},
		{readingBack + "defaults: {ttl: 1m}", "strategies.0.app.routing=sticky", "workload.read_back.share=0%"},
		{taking, "workload.mix.take=0%"},
		{sharded, "cache.nodes=1"},
	} {
		parse(t, string(parse(t, c[0], c[1:]...).JSON()))
	}
	only, err := parse(t, shedding).Only([]string{"cache-aside"})
	if err != nil {
		t.Fatal(err)
	}
	parse(t, string(only.JSON()))
}

func TestAPartOfOnesOwnMayHeedPriority(t *testing.T) {
	strategy := parse(t, smallest).Strategies[0]
	equal(t, strategy.heedsPriority(), false)
	strategy.Specs[0].Defences = []assembly.Use{{Name: "tiers", Options: new(tiers)}}
	equal(t, strategy.heedsPriority(), true)
}
