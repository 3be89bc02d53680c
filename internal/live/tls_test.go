package live

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"
)

var wishesForTLS = strings.Fields(`tls=true tls=skip-verify TLS=1 ssl=true ssl-mode=REQUIRED ssl_mode=VERIFY_IDENTITY sslMode=VERIFY_CA sslmode=require
	sslmode=verify-full useSSL=true useSSL=true&requireSSL=true&verifyServerCertificate=false requiressl=1 ssl_cert_reqs=none skip_verify=true`)

// eavesdrop returns the URL of a way to a server, and a function that returns all that clients have sent on it.
func eavesdrop(t *testing.T, to *url.URL) (through *url.URL, heard func() []byte) {
	listener, target := listen(t), to.Host
	var sent bytes.Buffer
	var all sync.WaitGroup
	all.Go(func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			if far, err := net.Dial("tcp", target); err == nil {
				// A Redis waits for the rest of what it takes for a line.
				_ = far.SetReadDeadline(time.Now().Add(100 * time.Millisecond))
				go func() { _, _ = io.Copy(near, far); _ = near.Close() }()
				_, _ = io.Copy(io.MultiWriter(&sent, far), near)
				_ = far.Close()
			}
		}
	})
	changed := *to
	changed.Host = listener.Addr().String()
	return &changed, func() []byte { _ = listener.Close(); all.Wait(); return sent.Bytes() }
}

// A login starts with the user's name, so if that is never in the clear, neither is the password.
func TestNoLoginIsSentWithoutTheTLSThatWasAskedFor(t *testing.T) {
	t.Parallel()
	const user = "a_name_to_listen_for"
	for _, name := range []string{"REDIS", "POSTGRES", "MARIADB"} {
		u, err := url.Parse(as(t, user, server(t, name)))
		must(t, err)
		for _, options := range append([]string{"sslmode=disable"}, wishesForTLS...) {
			through, heard := eavesdrop(t, u)
			through.RawQuery = options
			wantError(t, pingAt(t, through.String()))
			if inClear := bytes.Contains(heard(), []byte(user)); inClear != (options == "sslmode=disable") {
				t.Errorf("%s with %s: the login was in the clear: %v", name, options, inClear)
			}
		}
	}
}

func TestAMySQLWithoutTLSGetsNoLogin(t *testing.T) {
	// A handshake of protocol 10, whose capabilities are protocol 4.1 and secure connection.
	const greeting = "\x0a5.7\x00\x01\x00\x00\x0012345678\x00\x00\x82"
	for _, options := range wishesForTLS {
		listener, heard := listen(t), make(chan []byte)
		go func() {
			client, _ := listener.Accept()
			fmt.Fprintf(client, "%c\x00\x00\x00%s", len(greeting), greeting)
			sent, _ := io.ReadAll(client)
			heard <- sent
		}()
		_, err := dialDB(t.Context(), storesAt(t, "", "mysql://u:hunter2@"+listener.Addr().String()+"/d?"+options).db)
		if wantError(t, err, "does not support TLS"); len(<-heard) > 0 {
			t.Errorf("%s: something was sent", options)
		}
	}
}

func TestUnclearOptionsAreRefusedWithoutConnecting(t *testing.T) {
	for options, says := range map[string]string{
		"?sslmdoe=require": "sslmdoe", "?sql_mode=ANSI": "sql_mode", "?strict=true": "strict", "?allowFallbackToPlaintext=true&tls=true": "allowFallback",
		"?ssl-mode=REQUIRD": "ssl-mode must be", "?tls": "tls must be", "?requireSSL=maybe": "true or false", "?charset=x%20COLLATE%20y": "charset",
		"?tls=true&sslmode=disable": "contradict", "?sslmode=require&sslmode=disable": "contradict", "?useSSL=true&ssl-mode=PREFERRED": "contradict",
		"?sslmode=verify-full&skip_verify=true": "contradict", "?sslcert=c.pem": "both", "?sslrootcert=/no/such.pem": "/no/such.pem",
		"?tls=true;timeout=1s": "NAME=VALUE", "&tls=true": "NAME=VALUE", "?timeout=1s?tls=true": "NAME=VALUE", "?tls=tru%e": "NAME=VALUE",
	} {
		var s Stores
		wantError(t, s.UseRedis("redis://u:hunter2@h/0"+options), says)
		wantError(t, s.UseDB("postgres://u:hunter2@h/d"+options), says)
		wantError(t, s.UseDB("mysql://u:hunter2@h/d"+options), says)
	}
	wantError(t, new(Stores).UseRedis("rediss://h?ssl=false"), "contradict")
	must(t, new(Stores).UseDB("mysql://u@h/d?charset=utf8mb4&parseTime=true&useSSL=false&verifyServerCertificate=false"))
}

// The servers' certificate is for the name localhost alone, and the Redis wants one from its clients too.
func TestTLS(t *testing.T) {
	t.Parallel()
	tests := map[string]func(*testing.T){}
	for name, encrypted := range map[string]string{
		"REDIS_TLS": "",
		"POSTGRES":  "SELECT version FROM pg_stat_ssl WHERE pid = pg_backend_pid()",
		"MARIADB":   "SELECT variable_value FROM information_schema.session_status WHERE variable_name = 'ssl_version'",
	} {
		tests[name] = func(t *testing.T) {
			at := func(host, options string) string {
				u, err := url.Parse(server(t, name))
				must(t, err)
				u.Host = net.JoinHostPort(host, u.Port())
				u.RawQuery = strings.ReplaceAll(options+"&sslcert=@/cert.pem&sslkey=@/key.pem", "@", server(t, "CERTIFICATES"))
				return u.String()
			}
			wantError(t, pingAt(t, at("localhost", "tls=true")), "unknown authority", "sslrootcert=FILE")
			wantError(t, pingAt(t, at("localhost", "sslmode=verify-ca&sslrootcert=@/other-ca.pem")), "unknown authority")
			wantError(t, pingAt(t, at("127.0.0.1", "tls=true&ssl-ca=@/ca.pem")), "127.0.0.1", "verify-ca")
			must(t, pingAt(t, at("127.0.0.1", "ssl-mode=VERIFY_CA&ssl-ca=@/ca.pem")))
			must(t, pingAt(t, at("127.0.0.1", "ssl-mode=REQUIRED")))
			verified := at("localhost", "tls=true&sslrootcert=@/ca.pem")
			if encrypted == "" {
				wantCleanRun(t, storesAt(t, verified, ""))
				return
			}
			s := storesAt(t, "", verified)
			if wantCleanRun(t, s); !strings.HasPrefix(askDB(t, s, encrypted), "TLS") {
				t.Error("the connection is not encrypted")
			}
		}
	}
	atOnce(t, tests)
}
