package builtin

import (
	"time"

	"github.com/cachedrill/cachedrill/rows"
	. "github.com/cachedrill/cachedrill/strategies"
	"github.com/cachedrill/cachedrill/units"
)

// This file has the code that the tag-based patterns share.

const (
	tagBytes    = 8  // of a tag's value
	memberBytes = 24 // of a page's key in a set, or of a tag's name and value in a page
)

// tagOf returns the key of a row's tag, or of a page's own, for the kind of data that is being built.
func tagOf(b *Builder, key Key) Key { return key.In(rows.TagSpace, b.Data) }

// tagTTL returns the ttl of a tag or a set that must outlast a page which is stored soon after it.
func tagTTL(ttl time.Duration) time.Duration {
	return min(ttl+ttl/4+10*time.Second, units.Never)
}

// useTags declares a pattern whose writers know only their row, and not the pages that show it.
func useTags(b *Builder) {
	b.Provides(UsesTags)
	b.Excludes(SplitsEntries, "a page must be one entry for its tags to cover it")
}

// tagOptions are the options of a pattern whose tags hold a token.
type tagOptions struct {
	Token string `yaml:"token" default:"random" choices:"random,counter" doc:"random: a write deletes the tag, and a reader that finds none adds a new one. counter: a write increments it, and a missing one is 0"`
}

func (o tagOptions) counts() bool { return o.Token == "counter" }

// renewTags sets a Write that commits, and then renews the tag that a function names for its key.
// A renewal passes through Steps.Change as a Delete, so that defences can retry it.
func (o tagOptions) renewTags(b *Builder, tagFor func(Key) Key) {
	s := b.Steps
	b.Provides(Invalidates)
	s.Write = func(env Env, w Write) error {
		if _, err := s.Commit(env, w); err != nil {
			return err
		}
		return s.Invalidate(env, tagFor(w.Key))
	}
	s.Change = func(env Env, change Fill) (bool, error) {
		if !o.counts() || change.Key.Space() != rows.TagSpace {
			return s.DefaultChange(env, change)
		}
		reply, err := s.Command(env, Command{Verb: Add, Key: change.Key, Value: Value{Number: 1}.WithSize(tagBytes), TTL: units.Never})
		return reply.Done, err
	}
}

// newToken is the value of a tag that a reader adds.
func newToken(env Env) Value { return Value{Number: int64(env.Token())}.WithSize(tagBytes) }
