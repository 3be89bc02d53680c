package live

// This file turns a database's URL into its driver's settings. Both drivers would pass an option
// that they do not know to the server, after logging in. It may be a misspelt wish for TLS, so only listed options are taken.

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

var (
	postgresOptions = strings.Fields(`application_name channel_binding client_encoding connect_timeout dbname default_query_exec_mode
		default_transaction_isolation description_cache_capacity host krbspn krbsrvname lock_timeout max_protocol_version min_protocol_version
		options passfile password port require_auth search_path service servicefile sslcertmode sslnegotiation sslpassword sslsni
		statement_cache_capacity statement_timeout target_session_attrs TimeZone timezone user`)
	mySQLOptions = strings.Fields(`allowCleartextPasswords allowNativePasswords allowOldPasswords charset checkConnLiveness collation compress
		connectionAttributes interpolateParams loc maxAllowedPacket parseTime readTimeout rejectReadOnly timeout writeTimeout`)
)

func onlyKnown(options url.Values, known []string) error {
	for _, name := range slices.Sorted(maps.Keys(options)) {
		if !slices.Contains(known, name) {
			return fmt.Errorf("unknown option %q; there are sslmode, sslrootcert, sslcert, sslkey, %s", name, strings.Join(known, ", "))
		}
	}
	return nil
}

// connector contacts nothing. The settings go to a PostgreSQL with the login.
func connector(a *address, settings map[string]string) (made driver.Connector, d dialect, err error) {
	if a.product == "PostgreSQL" {
		made, err = postgresConnector(a, settings)
		return made, postgres, a.wrapError(err)
	}
	made, err = mySQLConnector(a)
	return made, mySQL, a.wrapError(err)
}

func postgresConnector(a *address, settings map[string]string) (driver.Connector, error) {
	options := maps.Clone(a.options)
	on := tlsVerifyFull
	if options.Has("ssl") || options.Has("requiressl") {
		on = tlsRequire // as libpq has it
	}
	secure, err := takeTLS(options, false, on)
	if err = cmp.Or(err, onlyKnown(options, postgresOptions)); err != nil {
		return nil, err
	}
	for name, value := range map[string]string{"sslmode": string(secure.mode), "sslrootcert": secure.ca, "sslcert": secure.cert, "sslkey": secure.key} {
		if value != "" {
			options.Set(name, value)
		}
	}
	config, err := pgx.ParseConfig(a.with(options).String())
	if bad, ok := errors.AsType[*pgconn.ParseConfigError](err); ok {
		bad.ConnString = a.public()
	}
	if err != nil {
		return nil, err
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, serverTimeout)
	maps.Copy(config.RuntimeParams, settings)
	return stdlib.GetConnector(*config), nil
}

func mySQLConnector(a *address) (driver.Connector, error) {
	u, options := a.url, maps.Clone(a.options)
	secure, err := takeTLS(options, false, tlsVerifyFull)
	if err = cmp.Or(err, onlyKnown(options, mySQLOptions)); err != nil {
		return nil, err
	}
	// The driver would paste a charset into a statement. Without one it uses utf8mb4.
	if options.Has("charset") && !strings.HasPrefix(plain(options.Get("charset")), "utf8") {
		return nil, errors.New("the option charset must be utf8mb4 or utf8")
	}
	options.Del("charset")
	config, err := mysql.ParseDSN("/?" + options.Encode())
	if err != nil {
		return nil, err
	}
	if config.DBName = strings.TrimPrefix(u.Path, "/"); config.DBName == "" {
		return nil, errors.New("the URL needs a database, as in mysql://USER:PASSWORD@HOST:3306/DATABASE")
	}
	if config.TLS, err = secure.config(u.Hostname()); err != nil {
		return nil, err
	}
	config.AllowFallbackToPlaintext = secure.optional()
	config.User, config.Addr = u.User.Username(), u.Host
	config.Passwd, _ = u.User.Password()
	config.InterpolateParams, config.Logger = true, &mysql.NopLogger{} // one round trip a query
	config.Timeout = cmp.Or(config.Timeout, serverTimeout)
	made, err := mysql.NewConnector(config)
	return mySQLSessions{made}, err
}

// refusedByServer tells a database's own error from a connection's, after which a statement may have taken effect.
func refusedByServer(err error) bool {
	_, byPostgres := errors.AsType[*pgconn.PgError](err)
	_, byMySQL := errors.AsType[*mysql.MySQLError](err)
	return byPostgres || byMySQL
}

// mySQLSessions gives each connection InnoDB's defaults, whatever the server's are.
// READ COMMITTED would fail on a server that logs statements.
type mySQLSessions struct{ driver.Connector }

func (c mySQLSessions) Connect(ctx context.Context) (driver.Conn, error) {
	connection, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	for _, statement := range []string{"SET autocommit = 1", "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ"} {
		if _, err := connection.(driver.ExecerContext).ExecContext(ctx, statement, nil); err != nil {
			_ = connection.Close()
			return nil, err
		}
	}
	return connection, nil
}
