package measure

import (
	"math"
	"slices"
	"time"
)

func (a *account) figures(nodeNames []string) Figures {
	f := Figures{Values: map[string]float64{}, Ceilings: map[string]float64{}, Clumps: a.clumps(), Series: a.series.finish()}
	a.requestFigures(f.Values)
	a.loadFigures(f.Values)
	a.freshnessFigures(&f)
	hottest := 0.0
	for i, ops := range a.peaks.NodeOps {
		busy := max(a.peaks.NodeCPUSeconds[i], a.peaks.NodeLinkSeconds[i]) / a.length.Seconds()
		f.Nodes = append(f.Nodes, NodeLoad{nodeNames[i], float64(ops) / a.length.Seconds(), busy, a.nodePeaks[i]})
		hottest = max(hottest, busy)
	}
	f.Values["hottest_node_utilization"] = hottest
	return f
}

func (a *account) requestFigures(v map[string]float64) {
	all, users := &a.all, &a.users
	v["requests"] = float64(all.requests())
	v["reads"] = float64(all.reads())
	v["writes"] = float64(all.writeLatency.total)
	v["user_requests"], v["user_reads"] = float64(users.requests()), float64(users.reads())
	v["hit_ratio"] = users.hitRatio()
	for outcome, name := range map[Outcome]string{
		LocalHit: "local_hit", Coalesced: "coalesced", FromDB: "db", Filtered: "filtered",
		Missing: "missing", Degraded: "degraded", Failed: "read_error",
	} {
		v[name+"_ratio"] = ratio(users.outcomes[outcome], users.reads())
	}
	v["error_ratio"] = ratio(users.errors, users.requests())
	v["error_ratio_peak"] = a.errorRatioPeak
	if users.requests() == 0 {
		v["error_ratio_peak"] = math.NaN()
	}
	v["unavailable_time"] = a.unavailable.Seconds()
	v["good_ratio"] = ratio(users.requests()-users.errors-users.flawed, users.requests())
	v["recovery_time"] = a.recoveryTime()
	for prefix, h := range map[string]*histogram{"": users.latency(), "read_": &users.readLatency, "write_": &users.writeLatency} {
		v[prefix+"latency_mean"] = h.mean()
		v[prefix+"latency_p50"] = h.quantile(0.5)
		v[prefix+"latency_p99"] = h.quantile(0.99)
		v[prefix+"latency_p999"] = h.quantile(0.999)
	}
}

func (a *account) loadFigures(v map[string]float64) {
	// A run of under a second has no whole second to find its peak in.
	peakSpan := min(a.length, time.Second).Seconds()
	v["db_reads"], v["db_writes"] = float64(a.all.dbReads), float64(a.all.dbWrites)
	v["db_qps_mean"] = float64(a.all.sent()) / a.length.Seconds()
	v["db_qps_peak"] = float64(a.qpsPeak) / peakSpan
	v["db_primary_qps_peak"] = float64(a.primaryPeak) / peakSpan
	v["db_replica_qps_peak"] = float64(a.replicaPeak) / peakSpan
	v["cross_region_calls"] = float64(a.all.crossRegion)
	v["db_utilization"] = math.NaN()
	if len(a.peaks.DBBusy) > 0 {
		v["db_utilization"] = slices.Max(a.peaks.DBBusy) / a.length.Seconds()
	}
	v["db_waiting_peak"] = float64(a.peaks.DBWaiting)
	v["db_concurrency_peak"] = float64(a.peaks.DBConcurrency)
	v["cache_entries_peak"] = float64(a.peaks.CacheEntries)
	v["cache_bytes_peak"] = float64(a.peaks.CacheBytes)
	v["cache_ops_peak"] = float64(a.peaks.CacheOps) / peakSpan
	v["evictions"] = float64(a.peaks.Evictions)
	v["local_bytes_peak"] = float64(a.peaks.LocalBytes)
	v["queue_backlog_peak"] = float64(a.peaks.Backlog)
}

func (a *account) freshnessFigures(f *Figures) {
	v := f.Values
	v["stale_reads"] = float64(a.all.stale)
	v["stale_ratio"] = ratio(a.users.stale, a.users.reads())
	v["own_stale_reads"] = float64(a.all.ownStale)
	v["stale_windows"] = float64(a.windows.seen.total)
	v["stale_copies_at_end"] = float64(a.incidents.leftOver.total)
	v["lost_writes"] = float64(a.incidents.lost.total)
	v["dirty_reads"] = float64(a.all.dirty)
	v["false_absent"] = float64(a.all.falseAbsent)
	v["oversold"] = float64(a.all.oversold)
	for suffix, q := range map[string]float64{"_p50": 0.5, "_p99": 0.99, "_max": 1} {
		f.setAtLeast("stale_age"+suffix, orZero(a.all.staleAge.quantile(q)), a.ages.ceiling(q, a.all.staleAge.most.Seconds()))
		f.setCensored("stale_window"+suffix, &a.windows, q)
		if q > 0.5 {
			f.setCensored("visible_after"+suffix, &a.visible, q)
		}
	}
	if a.all.stale > 0 {
		f.Ages = a.ageLengths()
	}
	if a.windows.seen.total > 0 {
		f.Windows = a.windows.lengths()
	}
	if writes := a.visible.seen.total; writes > 0 {
		var within int64
		for _, count := range a.visibleWithin[:len(VisibilityLimits)] {
			within += count
			f.VisibleWithin = append(f.VisibleWithin, ratio(within, writes))
		}
	}
}

func orZero(value float64) float64 {
	if math.IsNaN(value) {
		return 0
	}
	return value
}
