package live

// This file translates each cache command into Redis's, and reads its reply.

import (
	"context"
	_ "embed"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachedrill/cachedrill/internal/calls"
	"github.com/cachedrill/cachedrill/internal/live/paced"
	"github.com/cachedrill/cachedrill/units"
)

//go:embed commands.lua
var commandsSource string

var commandsScript = redis.NewScript(commandsSource)

func ignoreNil(err error) error {
	if err == redis.Nil { //nolint:errorlint // it is never wrapped
		return nil
	}
	return err
}

// lifetime returns a ttl as Redis takes it: in whole milliseconds, and 0 for none.
func lifetime(ttl time.Duration) time.Duration {
	if ttl > units.Never/2 {
		return 0
	}
	return max(ttl.Round(time.Millisecond), time.Millisecond)
}

// lostScript reports whether a server did nothing, because it does not have the script: it was flushed, evicted or never sent.
func lostScript(err error) bool { return redis.HasErrorPrefix(err, "NOSCRIPT") }

// queue adds a command to a pipeline, and returns what reads its reply. A script goes by its hash, or else as text.
func queue(ctx context.Context, pipeline redis.Pipeliner, name string, command calls.Command, now time.Duration, byHash bool) func() (paced.Reply, error) {
	cell := calls.Cell{Value: command.Value, Filled: true, Expires: now + command.TTL}
	switch command.Verb {
	case calls.Get:
		return fetched(pipeline.Get(ctx, name))
	case calls.Exists:
		return fetched(pipeline.GetRange(ctx, name, 0, headerBytes-1))
	case calls.Set:
		set := pipeline.Set(ctx, name, encode(cell), lifetime(command.TTL))
		return func() (paced.Reply, error) {
			return paced.Reply{Answer: calls.Answer{Done: true}, Cell: cell}, set.Err()
		}
	case calls.Delete:
		deleted := pipeline.Del(ctx, name)
		return func() (paced.Reply, error) {
			return paced.Reply{Answer: calls.Answer{Done: deleted.Val() > 0}}, deleted.Err()
		}
	}
	verb := "age"
	if command.Verb != paced.Age {
		verb = command.Verb.String()
	}
	cell.Lease = command.Token
	eval := commandsScript.Eval
	if byHash {
		eval = commandsScript.EvalSha
	}
	script := eval(ctx, pipeline, []string{name}, verb, encode(cell), appendTime(nil, now), lifetime(command.TTL).Milliseconds())
	return func() (paced.Reply, error) { return scripted(script, command.Verb) }
}

func fetched(get *redis.StringCmd) func() (paced.Reply, error) {
	return func() (paced.Reply, error) {
		entry, err := get.Bytes()
		if ignoreNil(err) != nil {
			return paced.Reply{}, err
		}
		cell, err := decode(entry)
		return paced.Reply{Answer: found(cell), Cell: cell}, err
	}
}

func found(cell calls.Cell) calls.Answer {
	if !cell.Filled {
		return calls.Answer{}
	}
	return calls.Answer{Value: cell.Value, Found: true}
}

func scripted(script *redis.Cmd, verb calls.Verb) (reply paced.Reply, err error) {
	parts, err := script.Slice()
	if err != nil {
		return reply, err
	}
	var cells [2]calls.Cell
	for i := range cells {
		header, _ := parts[1+i].(string)
		if cells[i], err = decode([]byte(header)); err != nil {
			return reply, err
		}
	}
	reply.Answer, reply.Cell = found(cells[0]), cells[1]
	reply.Done = parts[0] == int64(1)
	if verb.Adds() || verb == calls.GetOrSet || verb == calls.AddMembers {
		reply.Value = found(cells[1]).Value
	}
	return reply, nil
}
