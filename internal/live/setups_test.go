package live

// These tests use servers as people have set them up.

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/live/paced"
	"github.com/cachedrill/cachedrill/internal/simtest"
	"github.com/cachedrill/cachedrill/rows"
)

// contended has writers meet on one row, in transactions, and sends scripts to the cache.
const contended = "duration: 1s\ndata: {keys: 1}\nworkload: {rate: 200/s, mix: {read: 50%, update: 50%}}\n" + patient + "strategies: lease"

func wantCleanRun(t *testing.T, s Stores) {
	t.Helper()
	if live, _ := both(t, s, contended); get(live, "error_ratio") != 0 || get(live, "db_writes") < 50 {
		t.Errorf("an error ratio of %v, and %v writes", get(live, "error_ratio"), get(live, "db_writes"))
	}
}

// as returns a server's URL for another user, who has the same password.
func as(t *testing.T, user, at string) string {
	u, err := url.Parse(at)
	must(t, err)
	password, _ := u.User.Password()
	u.User = url.UserPassword(user, password)
	return u.String()
}

// redisUser adds a user to every node, and returns its URL.
func redisUser(t *testing.T, at, name string, rules []string) string {
	var s Stores
	must(t, s.UseRedis(at))
	admin, err := dialRedis(t.Context(), s.redis, "test")
	must(t, err)
	defer admin.close()
	nodes, err := admin.primaries(t.Context())
	must(t, err)
	for _, node := range nodes {
		must(t, node.ACLSetUser(t.Context(), name, append([]string{"reset", "on", ">" + s.redis.secrets[0]}, rules...)...).Err())
	}
	return as(t, name, at)
}

func TestTheDocumentedACLIsEnough(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../docs/live.md")
	if must(t, err); !strings.Contains(string(page), redisPermissions) {
		t.Errorf("docs/live.md lacks %s", redisPermissions)
	}
	cleaning.Lock()
	defer cleaning.Unlock()
	tests := map[string]func(*testing.T){}
	for name, path := range map[string]string{"REDIS": "/3", "CLUSTER": "", "VALKEY": ""} {
		tests[name] = func(t *testing.T) {
			s := storesAt(t, redisUser(t, server(t, name)+path, "documented", strings.Fields(redisPermissions)), "")
			wantCleanRun(t, s)
			_, err := s.Calibrate(t.Context(), Trial{ValueSize: 1 << 20, Step: time.Millisecond, Connections: 1})
			must(t, err)
			_, err = s.Clean(t.Context())
			must(t, err)
		}
	}
	atOnce(t, tests)
}

func TestAMissingPermissionIsNamedBeforeTheRun(t *testing.T) {
	t.Parallel()
	all := strings.Fields(redisPermissions)
	for i, rule := range all {
		if rule != "+client|list" && rule != "+cluster|slots" { // for --clean, and for a cluster
			wantError(t, pingAt(t, redisUser(t, server(t, "REDIS")+"/3", "lacking", slices.Delete(slices.Clone(all), i, i+1))), redisPermissions)
		}
	}
	for name, users := range map[string][]string{"POSTGRES": {"reader"}, "MARIADB": {"reader", "no_drop", "no_update"}} {
		for _, user := range users {
			err := pingAt(t, as(t, user, server(t, name)))
			if wantError(t, err, "a run needs a user with CREATE"); strings.Contains(err.Error(), "left behind") {
				t.Errorf("%s on %s: %v", user, name, err)
			}
		}
	}
}

func TestServersThatTakeNoWritesAreRefused(t *testing.T) {
	t.Parallel()
	primary, err := url.Parse(server(t, "REDIS"))
	must(t, err)
	wantError(t, pingAt(t, server(t, "SENTINEL")), "is a Sentinel", "main is at "+primary.Host)
	wantError(t, pingAt(t, server(t, "REPLICA")), "is a replica", primary.Host)
	wantError(t, pingAt(t, server(t, "POSTGRES")+"&options=-c%20default_transaction_read_only%3Don"), "replica or read-only")
}

func TestASentinelsURLIsRefused(t *testing.T) {
	for _, text := range []string{"redis+sentinel://:hunter2@a:26379,b:26379/main", "redis-sentinel://hunter2@a#main", "redis://:hunter2@a?master_name=main"} {
		wantError(t, new(Stores).UseRedis(text), "give the primary's")
	}
}

// The user strict is serializable by default, and on MariaDB has autocommit off. It has only the documented privileges.
func TestAServersIsolationLevelDoesNotMatter(t *testing.T) {
	t.Parallel()
	tests := map[string]func(*testing.T){}
	for name, c := range map[string]struct{ server, user, options, query, want string }{
		"serializable":    {"POSTGRES", "strict", "", "SHOW transaction_isolation", "read committed"},
		"repeatable read": {"POSTGRES", "drill", `&options=-c%20default_transaction_isolation%3Drepeatable%5C%20read`, "SHOW transaction_isolation", "read committed"},
		"MariaDB":         {"MARIADB", "strict", "", "SELECT concat(@@tx_isolation, @@autocommit + 0)", "REPEATABLE-READ1"},
	} {
		tests[name] = func(t *testing.T) {
			s := storesAt(t, "", as(t, c.user, server(t, c.server))+c.options)
			wantCleanRun(t, s)
			if got := askDB(t, s, c.query); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		}
	}
	atOnce(t, tests)
}

func askDB(t *testing.T, s Stores, query string) (answer string) {
	db, err := dialDB(t.Context(), s.db)
	must(t, err)
	defer db.close()
	must(t, db.pool.QueryRowContext(t.Context(), query).Scan(&answer))
	return answer
}

func TestCommandsKeepTheirOrderWhenScriptsAreFlushed(t *testing.T) {
	t.Parallel()
	onEveryStore(t, func(t *testing.T, s Stores) {
		must(t, s.with(t.Context(), func(run *session) error {
			must(t, run.openCache(0))
			add := calls.Command{Verb: calls.Add, Value: rows.Value{Number: 1}, TTL: time.Minute}
			get := calls.Command{Verb: calls.Get}
			idle, sum := &connection{last: map[rows.Key]int{}}, int64(0)
			for _, commands := range [][]calls.Command{{add}, {add, get, add}, {get, add, add, get}} {
				must(t, run.client.ScriptFlush(context.Background()).Err())
				var orders []queued
				for _, command := range commands {
					orders = append(orders, queued{command: command, done: func(paced.Reply) {}})
				}
				replies, err := run.exchange(idle, orders, slices.Repeat([]string{run.cache.name(0, 0)}, len(orders)), 0)
				must(t, err)
				for i, reply := range replies {
					if commands[i].Verb == calls.Add {
						sum++
					}
					if reply.Value.Number != sum {
						t.Errorf("command %d of %d gave %d, want %d", i, len(replies), reply.Value.Number, sum)
					}
				}
			}
			return nil
		}))
	})
}

func TestAServerThatWouldRefuseWritesWhenFullIsRefused(t *testing.T) {
	t.Parallel()
	s, client := smallRedis(t)
	for _, c := range []struct{ policy, ttl, refusal string }{
		{"noeviction", "1h", "noeviction"}, {"volatile-lru", "never", "volatile-lru"}, {"volatile-lru", "1h", ""},
	} {
		must(t, client.ConfigSet(t.Context(), "maxmemory-policy", c.policy).Err())
		_, err := s.Study(t.Context(), simtest.Parse(t, fmt.Sprintf(
			"duration: 1s\nruns: 1\ndata: {keys: 300, value_size: 50KiB}\nworkload: {rate: 100/s, popularity: uniform}\n%sstrategies: [{pattern: cache-aside, ttl: %s}]", patient, c.ttl)), nil)
		if c.refusal == "" {
			must(t, err)
		} else {
			wantError(t, err, c.refusal, "allkeys-lru")
		}
		if left, err := client.DBSize(t.Context()).Result(); left > 0 || err != nil {
			t.Errorf("%d keys are left: %v", left, err)
		}
	}
}
