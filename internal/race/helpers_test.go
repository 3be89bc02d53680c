package race

import (
	"context"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachedrill/cachedrill/internal/explain"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/internal/verify"
)

var all = flag.Bool("all", false, "also run the searches that take long, and the services in other languages")

// slow marks a test that only -all runs.
func slow(t *testing.T) {
	if !*all {
		t.Skip("needs -all")
	}
}

// quick is the defaults, with less time for background work and for the largest rounds.
func quick(faults ...verify.Fault) Options {
	return Options{Faults: faults, Settle: 100 * time.Millisecond, Timeout: 20 * time.Second, Wait: 30 * time.Second, Budget: 16 * time.Second, Progress: func(string) {}}
}

func listen(t *testing.T, real *redis.Options) Stage {
	stage, err := Listen(t.Context(), "127.0.0.1:0", real)
	if err != nil {
		t.Fatal(err)
	}
	return stage
}

func connect(t *testing.T, options redis.Options) *redis.Client {
	options.ReadTimeout, options.PoolSize = time.Minute, 8
	client := redis.NewClient(&options)
	t.Cleanup(func() { client.Close() })
	return client
}

// overHTTP serves a read and a write, and adds the commands that reach them.
func overHTTP(t *testing.T, options *Options, read, write Command) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handle, value := read, strings.TrimPrefix(r.URL.Path, "/")
		if value != "" {
			handle = write
		}
		output, err := handle(t.Context(), value)
		if err != nil {
			output = "error" // as with curl -s, the command still succeeds
		}
		fmt.Fprint(w, output)
	}))
	t.Cleanup(server.Close)
	options.Reads, options.Writes = append(options.Reads, get(server.URL)), append(options.Writes, get(server.URL))
}

// get requests URL/VALUE.
func get(url string) Command {
	return func(ctx context.Context, value string) (string, error) {
		request, _ := http.NewRequestWithContext(ctx, http.MethodGet, url+"/"+value, nil) // the URL is valid
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return "", err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		return string(body), err
	}
}

// want is the first letters of the two verdicts, the pattern, and a cause that must be among the races.
type want struct {
	verdicts, like string
	cause          explain.Cause
}

func check(t *testing.T, stage Stage, options Options, want want) *Result {
	t.Helper()
	began := time.Now()
	found, err := stage.Search(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	verdicts, like, stories, hasCause := "", "", "", want.cause == ""
	for _, finding := range found.Findings() {
		verdicts += string(finding.Verdict[:1])
	}
	if found.BehavesLike != nil {
		like = *found.BehavesLike
	}
	var causes []string
	for _, race := range found.Races {
		stories, hasCause, causes = stories+explain.Text(&race.Story), hasCause || race.Cause == string(want.cause), append(causes, race.Cause)
	}
	t.Logf("%s like %q after %d schedules and %.1f s %q %s", verdicts, like, found.Schedules, time.Since(began).Seconds(), causes, found.Properties.Converges.Reason)
	if verdicts != want.verdicts || like != want.like || !hasCause || strings.Contains(stories, string(explain.Unexplained)) || strings.Contains(stories, memoryPlace) {
		t.Errorf("want %+v\n%s", want, stories)
	}
	return found
}

// predicted returns the verdicts of verify for a strategy, and the cause of its first violation.
func predicted(t *testing.T, design string, fault verify.Fault) (verdicts string, cause explain.Cause) {
	found, err := verify.Check(t.Context(), parse(t, design).Specs[0], verify.Options{Readers: 2, Writers: 2, Instances: 2, Fault: fault, Budget: 1e6})
	if err != nil {
		t.Fatal(err)
	}
	if story := found.Properties.Converges.Story; story != nil {
		cause = explain.Cause(story.Cause)
	}
	return string(found.Properties.Converges.Verdict[:1] + found.Properties.FreshReads.Verdict[:1]), cause
}

func parse(t *testing.T, design string) scenario.Strategy {
	s, err := scenario.Parse("test.yaml", []byte("workload: {rate: 1/s}\nstrategies: [{pattern: "+design+"}]"))
	if err != nil {
		t.Fatal(err)
	}
	return s.Strategies[0]
}
