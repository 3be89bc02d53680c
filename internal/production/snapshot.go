package production

// This file reads Redis's INFO and Memcached's stats.

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Snapshot is a cache server's figures at one moment. Times are seconds.
type Snapshot struct {
	File, Product string // the product with its version
	Memcached     bool
	InCluster     bool // it is one node of several
	Nodes         int
	Replicas      int
	Threads       int // of a Memcached
	Clock, Uptime float64

	// These have been counted since the server started, or since they were reset.
	Hits, Misses, Evicted, Expired, Commands float64
	Deletes, Stores                          float64 // commands, if CountsWrites
	CountsWrites                             bool

	CommandRate       float64 // in the last seconds, or 0 if it is not known
	Entries, Expiring float64
	MeanLeft          float64 // of the entries' TTLs, or 0 if it is not known
	Memory            float64 // of the entries, without what an empty server takes
	Limit             float64 // on Memory, or 0 for none
	Policy            string

	process string // tells a restart
}

var (
	fieldLine     = regexp.MustCompile(`^[\s"'>]*(?:STAT\s+)?([a-z][a-z0-9_]*)["']?(?:\s*[:=]\s*|\s+)(.*?)[\s"',;]*$`)
	snapshotField = regexp.MustCompile(`(?m)^[\s"'>]*(?:(?:STAT\s+)?(?:redis_version|uptime_in_seconds|keyspace_hits|used_memory|get_hits|limit_maxbytes)["']?[\s:=]|db\d+:keys=|STAT\s+\w+\s)`)
	databaseName  = regexp.MustCompile(`^db\d+$`)
	versionNumber = regexp.MustCompile(`^\d{1,3}(\.\d{1,4}){1,2}`)
	policyName    = regexp.MustCompile(`^[a-z-]{1,30}$`)
	// escapedEnds are the line ends of an answer that a client printed as one string.
	escapedEnds = strings.NewReplacer(`\r\n`, "\n")
)

func isSnapshot(text string) bool {
	// A capture may hold a value that looks like a field, but never at the start of a line.
	if strings.Contains(text, `] "`) {
		return false
	}
	return snapshotField.MatchString(escapedEnds.Replace(text))
}

// fields is one snapshot's lines. It keeps the first mistake that its readers meet.
type fields struct {
	values map[string]string
	lines  map[string]int
	ended  bool // it has the heading of INFO's last section
	err    error
}

// ReadSnapshots reads the snapshots in a text, one after the other.
func ReadSnapshots(name, text string) (all []Snapshot, err error) {
	for _, f := range splitFields(escapedEnds.Replace(text)) {
		var s Snapshot
		if f.has("get_hits") || f.has("pid") {
			s = f.memcached()
		} else {
			s = f.redis()
		}
		if s.File = name; f.err != nil {
			return nil, f.err
		}
		all = append(all, s)
	}
	return all, nil
}

// splitFields begins a new snapshot where a field that each has once comes again.
func splitFields(text string) []*fields {
	fresh := func() *fields { return &fields{values: map[string]string{}, lines: map[string]int{}} }
	all := []*fields{fresh()}
	for i, line := range strings.Split(text, "\n") {
		f := all[len(all)-1]
		f.ended = f.ended || strings.Contains(strings.ToLower(line), "# keyspace")
		match := fieldLine.FindStringSubmatch(line)
		if match == nil {
			continue
		}
		switch name := match[1]; name {
		case "redis_version", "uptime_in_seconds", "used_memory", "keyspace_hits", "pid", "uptime", "get_hits":
			if f.has(name) {
				f = fresh()
				all = append(all, f)
			}
		}
		if !f.has(match[1]) { // Memcached's settings, if they follow, have an "evictions" of their own
			f.values[match[1]], f.lines[match[1]] = strings.Trim(match[2], `"'`), i+1
		}
	}
	return all
}

func (f *fields) has(name string) bool { return f.lines[name] > 0 }

func (f *fields) fail(format string, args ...any) {
	f.err = cmp.Or(f.err, fmt.Errorf(format, args...))
}

func (f *fields) parse(name, text string) float64 {
	number, err := strconv.ParseUint(text, 10, 63)
	if err != nil {
		f.fail("line %d: %s is no whole number; the file is cut off, or was changed after the server wrote it", f.lines[name], name)
	}
	return float64(number)
}

// optional returns 0 for a field that is not there.
func (f *fields) optional(name string) float64 {
	if !f.has(name) {
		return 0
	}
	return f.parse(name, f.values[name])
}

func (f *fields) required(name, command string) float64 {
	if !f.has(name) {
		f.fail("it has no %s; save the whole output of %s", name, command)
	}
	return f.optional(name)
}

// part returns a number from a field such as db0:keys=7,expires=5.
func (f *fields) part(name, part string) float64 {
	if !f.has(name) {
		return 0
	}
	_, rest, _ := strings.Cut(","+f.values[name], ","+part+"=")
	text, _, _ := strings.Cut(rest, ",")
	return f.parse(name, text)
}

func (f *fields) redis() Snapshot {
	need := func(name string) float64 { return f.required(name, "redis-cli INFO") }
	switch {
	case f.values["redis_mode"] == "sentinel" || f.values["server_mode"] == "sentinel":
		f.fail("it is the INFO of a Sentinel, which holds no keys; take the primary's")
	case f.values["role"] == "slave":
		f.fail("it is the INFO of a replica, which neither evicts nor sees the primary's reads; take the primary's")
	}
	s := Snapshot{
		Product: "Redis " + versionNumber.FindString(f.values["redis_version"]), process: f.values["run_id"], Nodes: 1,
		Uptime: need("uptime_in_seconds"), Hits: need("keyspace_hits"), Misses: need("keyspace_misses"),
		Evicted: need("evicted_keys"), Expired: need("expired_keys"), Commands: need("total_commands_processed"),
		CommandRate: f.optional("instantaneous_ops_per_sec"), InCluster: f.optional("cluster_enabled") > 0, Replicas: int(min(f.optional("connected_slaves"), 8)),
		Policy: policyName.FindString(f.values["maxmemory_policy"]),
	}
	if f.has("valkey_version") {
		s.Product = "Valkey " + versionNumber.FindString(f.values["valkey_version"])
	}
	s.Product, s.Clock = strings.TrimSpace(s.Product), cmp.Or(f.optional("server_time_usec")/1e6, s.Uptime)
	empty := f.optional("used_memory_startup") + f.optional("mem_clients_normal") + f.optional("mem_replication_backlog")
	s.Memory = max(0, need("used_memory")-empty-f.optional("mem_not_counted_for_evict"))
	if limit := f.optional("maxmemory"); limit > 0 { // some hosted servers leave it out
		s.Limit = max(1, limit-empty)
	}
	f.keyspace(&s)
	if s.CountsWrites = f.has("cmdstat_get") || f.has("cmdstat_mget"); s.CountsWrites {
		s.Deletes = f.part("cmdstat_del", "calls") + f.part("cmdstat_unlink", "calls")
		s.Stores = f.part("cmdstat_set", "calls") + f.part("cmdstat_setex", "calls") + f.part("cmdstat_psetex", "calls")
	}
	return s
}

func (f *fields) keyspace(s *Snapshot) {
	var timed float64
	for name := range f.values {
		if databaseName.MatchString(name) {
			expiring, left := f.part(name, "expires"), f.part(name, "avg_ttl")/1000
			s.Entries, s.Expiring, f.ended = s.Entries+f.part(name, "keys"), s.Expiring+expiring, true
			if left > 0 {
				s.MeanLeft, timed = s.MeanLeft+expiring*left, timed+expiring
			}
		}
	}
	if s.MeanLeft /= max(timed, 1); !f.ended {
		f.fail("it has no Keyspace section, so it may be cut off; save the whole output of redis-cli INFO")
	}
}

func (f *fields) memcached() Snapshot {
	need := func(name string) float64 { return f.required(name, "Memcached's stats") }
	s := Snapshot{
		Product: strings.TrimSpace("Memcached " + versionNumber.FindString(f.values["version"])), Memcached: true, process: f.values["pid"], Nodes: 1,
		Threads: int(min(f.optional("threads"), 256)), Uptime: need("uptime"), Hits: need("get_hits"), Misses: need("get_misses"),
		Deletes: f.optional("delete_hits") + f.optional("delete_misses"), Stores: need("cmd_set"), CountsWrites: true,
		Limit: need("limit_maxbytes"), Memory: need("bytes"), Entries: need("curr_items"), Evicted: need("evictions"),
	}
	s.Clock = s.Uptime
	return s
}

// Sum returns the snapshot of a cluster, from those of its primaries.
func Sum(nodes []Snapshot) (Snapshot, error) {
	if len(nodes) == 0 {
		return Snapshot{}, errors.New("it has no primary")
	}
	s := nodes[0]
	s.InCluster, s.Nodes, s.MeanLeft = false, len(nodes), s.MeanLeft*s.Expiring
	for _, n := range nodes[1:] {
		s.Hits, s.Misses, s.Evicted, s.Expired, s.Commands = s.Hits+n.Hits, s.Misses+n.Misses, s.Evicted+n.Evicted, s.Expired+n.Expired, s.Commands+n.Commands
		s.Deletes, s.Stores, s.CommandRate = s.Deletes+n.Deletes, s.Stores+n.Stores, s.CommandRate+n.CommandRate
		s.Entries, s.Expiring, s.MeanLeft = s.Entries+n.Entries, s.Expiring+n.Expiring, s.MeanLeft+n.MeanLeft*n.Expiring
		s.Memory, s.Limit, s.process = s.Memory+n.Memory, s.Limit+n.Limit, s.process+n.process
	}
	s.MeanLeft /= max(s.Expiring, 1)
	return s, nil
}
