package db

// This file is one region's part of the database: its servers, and which of them gets a query.

import (
	"fmt"
	"slices"
	"time"

	"github.com/cachedrill/cachedrill/faults"
	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/history"
	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/rows"
	"github.com/cachedrill/cachedrill/sim/engine"
	"github.com/cachedrill/cachedrill/workload"
)

// Region is the database as the instances of one region see it.
type Region struct {
	db         *Database
	config     scenario.DB
	conditions *faults.Conditions
	oneWay     time.Duration // to the primary's region

	servers, replicas []*Server // its own
	times             []queryTimes
	plainRead         random.Sampler
	unanswered        engine.Gauge // of its instances' queries
}

// queryTimes are those of one kind of data.
type queryTimes struct{ read, write random.Sampler }

// AddRegion adds a region's servers. The first region gets the primary.
func (d *Database) AddRegion(region scenario.Region, conditions *faults.Conditions) *Region {
	config, data := region.System.DB, d.Rows.population.Data()
	r := &Region{db: d, config: config, conditions: conditions, oneWay: region.OneWay()}
	if config.Background > 0 || slices.ContainsFunc(data, workload.Data.Derived) {
		r.plainRead = random.NewSampler(config.Read)
	}
	for _, kind := range data {
		own := config.For(kind)
		r.times = append(r.times, queryTimes{random.NewSampler(own.Read), random.NewSampler(own.Write)})
	}
	if d.regions = append(d.regions, r); len(d.regions) == 1 {
		r.add(&Server{Name: "db", Down: &conditions.DBDown, Slow: &conditions.DBSlow})
	}
	for i := range config.Replicas {
		s := &Server{Name: history.InRegion(region.Name, fmt.Sprintf("db replica %d", i+1)), Down: &conditions.ReplicasDown, Slow: &conditions.ReplicasSlow}
		s.behind = &replicaState{lag: d.engine.NewLag(config.ReplicaLag, d.engine.Source("%s", s.Name)), old: map[rows.Key][]oldRow{}}
		r.add(s)
		r.replicas = append(r.replicas, s)
	}
	return r
}

func (r *Region) add(s *Server) {
	if s.region, s.index, s.pool = r, len(r.db.servers), r.config.Connections; float64(s.pool) > r.config.Knee {
		s.sharing = newSharing(r.config.Knee, float64(r.config.Contention), s.pool)
	}
	r.servers, r.db.servers = append(r.servers, s), append(r.db.servers, s)
}

// ServerFor returns the server that gets a query.
func (r *Region) ServerFor(call *calls.Call, source *random.Source) *Server {
	d := r.db
	if len(r.replicas) == 0 || !call.Kind.ReadsRows() || call.Kind == calls.KindReadPrimary {
		return d.Primary()
	}
	if since := d.engine.Now - r.config.PrimaryAfterWrite; r.config.PrimaryAfterWrite > 0 {
		recent := (call.Kind == calls.KindRead || call.Kind == calls.KindReadVersion) && d.Rows.writtenSince(call.Key.Row(), since)
		for i := 0; call.Kind == calls.KindReadMany && i < len(call.Items); i++ {
			recent = recent || d.Rows.writtenSince(call.Items[i].Key.Row(), since)
		}
		if recent {
			return d.Primary()
		}
	}
	if r.config.ReadFrom == "any" {
		return r.servers[source.Below(uint64(len(r.servers)))]
	}
	return r.replicas[source.Below(uint64(len(r.replicas)))]
}

// Has reports whether a server is in the region.
func (r *Region) Has(s *Server) bool { return s.region == r }

// Refuses reports whether a new query fails at once. A server in another region answers for itself, when the query gets there.
func (r *Region) Refuses(s *Server) bool {
	if r.Has(s) {
		return r.db.refuses(s)
	}
	return r.CutOffFrom(s.region)
}

// Applied returns when the region's replicas have all that has been committed to a row or page so far.
func (r *Region) Applied(key rows.Key) time.Duration {
	due := r.db.engine.Now
	for _, s := range r.replicas {
		if old := s.behind.old[key.Row()]; len(old) > 0 {
			due = max(due, old[len(old)-1].until)
		}
	}
	return due
}

// Sample adds what the region's servers did in the time since the last sample.
func (r *Region) Sample(sample *measure.Sample, length time.Duration) {
	sample.DBConcurrency = r.unanswered.Sample()
	for _, s := range r.servers {
		s.count(r.db.engine.Now)
		sample.DBBusy = append(sample.DBBusy, s.busyTime/float64(length)/float64(s.pool))
		sample.DBWaiting = max(sample.DBWaiting, int64(s.waitingPeak))
		s.busyBefore += s.busyTime
		s.busyTime, s.waitingPeak = 0, s.waiting.Len()
	}
}
