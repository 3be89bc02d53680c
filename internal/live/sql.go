package live

// This file reaches a database, and knows how the three kinds differ.

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// ErrNoSQLite is the error of a build that cannot embed a database.
var ErrNoSQLite = errors.New("the embedded database, SQLite, is missing: this cachedrill was built without cgo; " +
	"give a PostgreSQL or MySQL with --db URL, or build with CGO_ENABLED=1 and a C compiler")

type dialect struct {
	id, blob       string // column types
	engine         string
	numbered       bool   // its placeholders are $1, $2
	returning      bool   // an update can return a column
	orNothing      string // makes an insert leave a row that is there
	lock           string // takes a lock of that name for as long as the connection lasts, if it is free
	comment        string // ends a CREATE TABLE; it takes the table's name and its comment
	tables         string // lists the tables with their comments
	limit, clients string // each gives a name and a number of connections
	readOnly       string // gives a setting's name, and "off" if the server takes writes
	privileges     string // that a run needs
}

var (
	postgres = dialect{
		id: "BIGINT", blob: "BYTEA", numbered: true, returning: true, orNothing: "ON CONFLICT DO NOTHING",
		lock: "SELECT pg_try_advisory_lock(hashtext($1))",
		tables: "SELECT relname, coalesce(obj_description(c.oid, 'pg_class'), '') FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace " +
			"WHERE nspname = current_schema() AND relkind IN ('r', 'p') ORDER BY 1",
		// Statements that are sent together share a transaction, so no kill leaves the table without its comment.
		comment: "; COMMENT ON TABLE %s IS '%s'",
		limit:   "SELECT '', current_setting('max_connections')", clients: "SELECT '', sum(numbackends) FROM pg_stat_database",
		readOnly: "SELECT 'transaction_read_only', current_setting('transaction_read_only')", privileges: "CREATE and USAGE on the first schema of its search_path",
	}
	// INSERT IGNORE would take a shared lock, and two writers that then update would deadlock.
	mySQL = dialect{
		id: "BIGINT", blob: "LONGBLOB", engine: " ENGINE=InnoDB", orNothing: "ON DUPLICATE KEY UPDATE id = id",
		lock:    "SELECT GET_LOCK(?, 0)",
		tables:  "SELECT table_name, coalesce(table_comment, '') FROM information_schema.tables WHERE table_schema = DATABASE() ORDER BY 1",
		comment: " COMMENT='%[2]s'",
		limit:   "SHOW GLOBAL VARIABLES LIKE 'max_connections'", clients: "SHOW GLOBAL STATUS LIKE 'Threads_connected'",
		readOnly: "SHOW GLOBAL VARIABLES LIKE 'read_only'", privileges: "CREATE, DROP, SELECT, INSERT and UPDATE on the database",
	}
	sqlite = dialect{id: "INTEGER", blob: "BLOB", returning: true, orNothing: "ON CONFLICT DO NOTHING"}
)

// bind gives a statement the dialect's placeholders.
func (d dialect) bind(statement string) string {
	if !d.numbered {
		return statement
	}
	parts := strings.Split(statement, "?")
	for i := 1; i < len(parts); i++ {
		parts[i] = "$" + strconv.Itoa(i) + parts[i]
	}
	return strings.Join(parts, "")
}

// sqlServer is a database.
type sqlServer struct {
	*address
	dialect
	pool     *sql.DB
	lockConn *sql.Conn // holds named locks; nil for SQLite
}

// dialDB connects. With no address it makes an SQLite in memory.
func dialDB(ctx context.Context, a *address) (*sqlServer, error) {
	if a == nil {
		if !hasSQLite {
			return nil, ErrNoSQLite
		}
		pool, err := sql.Open("sqlite3", ":memory:")
		if err != nil {
			return nil, err
		}
		pool.SetMaxOpenConns(1) // another connection would be another database
		return &sqlServer{address: &address{product: "the embedded SQLite"}, dialect: sqlite, pool: pool}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, serverTimeout)
	defer cancel()
	s, err := logIn(ctx, a, nil)
	if err != nil || s.dialect != postgres {
		return s, err
	}
	// At a stricter level, one of two concurrent updates of a row fails. The level is asked for at the login, and only where
	// it differs: behind a pooler such as PgBouncer, a SET would stay on a connection that other clients get.
	const setting, wanted = "default_transaction_isolation", "read committed"
	var level string
	if err = s.lockConn.QueryRowContext(ctx, "SHOW "+setting).Scan(&level); err == nil && level == wanted {
		return s, nil
	}
	if s.close(); err != nil {
		return nil, a.wrapError(err)
	}
	return logIn(ctx, a, map[string]string{setting: wanted})
}

func logIn(ctx context.Context, a *address, settings map[string]string) (*sqlServer, error) {
	made, dialect, err := connector(a, settings)
	if err != nil {
		return nil, err
	}
	s := &sqlServer{address: a, dialect: dialect, pool: sql.OpenDB(made)}
	if s.lockConn, err = s.pool.Conn(ctx); err != nil {
		err = cannotConnect(err)
	} else {
		err = s.checkWritable(ctx)
	}
	if err != nil {
		s.close()
		return nil, s.wrapError(err)
	}
	return s, nil
}

func (s *sqlServer) close() {
	if s.lockConn != nil {
		_ = s.lockConn.Close()
	}
	_ = s.pool.Close()
}

// checkSlots fails if so many more connections would lock the server's other clients out.
func (s *sqlServer) checkSlots(ctx context.Context, wanted int) error {
	const spare = 10
	if s.lockConn == nil {
		return nil
	}
	var name string
	var limit, used int
	err := cmp.Or(s.lockConn.QueryRowContext(ctx, s.limit).Scan(&name, &limit), s.lockConn.QueryRowContext(ctx, s.clients).Scan(&name, &used))
	if err == nil && used+wanted+spare > limit {
		return fmt.Errorf("%d of its %d connections are in use, and %d more would leave under %d for others; lower db.connections", used, limit, wanted, spare)
	}
	return err
}

// open makes connections beforehand, so that no query waits for a handshake.
func (s *sqlServer) open(ctx context.Context, connections int) error {
	if s.lockConn == nil {
		return nil
	}
	s.pool.SetMaxOpenConns(connections + 1)
	s.pool.SetMaxIdleConns(connections)
	for i := range connections {
		connection, err := s.pool.Conn(ctx)
		if err != nil {
			return fmt.Errorf("it gave only %d of %d connections: %w", i, connections, err)
		}
		defer connection.Close()
	}
	return nil
}

// claim takes the lock that marks a run as alive, and reports whether it was free.
func (s *sqlServer) claim(ctx context.Context, table string) (free bool, err error) {
	if s.lockConn == nil {
		return true, nil
	}
	err = s.lockConn.QueryRowContext(ctx, s.lock, table).Scan(&free)
	return free, err
}

func (s *sqlServer) drop(ctx context.Context, table string) error {
	_, err := s.pool.ExecContext(ctx, "DROP TABLE IF EXISTS "+table)
	return err
}
