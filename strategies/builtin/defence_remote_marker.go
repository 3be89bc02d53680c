package builtin

import (
	"time"

	. "github.com/cachedrill/cachedrill/strategies"
)

var remoteMarkerPart = Part{
	Name: "remote_marker", Role: Defence,
	Summary:   "A writer marks the key in its own region until the replica there has the write. A miss on a marked key reads the primary. Facebook's memcache does this.",
	Guarantee: "In the writer's region, no miss gets the row from a replica that lacks the write.",
	Failure:   "Each miss looks for the marker, and a marked one waits for the primary's region. A marker that is evicted or lost protects nothing, and other regions get no help.",
	New:       func() Options { return &remoteMarker{} },
}

type remoteMarker struct {
	TTL time.Duration `yaml:"ttl" default:"5m" above:"0s" short:"scalar" doc:"the longest that a marker stays, as when its writer has crashed"`
}

func (d *remoteMarker) Build(b *Builder) {
	s := b.Steps
	b.Needs(Caches, Queries, ReadsReplicas)
	b.Excludes(UsesTags, "no writer knows which pages to mark")
	b.Excludes(Buffers, "the primary lacks the write too")
	// A later writer takes the marker over, so each removes it only while it is still its own.
	unmark := b.Job("remove marker", func(env Env, m Message) error {
		_, err := s.Command(env, Command{Verb: Unlock, Key: m.Key.Marker(), Token: uint32(m.Count)})
		return err
	})
	if !b.Lags {
		return // this region reads the primary anyway
	}
	b.WrapWrite(LayerMarker, func(next WriteStep) WriteStep {
		return func(env Env, w Write) error {
			token := int64(env.Token())
			_, err := s.Command(env, Command{Verb: Set, Key: w.Key.Marker(), Value: Value{Number: token}, TTL: d.TTL})
			if err != nil && (!Is(err, ErrCache) || s.Options().OnInvalidateError == "fail") {
				return err
			}
			err = next(env, w)
			env.AfterReplication(unmark, Message{Write: Write{Key: w.Key}, Count: token})
			return err
		}
	})
	b.WrapQuery(LayerMarker, func(next ReadStep) ReadStep {
		return func(env Env, key Key) (Value, error) {
			marker, err := s.Command(env, Command{Verb: Exists, Key: key.Marker()})
			switch {
			case s.ReadError(err) != nil:
				return Value{}, err
			case marker.Found:
				return env.DB().ReadPrimary(key)
			}
			return next(env, key)
		}
	})
}
