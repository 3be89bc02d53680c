package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"strings"

	"github.com/cachedrill/cachedrill/faults"
	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/sim/cache/evict"
	"github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/workload"
)

// size is the traffic of a case: 24 thousand requests, or 1.2 million. Neither is what the engine was tuned on.
type size struct{ keys, rate, seconds, nodes, instances, pages, strategies int }

var (
	small = size{keys: 3_000, rate: 2_000, seconds: 12, nodes: 3, instances: 20, pages: 150, strategies: 1}
	large = size{keys: 300_000, rate: 30_000, seconds: 40, nodes: 3, instances: 20, pages: 15_000, strategies: 1}
)

// benchCase is a scenario's parts, each as YAML, and the command for it if that is not a plain run.
type benchCase struct {
	name                        string
	strategy, cache, db, stream string
	pages                       bool // the strategy is for a derived kind, which a second stream reads
	fault, more                 string
	grow                        func(*size) // changes the large size
	first, words                []string
}

type group struct {
	name  string
	cases []benchCase
}

func (c benchCase) scenario(at size) string {
	if c.grow != nil && at == large {
		c.grow(&at)
	}
	var designs []string
	for i := range at.strategies {
		designs = append(designs, fmt.Sprintf("{name: s%d, %s}", i, cmp.Or(c.strategy, "pattern: cache-aside, ttl: 45s")))
	}
	data, stream := "", c.stream
	if c.pages {
		data = fmt.Sprintf("{name: pages, keys: %d, built_from: rows}", at.pages)
		stream = fmt.Sprintf("{data: pages, rate: %d/s}", at.rate/10)
	}
	return fmt.Sprintf(`name: case
runs: 1
duration: %ds
data: [{name: rows, keys: %d, value_size: {median: 600B, p99: 9KiB}}, %s]
workload: [{name: users, data: rows, rate: %d/s, popularity: {zipf: 0.85}, mix: {read: 97%%, update: 3%%}}, %s]
app: {instances: %d}
cache: {nodes: %d, op_time: 2us, %s}
db: {capacity: unlimited, connections: 2000, %s}
faults: [%s]
strategies: [%s]
%s`, at.seconds, at.keys, data, at.rate, stream, at.instances, at.nodes, c.cache, c.db, c.fault, strings.Join(designs, ", "), c.more)
}

func groups() []group {
	return []group{
		{"patterns", parts(false)}, {"defences", parts(true)}, {"policies", policies()}, {"faults", faultCases()},
		{"attacks", attacks()}, {"starts", starts()}, {"stores", stores()}, {"growth", growth()}, {"commands", commands()},
	}
}

const twoRegions = "regions: [us, eu]"

func parts(defences bool) (cases []benchCase) {
	for _, part := range strategies.Parts() {
		c := benchCase{name: part.Name, strategy: "pattern: " + part.Name}
		if defences {
			c.strategy = "pattern: cache-aside, ttl: 45s, " + part.Name + ": true"
		}
		if c.pages = part.ForPages; c.pages {
			c.strategy = "pattern: cache-aside, ttl: 45s, per_data: {pages: " + part.Name + "}"
		}
		if part.Name == "batch_misses" {
			c.stream = "{name: batches, rate: 100/s, batch: 10}"
		}
		if part.Name == "remote_marker" {
			c.more = twoRegions
		}
		if (part.Role == strategies.Defence) == defences {
			cases = append(cases, c)
		}
	}
	return cases
}

func policies() (cases []benchCase) {
	for _, kind := range evict.Kinds() {
		cases = append(cases, benchCase{name: kind.Name, cache: "capacity: 2MiB, eviction: " + kind.Name})
	}
	return cases
}

func faultCases() (cases []benchCase) {
	for _, kind := range faults.Kinds() {
		c := benchCase{name: kind.Name, fault: "{kind: " + kind.Name + ", at: 4s"}
		if !kind.Instant {
			c.fault += ", for: 5s"
		}
		switch kind.Name {
		case "cache-resize":
			c.fault += ", to: 5"
		case "replica-lag":
			c.db = "replicas: 2"
		case "region-partition", "region-down":
			c.fault, c.more = c.fault+", region: eu", twoRegions
		case "cdc-lag", "cdc-stall":
			c.strategy = "pattern: cdc-invalidate, ttl: 45s"
		}
		c.fault += "}"
		cases = append(cases, c)
	}
	return cases
}

func attacks() (cases []benchCase) {
	for _, kind := range workload.Attacks() {
		cases = append(cases, benchCase{name: kind.Name, stream: "{attack: " + kind.Name + ", rate: 3k/s, at: 4s, for: 5s}"})
	}
	return cases
}

func starts() []benchCase {
	return []benchCase{{name: "warm"}, {name: "cold", cache: "start: cold"}, {name: "preloaded", cache: "start: preloaded"}}
}

func stores() []benchCase {
	return []benchCase{
		{name: "memcached", cache: "server: memcached, capacity: 192MiB"},
		{name: "cache replicas", cache: "replicas: 2, read_from: any"},
		{name: "a pool of connections", cache: "pool: 10"},
		{name: "persistence", cache: "persistence: {snapshot: 10s}"},
		{name: "database replicas", db: "replicas: 2"},
		{name: "a tier on disk", strategy: "pattern: cache-aside, ttl: 45s, local: {capacity: 500, disk: {capacity: 5k}}"},
		{name: "two regions", more: twoRegions},
	}
}

func growth() []benchCase {
	const local, pages = "pattern: cache-aside, ttl: 45s, local: {invalidation: broadcast}", "pattern: cache-aside, ttl: 45s"
	return []benchCase{
		{name: "as it is"},
		{name: "10 × the keys", grow: func(s *size) { s.keys *= 10 }},
		{name: "10 × the rate", db: "row_locks: false", grow: func(s *size) { s.rate *= 10 }},
		{name: "10 × the duration", grow: func(s *size) { s.seconds *= 10 }},
		{name: "10 × the nodes", grow: func(s *size) { s.nodes *= 10 }},
		{name: "10 × the strategies", grow: func(s *size) { s.strategies *= 10 }},
		{name: "local", strategy: local},
		{name: "local, 10 × the instances", strategy: local, grow: func(s *size) { s.instances *= 10 }},
		{name: "pages", pages: true, strategy: pages},
		{name: "pages, 10 × as many", pages: true, strategy: pages, grow: func(s *size) { s.pages *= 10 }},
		{name: "2 regions", more: twoRegions},
		{name: "20 regions", more: "regions: [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t]"},
	}
}

const traceFile = "trace.csv"

func commands() []benchCase {
	const slo = "slo: [stale_ratio < 5%, db_utilization < 4%]"
	command := func(name, more, words string) benchCase {
		return benchCase{name: name, more: more, words: strings.Fields(words)}
	}
	redraw := command("report", "", "report results/case")
	redraw.first = []string{"run", "case.yaml"}
	return []benchCase{
		command("run, with its report", "", "run case.yaml"), redraw, command("check", "", "check case.yaml"),
		command("explain", "", "explain case.yaml --only s0"),
		command("verify", "", "verify lease --readers 3"),
		command("replay", "", "replay "+traceFile+" --policy lru,s3fifo --capacity 1%,10%"),
		command("replay --curve", "", "replay "+traceFile+" --curve"), command("fit", "", "fit "+traceFile),
		command("a sweep of 4", "", "run case.yaml --vary db.connections=300,600,900,1200"),
		command("limit", slo, "limit case.yaml --vary db.connections=2..2000"),
		command("tune, 20 runs", slo, "tune case.yaml --budget 20"),
	}
}

// writeTrace writes a CSV whose keys follow a power law.
func writeTrace(path string, at size) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	source, text := random.New(7, "trace"), bufio.NewWriter(file)
	fmt.Fprintln(text, "time,key,size,op")
	for i := range at.rate * at.seconds {
		id, op := int(math.Pow(float64(at.keys), source.Float())), "get"
		if source.Below(30) == 0 {
			op = "set"
		}
		fmt.Fprintf(text, "%.4f,item:%d,%d,%s\n", float64(i)/float64(at.rate), id, 100+id*37%900, op)
	}
	return errors.Join(text.Flush(), file.Close())
}
