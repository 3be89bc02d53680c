package live

// This file finds out, before a run stores anything, whether a server will let it work and clean up.

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/redis/go-redis/v9"
)

// redisPermissions is the ACL of docs/live.md.
const redisPermissions = "~cachedrill:* +ping +info +select +scan +client|setname +client|list +cluster|slots +eval +evalsha " +
	"+get +getrange +set +setrange +del +unlink +type +persist +pexpire"

var watchedPrimary = regexp.MustCompile(`name=([^,]*),.*address=([^,]*)`)

// refuseSentinel takes the answer to INFO, in which a Sentinel lists the primaries that it watches.
func refuseSentinel(info string) error {
	if field(info, "redis_mode") != "sentinel" && field(info, "server_mode") != "sentinel" {
		return nil
	}
	var primaries string
	for _, match := range watchedPrimary.FindAllStringSubmatch(info, -1) {
		primaries += fmt.Sprintf("; %s is at %s", match[1], match[2])
	}
	return fmt.Errorf("it is a Sentinel, which holds no keys: give the primary's URL%s", primaries)
}

// checkWritable tries every command of a run on a key that does not exist, in forms that do not make it.
func (r *redisServer) checkWritable(ctx context.Context, run string) error {
	if _, cluster := r.client.(*redis.ClusterClient); !cluster && field(r.info, "role") == "slave" {
		return fmt.Errorf("it is a replica, and a run must write: give the URL of its primary, which is at %s:%s", field(r.info, "master_host"), field(r.info, "master_port"))
	}
	key, tries := keyPrefix(run)+"0:0", r.client.Pipeline()
	tries.Get(ctx, key)
	tries.GetRange(ctx, key, 0, 0)
	tries.SetXX(ctx, key, "", 0)
	tries.SetRange(ctx, key, 0, "")
	tries.Del(ctx, key)
	tries.Unlink(ctx, key)
	tries.Type(ctx, key)
	tries.Persist(ctx, key)
	tries.PExpire(ctx, key, serverTimeout)
	commandsScript.Eval(ctx, tries, []string{key}, "none", "")
	commandsScript.EvalSha(ctx, tries, []string{key}, "none", "")
	tried, _ := tries.Exec(ctx) // each command has its error
	for _, command := range append(tried, r.client.Scan(ctx, 0, key, 1)) {
		if err := ignoreNil(command.Err()); err != nil && !lostScript(err) {
			return fmt.Errorf("a run needs %s, which it refuses: %w", strings.ToUpper(command.Name()), withPermissions(err))
		}
	}
	return nil
}

func withPermissions(err error) error {
	if strings.Contains(err.Error(), "NOPERM") {
		return fmt.Errorf("%w; live needs a user with %s", err, redisPermissions)
	}
	return err
}

// checkWritable refuses a replica, even if this user may write to it.
func (s *sqlServer) checkWritable(ctx context.Context) error {
	var name, readOnly string
	if err := s.lockConn.QueryRowContext(ctx, s.readOnly).Scan(&name, &readOnly); err != nil || strings.EqualFold(readOnly, "off") {
		return err
	}
	return fmt.Errorf("it is a replica or read-only (%s is %s), and a run must make a table: give the URL of a primary", name, readOnly)
}

// createChecked makes the table only if it can be dropped again, and tries each kind of statement on no rows.
func (t *table) createChecked(ctx context.Context) error {
	err := t.drop(ctx, t.name)
	if err == nil {
		err = t.create(ctx)
		t.made = !refusedByServer(err)
	}
	for _, statement := range []string{"INSERT INTO %[1]s SELECT * FROM %[1]s", "UPDATE %s SET commits = 0 WHERE id = 0"} {
		if err == nil {
			_, err = t.pool.ExecContext(ctx, fmt.Sprintf(statement, t.name))
		}
	}
	if refusedByServer(err) {
		return fmt.Errorf("%w; a run needs a user with %s", err, t.privileges)
	}
	return err
}
