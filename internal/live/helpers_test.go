package live

import (
	"context"
	"os"
	"sync"
	"testing"

	"github.com/cachedrill/cachedrill/internal/measure"
	"github.com/cachedrill/cachedrill/internal/simtest"
	"github.com/cachedrill/cachedrill/internal/study"
	"github.com/cachedrill/cachedrill/sim"
)

// server returns the URL of one of the servers that .ci/servers starts.
func server(t testing.TB, name string) string {
	t.Helper()
	url := os.Getenv("CACHEDRILL_TEST_" + name)
	if url == "" {
		t.Skipf("no %s; run under .ci/servers", name)
	}
	return url
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// storesAt returns the stores at two URLs, of which an empty one stands for the embedded store.
func storesAt(t testing.TB, redis, db string) (s Stores) {
	t.Helper()
	if redis != "" {
		must(t, s.UseRedis(redis))
	}
	if db != "" {
		must(t, s.UseDB(db))
	} else if !hasSQLite {
		t.Skip("built without cgo")
	}
	return s
}

// onEveryStore runs a test on the embedded stores and on each real server, all at once.
func onEveryStore(t *testing.T, test func(*testing.T, Stores)) {
	atOnce(t, map[string]func(*testing.T){
		"embedded":           func(t *testing.T) { test(t, storesAt(t, "", "")) },
		"Redis, PostgreSQL":  func(t *testing.T) { test(t, storesAt(t, server(t, "REDIS"), server(t, "POSTGRES"))) },
		"a cluster, MariaDB": func(t *testing.T) { test(t, storesAt(t, server(t, "CLUSTER"), server(t, "MARIADB"))) },
		"Valkey":             func(t *testing.T) { test(t, storesAt(t, server(t, "VALKEY"), "")) },
	})
}

// atOnce runs subtests together, however few the cores: live runs mostly wait.
func atOnce(t *testing.T, tests map[string]func(*testing.T)) {
	var all sync.WaitGroup
	for name, test := range tests {
		all.Go(func() { t.Run(name, test) })
	}
	all.Wait()
}

// patient keeps a busy machine from causing timeouts.
const patient = "app: {timeout: 1m}\ncache: {timeout: 1m}\ndb: {connections: 4}\n"

func configOf(t testing.TB, s Stores, source string) sim.Config {
	t.Helper()
	sc := simtest.Parse(t, source)
	must(t, s.Check(sc))
	return study.Config(sc, 0, 0)
}

// both returns a scenario's first run, live and simulated.
func both(t *testing.T, s Stores, source string) (live, simulated *measure.Result) {
	t.Helper()
	config := configOf(t, s, source)
	simulated, err := sim.Run(context.Background(), config)
	must(t, err)
	live, _, err = s.perform(context.Background(), config, 0)
	must(t, err)
	return live, simulated
}

func get(r *measure.Result, metric string) float64 { return r.Scopes[0].Values[metric] }
