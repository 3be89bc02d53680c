package builtin

import (
	"time"

	. "github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/units"
)

var rocksCachePart = Part{
	Name: "rockscache", Role: Preset,
	Summary:   "dtm-labs/rockscache: a write tags the entry as deleted and voids its lock; only the lock's owner may fill.",
	Guarantee: "No late fill: once the tag arrives, the old value is served only until one reload.",
	Failure:   "The first reads after a write get the old value; with strong, only those that join an earlier read's flight. A lost tag leaves it until the ttl, and a cache outage fails every read.",
	New:       func() Options { return &rocksCache{} },
	Defaults:  map[string]string{"on_cache_error": "fail"},
}

type rocksCache struct {
	Common
	Strong       bool          `yaml:"strong" default:"false" doc:"readers wait for the reload instead of taking the tagged value"`
	Delay        time.Duration `yaml:"delay" default:"10s" above:"0s" doc:"how long a tagged value stays; it is taken off the ttl"`
	EmptyTTL     time.Duration `yaml:"empty_ttl" default:"60s" above:"0s" doc:"how long absence is cached"`
	LockTTL      time.Duration `yaml:"lock_ttl" default:"3s" above:"0s" doc:"when a lock passes to another reader, and how long a tagged value stays after a failed reload"`
	Poll         time.Duration `yaml:"poll" default:"100ms" above:"0s" doc:"between tries while another holds the lock"`
	RandomExpiry units.Ratio   `yaml:"random_expiry" default:"10%" doc:"up to this share is taken off the ttl too"`
}

func (p *rocksCache) Build(b *Builder) {
	s := b.Steps
	if float64(p.TTL)*float64(1-p.RandomExpiry) <= float64(p.Delay) {
		b.Refuse("its delay of %v and its random_expiry would leave nothing of a ttl of %v; lower delay or raise ttl", p.Delay, p.TTL)
	}
	b.Provides(Invalidates, Guards, Outdates)
	shareReads(b)
	cacheAbsence(b, p.EmptyTTL)
	b.WrapFill(LayerTTL-1, func(next FillStep) FillStep {
		return func(env Env, fill Fill) (bool, error) {
			if isRow(fill.Value) && isFinite(fill.TTL) {
				fill.TTL -= p.Delay + time.Duration(env.Chance()*float64(p.RandomExpiry)*float64(fill.TTL))
			}
			return next(env, fill)
		}
	})
	locks := leaser{steps: s, ttl: p.LockTTL, poll: p.Poll, afterFailure: p.LockTTL}
	if p.Strong {
		b.Provides(SkipsOutdated)
	} else {
		// The job fills under the lock that its reader took.
		reload := b.Job("reload", func(env Env, m Message) error {
			_, err := locks.use(env, Load{Key: m.Key}, uint32(m.Count))
			return err
		})
		locks.serveOutdated = func(env Env, load Load, reply Reply) bool {
			if reply.Done && !load.Refresh {
				env.Spawn(reload, Message{Write: Write{Key: load.Key}, Count: int64(env.Token())}, 0)
			}
			return !load.Refresh
		}
	}
	s.Load = locks.load
	s.Read = func(env Env, key Key) (Value, error) {
		load := Load{Key: key}
		if value, found, err := lookAgain(s, env, load); found || err != nil {
			return value, err
		}
		return s.Load(env, load)
	}
	s.Write = writeThenInvalidate(s)
	s.Change = func(env Env, change Fill) (bool, error) {
		reply, err := s.Command(env, Command{Verb: Outdate, Key: change.Key, TTL: p.Delay})
		return reply.Done, err
	}
}
