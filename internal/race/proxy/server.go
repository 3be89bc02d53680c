// Package proxy stands in for Redis. It hands each command that touches data to its owner, who decides when the
// command takes effect and when its reply is sent.
package proxy

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"net"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/alicebob/miniredis/v2/proto"
	"github.com/alicebob/miniredis/v2/server"
	"github.com/redis/go-redis/v9"
)

// Server accepts the service's connections.
type Server struct {
	*Store
	listener net.Listener
	ops      chan *Op
	stop     context.CancelFunc
	signsIn  bool // it logs in to Redis for the service, and accepts any password from it

	connected, tracking, listeners atomic.Bool
}

// Listen starts a proxy for a real Redis, or for an embedded one if that is nil.
func Listen(ctx context.Context, address string, real *redis.Options) (*Server, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; give --listen a free address", err)
	}
	s := &Server{listener: listener, ops: make(chan *Op, backlog), Store: newStore(real)}
	// Whoever comes from another machine must know the real password.
	s.signsIn = real == nil || listener.Addr().(*net.TCPAddr).IP.IsLoopback()
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	s.stop = stop
	if real == nil {
		err = s.embed()
	}
	if err == nil {
		err = s.client(s.options.DB).Ping(ctx).Err()
	}
	if err != nil {
		_ = s.Close() // there is nothing to remove yet
		return nil, fmt.Errorf("cannot use the Redis at %s: %w", s.options.Addr, err)
	}
	go func() {
		for {
			service, err := listener.Accept()
			if err != nil {
				return
			}
			s.connected.Store(true)
			go s.serve(serving, service)
		}
	}()
	return s, nil
}

func (s *Server) embed() error {
	m := miniredis.NewMiniRedis()
	if err := m.StartAddr("127.0.0.1:0"); err != nil {
		return err
	}
	m.ClockTTL(true)
	m.Server().SetPreHook(answerHandshake)
	s.embedded, s.options.Addr = m, m.Addr()
	return nil
}

// answerHandshake answers what clients ask when they connect and miniredis does not know.
func answerHandshake(peer *server.Peer, name string, args ...string) (answered bool) {
	switch command := append(Command{name}, args...); {
	case command.Is("INFO"):
		peer.WriteBulk("# Server\r\nredis_version:7.0.0\r\nredis_mode:standalone\r\n# Memory\r\nmaxmemory_policy:noeviction\r\n" +
			"# Persistence\r\nloading:0\r\n# Replication\r\nrole:master\r\n# Cluster\r\ncluster_enabled:0\r\n")
	case command.Is("CONFIG") && command.has("GET"):
		peer.WriteMapLen(0)
	case command.Is("CLIENT") && command.has("ID"):
		peer.WriteInt(1)
	case command.Is("CLIENT") && (command.has("SETINFO") || command.has("NO-EVICT") || command.has("NO-TOUCH")), command.Is("CONFIG", "READONLY"):
		peer.WriteOK()
	default:
		return false
	}
	return true
}

// dial opens a connection to Redis, in the database of its URL.
func (s *Server) dial(ctx context.Context) (net.Conn, error) {
	o := s.client(s.options.DB).Options()
	upstream, err := o.Dialer(ctx, o.Network, o.Addr)
	if err != nil {
		return nil, err
	}
	var first []Command
	if o.Password != "" && s.signsIn {
		first = append(first, Command{"AUTH", cmp.Or(o.Username, "default"), o.Password})
	}
	if o.DB != 0 && s.signsIn {
		first = append(first, Command{"SELECT", strconv.Itoa(o.DB)})
	}
	for _, command := range first {
		_ = proto.Write(upstream, command) // if it fails, so does the read
		if reply, err := readReply(bufio.NewReader(upstream)); err != nil || strings.HasPrefix(reply, "-") {
			upstream.Close()
			return nil, fmt.Errorf("%s failed", command.Name())
		}
	}
	return upstream, nil
}

// Address returns where the proxy listens.
func (s *Server) Address() string { return s.listener.Addr().String() }

// Ops yields what the service sends. Each op waits until it is run and delivered.
func (s *Server) Ops() <-chan *Op { return s.ops }

// Connected reports whether anything has ever connected.
func (s *Server) Connected() bool { return s.connected.Load() }

// Tracking reports whether a client has turned on client-side caching.
func (s *Server) Tracking() bool { return s.tracking.Load() }

// HasListeners reports whether a client has subscribed or waited on a list, so that a command alone can start work.
func (s *Server) HasListeners() bool { return s.listeners.Load() }

// Close ends all connections, and removes the keys that the search has made.
func (s *Server) Close() error {
	s.listener.Close()
	s.stop()
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	return s.close(ctx)
}

// firstDB returns the database in which a connection starts.
func (s *Server) firstDB() int {
	if s.signsIn {
		return s.options.DB
	}
	return 0
}
