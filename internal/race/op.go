package race

import (
	"crypto/sha1"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/cachedrill/cachedrill/internal/race/proxy"
)

// op is a step of the service in Redis, with what the search knows about it.
type op struct {
	*proxy.Op
	signature  string // the same for the same command in any request
	executed   bool
	at         int  // its place in the trace, once executed
	move       int  // and among the moves
	background bool // its client had been answered when it was executed
}

var varying = regexp.MustCompile(`(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[a-z0-9]{20,}|[0-9a-f]{12,}|\d+`)

// shape is a key without the parts that may differ between requests: numbers, and long random names.
func shape(key proxy.Key) string { return varying.ReplaceAllString(key.Name, "#") }

func newOp(sent *proxy.Op) *op {
	var parts []string
	for _, c := range sent.Commands {
		parts = append(parts, commandName(c))
		switch {
		case len(c) < 2:
		case c.Is("EVAL", "EVAL_RO"):
			parts = append(parts, fmt.Sprintf("%x", sha1.Sum([]byte(c[1])))) // as EVALSHA names it
		case c.IsScript():
			parts = append(parts, strings.ToLower(c[1]))
		}
	}
	for _, key := range sent.Keys {
		parts = append(parts, shape(key))
	}
	return &op{Op: sent, signature: strings.Join(parts, " ")}
}

func commandName(c proxy.Command) string {
	switch {
	case c.IsScript():
		return strings.Replace(c.Name(), "SHA", "", 1)
	case c.HasOption("NX"):
		return "SET NX"
	case c.HasOption("XX"):
		return "SET XX"
	}
	return c.Name()
}

// name is the op's commands, without keys or values.
func (o *op) name() string {
	var names []string
	for _, c := range o.Commands {
		names = append(names, commandName(c))
	}
	if len(names) > 1 || o.Watched {
		return "MULTI " + strings.Join(slices.Compact(names), "+")
	}
	return names[0]
}

// outcome tells apart the answers after which a client may act differently.
func (o *op) outcome() string {
	found := slices.ContainsFunc(o.Effects, func(e proxy.Effect) bool { return e.Before.Exists })
	return fmt.Sprint(found, o.Changed(), o.Failed())
}

func (o *op) deletes() bool { return o.Has("DEL", "UNLINK", "HDEL", "GETDEL") }

// counts reports whether the op adds to a counter.
func (o *op) counts() bool { return o.Has("INCR", "INCRBY", "DECR", "DECRBY", "HINCRBY", "ZADD") }

// conditional reports whether the op can check and change in one step.
func (o *op) conditional() bool { return o.Watched || o.HasScript() }

func (o *op) touches(shapes map[string]bool) bool {
	return slices.ContainsFunc(o.Keys, func(key proxy.Key) bool { return shapes[shape(key)] })
}

var unsupportedReply = regexp.MustCompile(`(?i)^-.*(unknown (redis )?command|compiling|non-table object|nonexistent global|not supported|unsupported|syntax error)`)
