// Package metric names what is measured. One name serves in conditions, JSON, CSV and the docs.
package metric

import "strings"

// Unit is what a metric's number means.
type Unit string

// The units of the metrics.
const (
	Count     Unit = "count"
	Ratio     Unit = "ratio"
	Seconds   Unit = "seconds"
	Bytes     Unit = "bytes"
	PerSecond Unit = "per second"
)

// Direction says which way a metric is better.
type Direction int

// The directions. A Neutral metric describes the run without judging it.
const (
	Lower Direction = iota - 1
	Neutral
	Higher
)

// Metric describes one figure.
type Metric struct {
	Name   string
	Unit   Unit
	Better Direction
	Doc    string
}

// FromWorstSeed reports whether an slo judges the metric by its worst seed instead of its mean.
func (m Metric) FromWorstSeed() bool {
	return m.Longest() || strings.HasSuffix(m.Name, "_peak") ||
		m.Name == "lost_writes" || m.Name == "dirty_reads" || m.Name == "oversold"
}

// Longest reports whether the metric is the longest of some times. A report shows its worst seed.
func (m Metric) Longest() bool { return strings.HasSuffix(m.Name, "_max") }

// Property names the property of `verify` that rules out what the metric counts or times, if one does.
func (m Metric) Property() string {
	switch {
	case m.Name == "lost_writes":
		return "durable"
	case m.Name == "stale_copies_at_end", strings.HasPrefix(m.Name, "stale_window"), strings.HasPrefix(m.Name, "stale_age"), strings.HasPrefix(m.Name, "visible_after"):
		return "converges"
	case strings.Contains(m.Name, "stale"):
		return "fresh_reads"
	}
	return ""
}

// Lookup finds a metric by its name.
func Lookup(name string) (Metric, bool) {
	for _, m := range All {
		if m.Name == name {
			return m, true
		}
	}
	return Metric{}, false
}

// Names returns the name of each of All.
func Names() []string {
	names := make([]string, len(All))
	for i, m := range All {
		names[i] = m.Name
	}
	return names
}

// Main lists the metrics that a short table shows.
var Main = []string{"hit_ratio", "db_qps_mean", "db_qps_peak", "stale_ratio", "error_ratio", "latency_p99"}

// Harms lists the metrics by which a strategy could look good without answering.
var Harms = []string{"degraded_ratio", "missing_ratio", "false_absent", "lost_writes", "dirty_reads", "oversold"}

// All lists the metrics in the order of the manual.
var All = []Metric{
	{"requests", Count, Neutral, "what clients asked; a retry is not a new request"},
	{"reads", Count, Neutral, "keys that clients read"},
	{"writes", Count, Neutral, "writes that clients asked for"},
	{"user_requests", Count, Neutral, "the requests that the ratios are over: those of real users"},
	{"user_reads", Count, Neutral, "their reads"},
	{"hit_ratio", Ratio, Higher, "reads answered by a local tier or the shared cache"},
	{"local_hit_ratio", Ratio, Neutral, "reads answered by a local tier"},
	{"coalesced_ratio", Ratio, Neutral, "reads that waited for another's query"},
	{"db_ratio", Ratio, Lower, "reads answered by their own query"},
	{"filtered_ratio", Ratio, Neutral, "reads turned away as nonexistent"},
	{"missing_ratio", Ratio, Lower, "reads that were not cached, where the pattern never queries"},
	{"degraded_ratio", Ratio, Lower, "reads answered with a default or last known value"},
	{"read_error_ratio", Ratio, Lower, "reads that failed"},
	{"error_ratio", Ratio, Lower, "requests that failed"},
	{"error_ratio_peak", Ratio, Lower, "requests that failed, in the worst second"},
	{"unavailable_time", Seconds, Lower, "seconds in which over 5% of requests failed"},
	{"good_ratio", Ratio, Higher, "requests answered in time with fresh, real data"},
	{"db_reads", Count, Lower, "read queries that the strategy sent, served or not"},
	{"db_writes", Count, Lower, "write queries that the strategy sent, served or not"},
	{"db_qps_mean", PerSecond, Lower, "queries sent"},
	{"db_qps_peak", PerSecond, Lower, "queries sent in the busiest second"},
	{"db_primary_qps_peak", PerSecond, Lower, "queries sent to the primary in its busiest second"},
	{"db_replica_qps_peak", PerSecond, Lower, "queries sent to all replicas in their busiest second"},
	{"cross_region_calls", Count, Lower, "round trips to the primary's region that handlers in other regions waited for"},
	{"db_utilization", Ratio, Lower, "how near the busiest server is to its capacity, or to having no free connection"},
	{"db_waiting_peak", Count, Lower, "the longest queue for a connection"},
	{"db_concurrency_peak", Count, Lower, "the most queries sent and unanswered"},
	{"stale_reads", Count, Lower, "reads older than a write that was done before they began"},
	{"stale_ratio", Ratio, Lower, "stale reads over reads"},
	{"own_stale_reads", Count, Lower, "read-backs that missed their own write"},
	{"stale_age_p50", Seconds, Lower, "how long a stale read's value had been outdated: the median"},
	{"stale_age_p99", Seconds, Lower, "its 99th percentile"},
	{"stale_age_max", Seconds, Lower, "its largest value"},
	{"stale_windows", Count, Lower, "copies that were servable while outdated"},
	{"stale_window_p50", Seconds, Lower, "how long such a copy stayed servable: the median"},
	{"stale_window_p99", Seconds, Lower, "its 99th percentile"},
	{"stale_window_max", Seconds, Lower, "its largest value"},
	{"stale_copies_at_end", Count, Lower, "outdated copies that no work in flight will remove"},
	{"visible_after_p99", Seconds, Lower, "from a write being done until nothing older can be served: the 99th percentile"},
	{"visible_after_max", Seconds, Lower, "its largest value"},
	{"lost_writes", Count, Lower, "acknowledged writes that the database never kept"},
	{"dirty_reads", Count, Lower, "reads of a value whose write then failed"},
	{"false_absent", Count, Lower, "answers of \"not found\" for a row that exists"},
	{"oversold", Count, Lower, "acknowledged takes beyond the stock"},
	{"latency_mean", Seconds, Lower, "from intended arrival to answer, failed requests too"},
	{"latency_p50", Seconds, Lower, "its median"},
	{"latency_p99", Seconds, Lower, "its 99th percentile"},
	{"latency_p999", Seconds, Lower, "its 99.9th percentile"},
	{"read_latency_mean", Seconds, Lower, "latency of reads"},
	{"read_latency_p50", Seconds, Lower, "its median"},
	{"read_latency_p99", Seconds, Lower, "its 99th percentile"},
	{"read_latency_p999", Seconds, Lower, "its 99.9th percentile"},
	{"write_latency_mean", Seconds, Lower, "latency of writes"},
	{"write_latency_p50", Seconds, Lower, "its median"},
	{"write_latency_p99", Seconds, Lower, "its 99th percentile"},
	{"write_latency_p999", Seconds, Lower, "its 99.9th percentile"},
	{"recovery_time", Seconds, Lower, "the longest time from the end of a fault or attack, or its start if it lasts, to its last second with over 5% errors, defaults and false \"not found\", or a database over 90% busy"},
	{"cache_entries_peak", Count, Lower, "the most entries on the cache's primaries"},
	{"cache_bytes_peak", Bytes, Lower, "the most memory they took"},
	{"cache_ops_peak", PerSecond, Lower, "cache commands in the busiest second"},
	{"evictions", Count, Lower, "entries that the shared cache dropped for room"},
	{"hottest_node_utilization", Ratio, Lower, "busy share of the busiest cache node's CPU or link"},
	{"local_bytes_peak", Bytes, Lower, "the most memory that one instance's tiers, buffers and filters took"},
	{"queue_backlog_peak", Count, Lower, "the most messages and changes waiting for their consumer"},
}
