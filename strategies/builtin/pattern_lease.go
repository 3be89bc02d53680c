package builtin

import (
	"time"

	"github.com/cachedrill/cachedrill/rows"
	. "github.com/cachedrill/cachedrill/strategies"
)

var leasePart = Part{
	Name: "lease", Role: Pattern,
	Summary:   "A miss takes the key's one lease, and only its holder may fill; a write changes the database, then deletes the entry and so voids the lease.",
	Guarantee: "No stale read while every delete arrives, and one query for a missing key.",
	Failure:   "A lost delete or a lagging replica leaves the old row, and the readers of a key that is written often wait through one voided lease after another.",
	New:       func() Options { return &lease{} },
}

type lease struct {
	Common
	LeaseTTL time.Duration `yaml:"lease_ttl" default:"3s" above:"0s" doc:"when an unused lease passes to another reader"`
	Poll     time.Duration `yaml:"poll" default:"50ms" above:"0s" doc:"between tries while another holds the lease"`
}

func (p *lease) Build(b *Builder) {
	s := b.Steps
	b.Provides(Invalidates, Guards)
	s.Write = writeThenInvalidate(s)
	s.Load = leaser{steps: s, ttl: p.LeaseTTL, poll: p.Poll}.load
}

// leaser loads rows under leases.
type leaser struct {
	steps     *Steps
	ttl, poll time.Duration
	// afterFailure, if not 0, is how long an outdated value stays after each reload that fails.
	afterFailure time.Duration
	// serveOutdated, if set, may answer with the outdated value that a try found.
	serveOutdated func(Env, Load, Reply) bool
}

func (l leaser) load(env Env, load Load) (Value, error) {
	s := l.steps
	ask := Command{Verb: GetOrLease, Key: load.Key, Token: env.Token(), TTL: l.ttl}
	if load.Refresh {
		ask.Verb = Lease
	}
	var reply Reply
	var answered bool
	err := env.Poll(l.poll, func() (done bool, err error) {
		if reply, err = s.Command(env, ask); err != nil {
			return false, err
		}
		if answered = reply.Found && load.SatisfiedBy(reply.Value); answered && reply.Done {
			l.release(env, load.Key, ask.Token)
		}
		answered = answered || reply.Found && l.serveOutdated != nil && l.serveOutdated(env, load, reply)
		return answered || reply.Done, nil
	})
	switch {
	case err != nil && s.ReadError(err) == nil:
		return queryUnguarded(s)(env, load)
	case err != nil || answered:
		return reply.Value, err
	}
	return l.use(env, load, ask.Token)
}

// use queries the row and fills the cache, under a lease that was granted.
func (l leaser) use(env Env, load Load, token uint32) (Value, error) {
	value, err := l.steps.QueryAndOfferAs(env, SetWithLease, token, load)
	if err != nil && l.release(env, load.Key, token) && l.afterFailure != 0 {
		_, _ = l.steps.Command(env, Command{Verb: Outdate, Key: load.Key, TTL: l.afterFailure})
	}
	return value, err
}

// release gives up a lease, and reports whether it was held on an outdated value.
func (l leaser) release(env Env, key Key, token uint32) bool {
	reply, _ := l.steps.Command(env, Command{Verb: ReleaseLease, Key: key, Token: token})
	return reply.Done && reply.Found && reply.Value.Has(rows.Outdated)
}
