package app

// This file is what the regions have in common: their clients, and which region a request goes to.

import (
	"slices"

	"github.com/cachedrill/cachedrill/internal/oracle"
	"github.com/cachedrill/cachedrill/internal/random"
	"github.com/cachedrill/cachedrill/sim/db"
	"github.com/cachedrill/cachedrill/sim/engine"
	"github.com/cachedrill/cachedrill/sim/store"
	"github.com/cachedrill/cachedrill/workload"
)

// Service is the instances of all regions, as their clients see them.
type Service struct {
	Regions []*App // the first has the database's primary

	engine  *engine.Engine
	db      *db.Database
	streams []workload.Stream
	named   []*App // by stream: the region that it names, or nil
	all, up shares

	generator      *workload.Generator
	clients        []client
	clientAsks     engine.Kind
	loopingClients int64 // each counts as the keys that it reads at once
	batchedKeys    int64 // of the batches whose clients have no answer yet
	scratch        []workload.Arrival
	arrived        engine.Order
	window         window
}

// NewService joins regions, and makes them the consumers of the database's change log.
func NewService(regions []*App, database *db.Database) *Service {
	home := regions[0]
	s := &Service{Regions: regions, engine: home.engine, db: database, streams: home.config.Streams, all: newShares(regions)}
	s.clientAsks = s.engine.Register(s.askAgain)
	for i := range s.window.places {
		s.window.places[i] = uint8(i)
	}
	for _, stream := range s.streams {
		s.loopingClients += int64(stream.Clients) * int64(max(stream.Batch, 1))
		var named *App
		if i := slices.IndexFunc(regions, func(a *App) bool { return a.stores.RegionName == stream.Region }); i >= 0 {
			named = regions[i]
		}
		s.named = append(s.named, named)
	}
	for _, a := range regions {
		a.service, a.db, a.config.Conditions.RegionDown.Changed = s, database, s.listRegionsUp
	}
	if database.Committed, database.SoldOut = s.committed, home.observeSoldOut; home.pages != nil {
		s.followPages()
	}
	return s
}

// shares picks among regions by their shares of the traffic, or evenly if none has any.
type shares struct {
	regions []*App
	bounds  []uint32 // a draw above one goes to a later region
}

func newShares(regions []*App) shares {
	s, total := shares{regions: regions}, 0.0
	for _, a := range regions {
		total += a.config.Share
	}
	sum := 0.0
	for i := 0; i < len(regions)-1; i++ {
		if total > 0 {
			sum += regions[i].config.Share / total
		} else {
			sum += 1 / float64(len(regions))
		}
		s.bounds = append(s.bounds, uint32(min(sum, 1)*(1<<31)))
	}
	return s
}

// pick takes a random number of 31 bits.
func (s *shares) pick(draw uint32) *App {
	passed := uint32(0)
	for _, bound := range s.bounds {
		passed += (bound - 1 - draw) >> 31 // a branch here would be a guess
	}
	return s.regions[passed]
}

func (s *Service) listRegionsUp() {
	s.up = newShares(slices.DeleteFunc(slices.Clone(s.Regions), func(a *App) bool { return a.config.Conditions.RegionDown.On() }))
}

// homeOf returns the region that a client of a stream uses while that is up, given 31 random bits.
func (s *Service) homeOf(stream int, draw uint32) *App {
	if named := s.named[stream]; named != nil {
		return named
	}
	return s.all.pick(draw)
}

// regionOf returns where an open-loop request goes, which is the same under every strategy.
func (s *Service) regionOf(arrival *workload.Arrival) *App {
	if len(s.Regions) == 1 {
		return s.Regions[0]
	}
	draw := random.Mix(uint64(arrival.At)<<16 + uint64(arrival.Route))
	return s.serving(s.homeOf(int(arrival.Stream), uint32(draw>>33)), draw)
}

// serving returns a region, or another if it is down. The clients' routing is never out of date.
func (s *Service) serving(a *App, draw uint64) *App {
	if !a.config.Conditions.RegionDown.On() || len(s.up.regions) == 0 {
		return a
	}
	return s.up.pick(uint32(draw) >> 1)
}

// EachStore visits the memory of every cache server, and every table.
func (s *Service) EachStore(visit func(*store.Store)) {
	for _, a := range s.Regions {
		a.EachStore(visit)
	}
}

// Busy reports whether any work is under way, or has been promised.
func (s *Service) Busy() bool {
	return s.db.Busy() || s.engine.Promised() || slices.ContainsFunc(s.Regions, func(a *App) bool { return a.Working() || a.cache.Busy() })
}

// ClientsWait reports whether any client has yet to get its answer.
func (s *Service) ClientsWait() bool { return slices.ContainsFunc(s.Regions, (*App).clientsWait) }

// InFlight reports whether some attempt at a request has not ended.
func (s *Service) InFlight() bool {
	return slices.ContainsFunc(s.Regions, func(a *App) bool { return a.inFlight > 0 })
}

// Forget lets the oracle drop what no value in flight can refer to any more.
func (s *Service) Forget() {
	if s.engine.Reference {
		return
	}
	all := oracle.Horizons{Values: s.db.OldestInFlight(), Commands: never}
	for _, a := range s.Regions {
		own := a.horizons()
		all.Values, all.Commands = min(all.Values, own.Values), min(all.Commands, own.Commands)
	}
	s.Regions[0].oracle.Forget(all)
}
