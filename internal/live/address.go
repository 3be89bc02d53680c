// Package live runs a scenario on real stores: Redis, an SQL database and ristretto. The requests,
// the strategy, the faults and the measurements are the simulator's own, on the wall clock.
package live

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"
)

// Stores says which servers to use. The zero value stands for the embedded ones.
type Stores struct {
	redis, db *address
	query     string // run with each read, or empty
}

// address is a server's URL. Only its library sees the password.
type address struct {
	url     *url.URL
	options url.Values
	product string
	secrets []string
}

var (
	redisProducts = map[string]string{"redis": "Redis", "rediss": "Redis", "unix": "Redis", "valkey": "Valkey", "valkeys": "Valkey"}
	dbProducts    = map[string]string{"postgres": "PostgreSQL", "postgresql": "PostgreSQL", "mysql": "MySQL", "mariadb": "MariaDB"}
)

// UseRedis takes a Redis in place of the embedded one.
func (s *Stores) UseRedis(text string) (err error) {
	if s.redis, err = parseAddress(text, redisProducts, "redis://:PASSWORD@HOST:6379/0, or rediss:// for TLS"); err == nil {
		_, err = redisOptions(s.redis)
	}
	return err
}

// RedisOptions reads a Redis URL as UseRedis does.
func RedisOptions(text string) (*redis.Options, error) {
	var s Stores
	if err := s.UseRedis(text); err != nil {
		return nil, err
	}
	return redisOptions(s.redis)
}

// UseDB takes a database in place of the embedded one.
func (s *Stores) UseDB(text string) (err error) {
	if s.db, err = parseAddress(text, dbProducts, "postgres://USER:PASSWORD@HOST:5432/DATABASE or mysql://USER:PASSWORD@HOST:3306/DATABASE"); err == nil {
		_, _, err = connector(s.db, nil)
	}
	return err
}

// Embedded reports whether no server was given.
func (s Stores) Embedded() bool { return s == Stores{} }

// Names returns what the cache and the database are called in a report.
func (s Stores) Names() (cache, db string) {
	cache, db = "embedded miniredis", "embedded SQLite"
	if s.redis != nil {
		cache = s.redis.String()
	}
	if s.db != nil {
		db = s.db.String()
	}
	return cache, db
}

// Flags returns the flags that name the servers, without passwords or options.
func (s Stores) Flags() (words []string) {
	if s.redis != nil {
		words = append(words, "--redis", s.redis.public())
	}
	if s.db != nil {
		words = append(words, "--db", s.db.public())
	}
	if s.query != "" {
		words = append(words, "--query", s.query)
	}
	return words
}

// parseAddress never quotes the text: in a malformed URL any part may be the password.
func parseAddress(text string, products map[string]string, example string) (*address, error) {
	u, err := url.Parse(strings.TrimSpace(text))
	if scheme, _, _ := strings.Cut(text, "://"); strings.Contains(scheme, "sentinel") && products["redis"] != "" {
		return nil, errSentinelURL
	}
	if err != nil || products[u.Scheme] == "" || u.Opaque != "" || u.Fragment != "" || strings.Contains(u.EscapedPath()+u.RawQuery, "@") {
		return nil, fmt.Errorf("expected a URL such as %s; in a password, write @ / ? # %% as %%40 %%2F %%3F %%23 %%25", example)
	}
	a := &address{url: u, product: products[u.Scheme]}
	if a.options, err = parseOptions(u); err != nil {
		return nil, err
	}
	if password, _ := u.User.Password(); password != "" {
		a.secrets = append(a.secrets, password)
	} else if u.User != nil && products["redis"] != "" {
		// redis-cli takes a lone word before the @ for the password.
		a.secrets = append(a.secrets, u.User.Username())
		u.User = url.UserPassword("", u.User.Username())
	}
	for name, values := range a.options {
		if strings.Contains(strings.ToLower(name), "pass") {
			a.secrets = append(a.secrets, values...)
		}
	}
	a.secrets = slices.DeleteFunc(a.secrets, func(secret string) bool { return secret == "" })
	return a, nil
}

var errSentinelURL = errors.New("a Sentinel's URL is not supported: give the primary's, which SENTINEL GET-MASTER-ADDR-BY-NAME tells")

// parseOptions drops nothing, where net/url would: a mistyped option may be the one that asks for TLS.
func parseOptions(u *url.URL) (url.Values, error) {
	options, err := url.ParseQuery(strings.ReplaceAll(u.RawQuery, "+", "%2B")) // a plus is itself, as in libpq
	if err != nil || strings.Contains(u.RawQuery, "?") || strings.Contains(u.EscapedPath()+u.Host, "=") {
		return nil, errors.New("write the URL's options as ?NAME=VALUE&NAME=VALUE; in a value, write ; ? % as %3B %3F %25")
	}
	return options, nil
}

// with returns the URL with other options.
func (a *address) with(options url.Values) *url.URL {
	u := *a.url
	u.RawQuery = strings.ReplaceAll(options.Encode(), "+", "%20")
	return &u
}

func (a *address) String() string {
	if a.url == nil {
		return a.product
	}
	if a.url.Host == "" {
		return a.product + " on this machine"
	}
	return a.product + " at " + a.url.Host
}

func (a *address) public() string {
	u := url.URL{Scheme: a.url.Scheme, Host: a.url.Host, Path: a.url.Path}
	if name := a.url.User.Username(); name != "" {
		u.User = url.User(name)
	}
	return u.String()
}

// wrapError names the server in an error, and takes out any password that a library or a server quoted.
func (a *address) wrapError(err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	text := strings.Join(strings.Fields(err.Error()), " ")
	for _, secret := range a.secrets {
		for _, spelling := range []string{secret, url.QueryEscape(secret), url.PathEscape(secret)} {
			text = strings.ReplaceAll(text, strings.Join(strings.Fields(spelling), " "), "***")
		}
	}
	return fmt.Errorf("%s: %s", a, text)
}
