package live

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"

	"github.com/cachedrill/cachedrill/internal/live/paced"
	"github.com/cachedrill/cachedrill/internal/simtest"
)

const (
	secret  = "hunter2"
	endless = "duration: 1h\ndata: {keys: 100}\nworkload: {rate: 300/s, mix: {read: 50%, update: 50%}}\n" + patient + "strategies: delete-in-transaction"
)

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil || strings.Contains(err.Error(), secret) {
		t.Fatalf("got %v, want an error without the password", err)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("%q does not say %q", err, part)
		}
	}
}

func TestBadURLsNeverShowThePassword(t *testing.T) {
	for _, text := range []string{
		"", "localhost:6379", "http://:hunter2@h", "SCHEME://u:hunter2/x@h", "SCHEME://u:12/hunter2@h", "SCHEME://u:12?hunter2@h", "SCHEME://u:12#hunter2@h",
		"SCHEME://u:hunter2%zz@h", "SCHEME:u:hunter2@h", "SCHEME://u:hunter2@h:port", "SCHEME://h/1?password=hunter2&sslmode=odd&timeout=odd", "host=h password=hunter2",
	} {
		var s Stores
		wantError(t, s.UseRedis(strings.Replace(text, "SCHEME", "redis", 1)))
		wantError(t, s.UseDB(strings.Replace(text, "SCHEME", "postgres", 1)))
		wantError(t, s.UseDB(strings.Replace(text, "SCHEME", "mysql", 1)))
	}
	s := storesAt(t, "valkey://hunter2@h:1/2", "postgres://u:hunter2@h/d?password=hunter2")
	if got, want := s.Flags(), []string{"--redis", "valkey://h:1/2", "--db", "postgres://u@h/d"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func listen(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

// pingAt uses the one server at a URL.
func pingAt(t *testing.T, at string) error {
	if !strings.HasPrefix(at, "redis") {
		return storesAt(t, "", at).Ping(context.Background(), 1)
	}
	var s Stores
	must(t, s.UseRedis(at))
	return s.with(context.Background(), func(run *session) error { return run.openCache(0) })
}

func TestAnUnreachableServerIsNamed(t *testing.T) {
	closed := listen(t)
	must(t, closed.Close())
	for scheme, product := range map[string]string{"redis": "Redis", "postgres": "PostgreSQL", "mysql": "MySQL"} {
		wantError(t, pingAt(t, fmt.Sprintf("%s://u:%s@%s/0", scheme, secret, closed.Addr())), product+" at "+closed.Addr().String(), "cannot connect")
	}
}

func TestAWrongPasswordIsNamed(t *testing.T) {
	guarded := miniredis.RunT(t)
	guarded.RequireAuth("another")
	wantError(t, pingAt(t, "redis://:"+secret+"@"+guarded.Addr()), "WRONGPASS")
	for name, says := range map[string]string{"REDIS": "WRONGPASS", "POSTGRES": "password authentication failed", "MARIADB": "Access denied"} {
		t.Run(name, func(t *testing.T) {
			u, err := url.Parse(server(t, name))
			must(t, err)
			u.User = url.UserPassword(u.User.Username(), secret)
			wantError(t, pingAt(t, u.String()), says)
		})
	}
}

func TestAPoolMayNotTakeAllOfAServersConnections(t *testing.T) {
	for _, db := range []string{"POSTGRES", "MARIADB"} {
		s := storesAt(t, "", server(t, db))
		wantError(t, s.Ping(t.Context(), 295), "of its 300 connections", "db.connections")
		must(t, s.Ping(t.Context(), 64))
	}
}

func TestWithoutCgoTheDatabaseIsSaidToBeMissing(t *testing.T) {
	if err := (Stores{}).Ping(context.Background(), 1); hasSQLite != (err == nil) || !hasSQLite && !errors.Is(err, ErrNoSQLite) {
		t.Errorf("with SQLite %v: %v", hasSQLite, err)
	}
}

// relay returns the URL of a way to a server, and what cuts it for good.
func relay(t *testing.T, to string) (through string, cut func()) {
	u, err := url.Parse(to)
	must(t, err)
	listener, target := listen(t), u.Host
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("tcp", target)
			if err != nil {
				return
			}
			end := func() { _, _ = near.Close(), far.Close() }
			context.AfterFunc(ctx, end)
			go func() { _, _ = io.Copy(near, far); end() }()
			go func() { _, _ = io.Copy(far, near); end() }()
		}
	}()
	u.Host = listener.Addr().String()
	return u.String(), func() { _ = listener.Close(); cancel() }
}

// midRun runs for as long as it takes, and does something after the first second.
func midRun(ctx context.Context, t *testing.T, s Stores, act func(*session)) (run string, err error) {
	config := configOf(t, s, endless)
	err = s.with(ctx, func(session *session) error {
		must(t, session.open(0, 4))
		run, config.Progress = session.run, func(share float64) {
			if share > 0 {
				act(session)
			}
		}
		_, err := paced.Run(session.ctx, config, session)
		return err
	})
	return run, err
}

// leftBy returns how many keys and tables of a run are on the servers.
func leftBy(t *testing.T, s Stores, run string) (keys, tables int) {
	ctx := context.Background()
	cache, err := dialRedis(ctx, s.redis, "test")
	must(t, err)
	defer cache.close()
	_, err = cache.remove(ctx, run, func(string) (bool, error) { keys++; return true, nil })
	must(t, err)
	db, err := dialDB(ctx, s.db)
	must(t, err)
	defer db.close()
	names, _, err := db.runTables(ctx)
	if must(t, err); slices.Contains(names, runName(run)) {
		tables = 1
	}
	return keys, tables
}

// cleaning keeps one test's Clean from removing what another is about to count.
var cleaning sync.Mutex

func TestAServerThatDiesIsNamedAndCleanRemovesWhatIsLeft(t *testing.T) {
	t.Parallel()
	cleaning.Lock()
	defer cleaning.Unlock()
	for _, db := range []string{"POSTGRES", "MARIADB"} {
		direct := storesAt(t, server(t, "REDIS"), server(t, db))
		for _, dying := range []string{"REDIS", db} {
			urls := map[string]string{"REDIS": server(t, "REDIS"), db: server(t, db)}
			var cut func()
			urls[dying], cut = relay(t, urls[dying])
			run, err := midRun(context.Background(), t, storesAt(t, urls["REDIS"], urls[db]), func(*session) { cut() })
			wantError(t, err, " at 127.0.0.1:", "failed during the run", "live --clean")
			if keys, tables := leftBy(t, direct, run); keys > 0 != (dying == "REDIS") || tables > 0 != (dying == db) {
				t.Errorf("%s died, and %d keys and %d tables are left", dying, keys, tables)
			}
			// A server may take a moment to notice that the run's connections are gone.
			var named []Leftover
			for keys, tables := 1, 1; keys+tables > 0; keys, tables = leftBy(t, direct, run) {
				removed, err := direct.Clean(t.Context())
				must(t, err)
				named = append(named, removed.Names...)
			}
			if !slices.ContainsFunc(named, func(l Leftover) bool { return l.Table == runName(run) || l.Prefix == keyPrefix(run) && l.Keys > 0 }) {
				t.Errorf("what run %s left is not among %+v", run, named)
			}
		}
	}
}

func TestTheEmbeddedRedisDyingEndsTheRun(t *testing.T) {
	t.Parallel()
	_, err := midRun(context.Background(), t, storesAt(t, "", ""), func(s *session) { s.embedded.Close() })
	wantError(t, err, "the embedded Redis", "failed during the run")
}

func TestOnlyARunsOwnDataIsRemoved(t *testing.T) {
	t.Parallel()
	cleaning.Lock()
	defer cleaning.Unlock()
	onEveryStore(t, func(t *testing.T, s Stores) {
		if s.db == nil {
			return
		}
		ctx, interrupt := context.WithCancel(context.Background())
		defer interrupt()
		cache, err := dialRedis(ctx, s.redis, "test")
		must(t, err)
		defer cache.close()
		db, err := dialDB(ctx, s.db)
		must(t, err)
		defer db.close()
		others := []string{"theirs", "cachedrill:notes", "cachedrill:0123456789ab:notes", "cachedrill:202401011200:0:1"}
		for _, key := range others {
			must(t, cache.client.Set(ctx, key, 1, time.Hour).Err())
		}
		const list = "cachedrill:202401011200:0:2"
		must(t, cache.client.RPush(ctx, list, 1).Err())
		tables := []string{"cachedrill_notes", "cachedrill_202401011200"}
		for _, name := range tables {
			_, err = db.pool.Exec("CREATE TABLE IF NOT EXISTS " + name + " (n INT)")
			must(t, err)
		}
		run, err := midRun(ctx, t, s, func(session *session) {
			// MariaDB copies the table's comment too.
			_, err := db.pool.Exec("CREATE TABLE IF NOT EXISTS cachedrill_202401011201 (LIKE " + runName(session.run) + ")")
			must(t, err)
			removed, err := s.Clean(context.Background())
			must(t, err)
			want := []Leftover{{Prefix: "cachedrill:202401011200:", Keys: 2}, {Table: "cachedrill_202401011200"}, {Table: "cachedrill_202401011201"}}
			if !slices.Equal(removed.Unmarked, want) {
				t.Errorf("left alone: %+v, want %+v", removed.Unmarked, want)
			}
			if keys, tables := leftBy(t, s, session.run); keys == 0 || tables == 0 || removed.Spared == 0 {
				t.Errorf("of a run under way, --clean left %d keys and %d tables: %+v", keys, tables, removed)
			}
			interrupt()
		})
		if keys, tables := leftBy(t, s, run); !errors.Is(err, context.Canceled) || keys+tables > 0 {
			t.Errorf("an interrupted run left %d keys and %d tables: %v", keys, tables, err)
		}
		for _, key := range others {
			must(t, cache.client.GetDel(t.Context(), key).Err())
		}
		must(t, cache.client.LPop(t.Context(), list).Err())
		for _, name := range append(tables, "cachedrill_202401011201") {
			_, err = db.pool.Exec("DROP TABLE " + name)
			must(t, err)
		}
	})
}

// smallRedis starts a Redis that evicts beyond 8 MB.
func smallRedis(t *testing.T) (Stores, *redis.Client) {
	if _, err := exec.LookPath("redis-server"); err != nil {
		t.Skip("no redis-server")
	}
	folder := t.TempDir()
	socket := filepath.Join(folder, "s")
	process := exec.Command("redis-server", "--port", "0", "--unixsocket", socket, "--dir", folder, "--save", "", "--maxmemory", "8mb", "--maxmemory-policy", "allkeys-lru")
	must(t, process.Start())
	t.Cleanup(func() { _, _ = process.Process.Kill(), process.Wait() })
	quietRedis()
	client := redis.NewClient(&redis.Options{Network: "unix", Addr: socket})
	for began := time.Now(); client.Ping(t.Context()).Err() != nil; time.Sleep(10 * time.Millisecond) {
		if time.Since(began) > time.Minute {
			t.Fatal("redis-server did not start")
		}
	}
	return storesAt(t, "unix://"+socket, ""), client
}

func TestEviction(t *testing.T) {
	t.Parallel()
	s, client := smallRedis(t)
	sized := func(keys int) (warnings string, err error) {
		r, err := s.Study(t.Context(), simtest.Parse(t, fmt.Sprintf(
			"duration: 1s\nruns: 1\ndata: {keys: %d, value_size: 50KiB}\nworkload: {rate: 200/s, popularity: uniform}\n%sstrategies: cache-aside", keys, patient)), nil)
		if err != nil {
			return "", err
		}
		return strings.Join(r.Warnings, " "), nil
	}
	if warnings, err := sized(300); err != nil || !strings.Contains(warnings, "Redis lost entries") {
		t.Errorf("an empty server may evict, with a warning; got %q, %v", warnings, err)
	}
	must(t, client.ConfigResetStat(t.Context()).Err())
	must(t, client.Set(t.Context(), "theirs", 1, 0).Err())
	_, err := sized(300)
	wantError(t, err, "holds other keys", "maxmemory of 8MiB")
	if warnings, err := sized(10); err != nil || strings.Contains(warnings, "Redis lost entries") {
		t.Errorf("a run that fits gave %q, %v", warnings, err)
	}
	if keys, stats := client.Keys(t.Context(), "*").Val(), client.Info(t.Context(), "stats").Val(); !slices.Equal(keys, []string{"theirs"}) || figure(stats, "evicted_keys") > 0 {
		t.Errorf("the server holds %q, and evicted %v", keys, figure(stats, "evicted_keys"))
	}
}
