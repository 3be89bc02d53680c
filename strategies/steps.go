package strategies

import (
	"time"

	"github.com/cachedrill/cachedrill/rows"
)

// The types of the steps.
type (
	ReadStep    = func(Env, Key) (Value, error)
	LoadStep    = func(Env, Load) (Value, error)
	FillStep    = func(Env, Fill) (stored bool, err error)
	WriteStep   = func(Env, Write) error
	CommitStep  = func(Env, Write) (Value, error)
	CommandStep = func(Env, Command) (Reply, error)
)

// Steps are the named pieces of a strategy. A pattern sets those that differ from cache-aside's
// read path, and defences wrap them. Calling a step through Steps runs its outermost wrapper.
type Steps struct {
	Read    ReadStep    // answers a client: Lookup, and Load on a miss
	Load    LoadStep    // Query, then Fill
	Query   ReadStep    // reads the database
	Fill    FillStep    // stores a value in the shared cache
	Write   WriteStep   // answers a client's write
	Commit  CommitStep  // writes the database
	Change  FillStep    // brings the cache in line with a write: see Invalidate and Update
	Command CommandStep // one command to the shared cache

	// Deliver is Change without the error policy and the retries, for a job that is run again
	// until it succeeds. A pattern does not set it.
	Deliver FillStep

	// Find is the lookup of a pattern whose entries count only while their tags match: see Builder.CheckEntries.
	Find CommandStep

	options         Common
	offersErrors    bool // see Builder.OfferErrors
	wrappedCommands bool
	tagFor          func(Key) Key // see Builder.WriteByRow
	wrappedFills    bool          // some part must see each fill
}

// Load asks for a row to be fetched and cached.
type Load struct {
	Key     Key
	Refresh bool          // whatever is cached is to be replaced
	Stamp   uint32        // what the read has learnt already of the page's tags, or 0
	Expiry  time.Duration // if not 0, a refresh is only for the entry with this Fresh
}

// SatisfiedBy reports whether a value that has turned up in the cache makes the query needless.
func (l Load) SatisfiedBy(cached Value) bool {
	return !cached.Has(rows.Outdated) && (!l.Refresh || l.Expiry != 0 && cached.Fresh != l.Expiry)
}

// Is reports whether err is one of Env's errors, not wrapped. It is much faster than errors.Is.
func Is(err error, target Error) bool {
	code, ok := err.(Error) //nolint:errorlint // see above
	return ok && code == target
}

// Fill is a value on its way into the shared cache, as the command that will store it. Verb and Token carry the
// pattern's guard, such as SetWithLease and the lease's token.
//
// An absent value is stored only if its TTL is set; otherwise a Change deletes the entry. Steps.Offer and
// Steps.Update leave that TTL at 0, and a part that caches absence sets it. A Delete may carry the committed row,
// for a part that patches the entry instead of deleting it.
type Fill = Command

// Options returns the options that every pattern takes.
func (s *Steps) Options() Common { return s.options }

// FillsAreWrapped reports whether some part must see each fill. If none does, a job may store many
// rows at once with Store.DoMany. Only handlers may call it.
func (s *Steps) FillsAreWrapped() bool { return s.wrappedFills }

// Lookup asks the shared cache for a row. A failing cache is a miss unless on_cache_error says otherwise.
func (s *Steps) Lookup(env Env, key Key) (Value, bool, error) {
	if !s.wrappedCommands {
		answer := env.Cache().get(key)
		return answer.Value, answer.Found, s.ReadError(answer.Err.OrNil())
	}
	reply, err := s.Command(env, Command{Verb: Get, Key: key})
	if err != nil {
		return Value{}, false, s.ReadError(err)
	}
	return reply.Value, reply.Found, nil
}

// command is a faster form of Steps.Command for a change. Its arguments fit in registers, which matters because
// every miss calls it.
func (s *Steps) command(env Env, verb Verb, key Key, value Value, ttl time.Duration, token uint32) (done bool, err error) {
	if !s.wrappedCommands {
		answer := env.Cache().do(verb, key, value, ttl, token)
		return answer.Done, answer.Err.OrNil()
	}
	reply, err := s.Command(env, Command{Verb: verb, Token: token, Key: key, Value: value, TTL: ttl})
	return reply.Done, err
}

func commandToCache(env Env, c Command) (Reply, error) {
	answer := env.Cache().do(c.Verb, c.Key, c.Value, c.TTL, c.Token)
	return Reply{answer.Value, answer.Found, answer.Done}, answer.Err.OrNil()
}

// ReadError applies on_cache_error to the error of a cache command on the read path.
func (s *Steps) ReadError(err error) error {
	if Is(err, ErrCache) && !s.options.failReads() {
		return nil
	}
	return err
}

// NewFill returns the fill of a value under the pattern's TTL.
func (s *Steps) NewFill(verb Verb, key Key, value Value) Fill {
	return Fill{Verb: verb, Key: key, Value: value, TTL: s.ttlFor(value)}
}

func (s *Steps) ttlFor(value Value) time.Duration {
	if value.Absent() {
		return 0
	}
	return s.options.TTL
}

// Invalidate drops a row's entry because of a write.
func (s *Steps) Invalidate(env Env, key Key) error {
	_, err := s.Change(env, Fill{Verb: Delete, Key: key})
	return err
}

// Update stores a written value with Set or one of its conditional forms, and reports whether it did.
func (s *Steps) Update(env Env, verb Verb, key Key, value Value) (bool, error) {
	return s.Change(env, s.NewFill(verb, key, value))
}

func (s *Steps) read(env Env, key Key) (Value, error) {
	value, found, err := s.Lookup(env, key)
	if found || err != nil {
		return value, err
	}
	return s.Load(env, Load{Key: key})
}

// DefaultFill is the Fill of a pattern that sets none, for one that adds to it.
func (s *Steps) DefaultFill(env Env, fill Fill) (bool, error) {
	return s.store(env, fill.Verb, fill.Key, fill.Value, fill.TTL, fill.Token)
}

func (s *Steps) store(env Env, verb Verb, key Key, value Value, ttl time.Duration, token uint32) (stored bool, err error) {
	switch {
	case ttl != 0:
		stored, err = s.command(env, verb, key, value, ttl, token)
	case verb == SetWithLease:
		_, err = s.command(env, ReleaseLease, key, Value{}, 0, token)
	}
	return stored, err
}

// DefaultChange is the Change of a pattern that sets none, without any wrapper.
func (s *Steps) DefaultChange(env Env, change Fill) (bool, error) {
	if !change.Verb.Removes() {
		stored, err := s.Fill(env, change)
		if stored || err != nil || !change.Value.Absent() || change.TTL != 0 {
			return stored, err
		}
		// Nothing caches absence, so a deleted row leaves the cache.
		change = Fill{Verb: Delete, Key: change.Key}
	}
	return s.command(env, change.Verb, change.Key, Value{}, change.TTL, change.Token)
}

// IgnoreCacheErrors wraps a step so that a failing cache counts as "not stored", and not as an error.
func IgnoreCacheErrors(next FillStep) FillStep {
	return func(env Env, change Fill) (bool, error) {
		done, err := next(env, change)
		if Is(err, ErrCache) {
			return false, nil
		}
		return done, err
	}
}
