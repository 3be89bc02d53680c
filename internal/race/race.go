// Package race finds the cache races in a running service. It stands in for Redis, holds the service's commands and
// their replies, and so takes a few requests through their interleavings.
//
// A violation is judged only by what the requests were answered, so none rests on a guess. Guesses about whose a command
// is, or where a query fell, steer the search and the story.
package race

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachedrill/cachedrill/internal/race/proxy"
	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/verify"
)

// Faults are those that a search can bring about.
var Faults = []verify.Fault{verify.LostOp, verify.Eviction, verify.LockExpiry}

// Options say what to search, and how.
type Options struct {
	Reads, Writes []Command // one of each, or one for each of two instances
	Faults        []verify.Fault
	Saved         []Schedule // if there are any, only these are run

	Settle  time.Duration // for background work
	Timeout time.Duration // of one command
	Wait    time.Duration // for the service to come up
	Budget  time.Duration // after which the largest rounds are cut short

	Progress func(string)
}

func (o Options) twoInstances() bool { return len(o.Reads) > 1 || len(o.Writes) > 1 }

// Result is what a search found.
type Result struct {
	Schedules   int     `json:"schedules"`
	BehavesLike *string `json:"behaves_like"`
	Fault       string  `json:"fault"`
	Bounds      string  `json:"bounds"`
	Properties  struct {
		Converges  results.Finding `json:"converges"`
		FreshReads results.Finding `json:"fresh_reads"`
	} `json:"properties"`
	Races []Race `json:"races"`
	Run   string `json:"run,omitempty"` // the command that estimates how often the races happen
}

// Findings returns the properties in the order of results.PropertyNames.
func (r *Result) Findings() []*results.Finding {
	return []*results.Finding{&r.Properties.Converges, &r.Properties.FreshReads}
}

// Race is one way in which the service goes stale.
type Race struct {
	results.Story
	Breaks   []string `json:"breaks"`
	Fix      string   `json:"fix"`
	Schedule Schedule `json:"schedule"`
}

// session is one search. All its work is done in one goroutine.
type session struct {
	Options
	profile
	ctx      context.Context
	server   *proxy.Server
	words    *words
	exits    chan exit
	commands sync.WaitGroup

	habits    map[string]*habit
	sends     map[string]bool // the signatures that requests send, and each again after its role
	slowest   time.Duration   // of any client, from being let go to its next op
	lastWrite time.Time
	filled    bool // the cache is as a read leaves it that found it empty
}

// Stage is the stand-in for Redis, which the service can connect to before the search begins.
type Stage struct{ server *proxy.Server }

// Listen starts a Stage in front of a real Redis, or of an embedded one if that is nil.
func Listen(ctx context.Context, address string, real *redis.Options) (Stage, error) {
	server, err := proxy.Listen(ctx, address, real)
	return Stage{server}, err
}

// Address returns where the service is to find Redis.
func (s Stage) Address() string { return s.server.Address() }

// Search looks for races, and closes the stage. Its error is the context's, or says what to change.
func (s Stage) Search(ctx context.Context, options Options) (result *Result, err error) {
	commands, cancel := context.WithCancel(ctx)
	session := &session{Options: options, ctx: commands, server: s.server, words: newWords(), exits: make(chan exit, 8)}
	defer func() {
		cancel()
		session.commands.Wait()
		closing := s.server.Close()
		switch cause := recover().(type) {
		case nil:
			err = closing
		case failure:
			err = cmp.Or(ctx.Err(), cause.error)
		default:
			panic(cause)
		}
	}()
	session.awaitService()
	return session.search(), nil
}
