package proxy

// This file knows what the proxy needs of Redis's commands: which name keys, and which wait.

import (
	"slices"
	"strconv"
	"strings"
)

// Command is a command's name, in upper case, and its arguments.
type Command []string

// Name returns the command's name.
func (c Command) Name() string { return c[0] }

// Is reports whether the command has one of some names.
func (c Command) Is(names ...string) bool { return slices.Contains(names, c[0]) }

// IsScript reports whether the command runs Lua.
func (c Command) IsScript() bool {
	return c.Is("EVAL", "EVALSHA", "EVAL_RO", "EVALSHA_RO", "FCALL", "FCALL_RO")
}

// HasOption reports whether a SET has an option such as NX.
func (c Command) HasOption(option string) bool {
	return c.Is("SET") && len(c) > 3 && c[3:].has(option)
}

func (c Command) has(word string) bool {
	return slices.ContainsFunc(c, func(arg string) bool { return strings.EqualFold(arg, word) })
}

// isHousekeeping reports whether the command is about the connection or the server, and not about data.
func (c Command) isHousekeeping() bool {
	return c.Is("AUTH", "HELLO", "SELECT", "CLIENT", "PING", "ECHO", "QUIT", "RESET", "INFO", "CONFIG", "COMMAND", "TIME", "ROLE", "READONLY",
		"READWRITE", "CLUSTER", "SENTINEL", "SCRIPT", "FUNCTION", "ACL", "MODULE", "DBSIZE", "PUBSUB", "SLOWLOG", "LATENCY", "MEMORY", "OBJECT",
		"DEBUG", "MULTI", "DISCARD", "UNWATCH", "WAIT", "WAITAOF")
}

// blocks reports whether the reply may wait for another client's command.
func (c Command) blocks() bool {
	return c.Is("BLPOP", "BRPOP", "BRPOPLPUSH", "BLMOVE", "BLMPOP", "BZPOPMIN", "BZPOPMAX", "BZMPOP") || c.Is("XREAD", "XREADGROUP") && c.has("BLOCK")
}

func (c Command) subscribes() bool { return strings.HasSuffix(c[0], "SUBSCRIBE") }

func (c Command) flushes() bool { return c.Is("FLUSHDB", "FLUSHALL") }

// Keys returns the names of the command's keys. A command that is not listed has one, as its first argument.
func (c Command) Keys() (names []string) {
	switch {
	case len(c) < 2, c.isHousekeeping(), c.flushes(), c.Is("PUBLISH", "SPUBLISH", "SCAN", "KEYS", "XREAD", "XREADGROUP", "XGROUP", "XINFO"):
		return nil
	case c.IsScript():
		if len(c) > 2 {
			if n, err := strconv.Atoi(c[2]); err == nil && n >= 0 && n <= len(c)-3 {
				return c[3 : 3+n]
			}
		}
		return nil
	case c.Is("DEL", "UNLINK", "MGET", "EXISTS", "WATCH", "TOUCH", "SUNION", "SINTER", "SDIFF", "SUNIONSTORE", "SINTERSTORE", "SDIFFSTORE"):
		return c[1:]
	case c.Is("MSET", "MSETNX"):
		for i := 1; i < len(c); i += 2 {
			names = append(names, c[i])
		}
		return names
	case c.Is("RENAME", "RENAMENX", "COPY", "SMOVE", "LMOVE", "RPOPLPUSH"):
		return c[1:min(3, len(c))]
	}
	return c[1:2]
}
