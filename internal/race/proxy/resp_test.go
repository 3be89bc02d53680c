package proxy

import (
	"bufio"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/alicebob/miniredis/v2/proto"
)

// replies has every type of RESP2 and RESP3, alone and inside another.
var replies = []string{
	"+OK\r\n", "-ERR no\r\n", ":7\r\n", "$3\r\na\r\n\r\n", "$0\r\n\r\n", "$-1\r\n", "*-1\r\n", "*0\r\n", "_\r\n", ",1.5\r\n", "#t\r\n", "(123\r\n",
	"=5\r\ntxt:a\r\n", "!3\r\nERR\r\n", "~1\r\n:1\r\n", ">2\r\n+message\r\n+a\r\n",
	"*2\r\n#t\r\n#f\r\n", "%1\r\n+a\r\n*3\r\n=5\r\ntxt:a\r\n(123\r\n!3\r\nERR\r\n", "|1\r\n+ttl\r\n:3\r\n+a\r\n", "*1\r\n|1\r\n+ttl\r\n:3\r\n+a\r\n",
}

func reading(text string) *bufio.Reader { return bufio.NewReader(strings.NewReader(text)) }

func TestAReplyOfAnyTypeIsReadWhole(t *testing.T) {
	in := reading(strings.Join(replies, ""))
	for _, want := range replies {
		if got, err := readReply(in); got != want || err != nil {
			t.Fatalf("got %q and %v, want %q", got, err, want)
		}
	}
}

func TestACommandIsAnArrayOfStringsOrALine(t *testing.T) {
	for text, want := range map[string]Command{
		"*2\r\n$3\r\nget\r\n$2\r\n\r\n\r\n": {"get", "\r\n"}, "get  a\r\n": {"get", "a"}, "ping\n": {"ping"}, "*0\r\n": nil, "*-1\r\n": nil,
	} {
		if got, err := readCommand(reading(text)); !slices.Equal(got, want) || err != nil {
			t.Errorf("%q: got %q and %v, want %q", text, got, err, want)
		}
	}
	for _, text := range []string{"*1\r\n$-1\r\n", "*1\r\n:1\r\n", "*1\r\n$1\r\nabc", "*11\n$1\r\na\r\n", "*2\r\n$1\r\na\r\n", "POST / HTTP/1.1\r\n", "host: a\r\n"} {
		if got, err := readCommand(reading(text)); err == nil {
			t.Errorf("%q was read as %q", text, got)
		}
	}
}

// requireLittleMemory fails if reading a text takes memory for more than what it holds.
func requireLittleMemory(t *testing.T, text string, read func()) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	read()
	runtime.ReadMemStats(&after)
	if taken := after.TotalAlloc - before.TotalAlloc; taken > uint64(4<<20+100*len(text)) {
		t.Fatalf("%d bytes took %d", len(text), taken)
	}
}

// FuzzCommands requires that a command is read in little memory, and reaches Redis as it was read.
func FuzzCommands(f *testing.F) {
	for _, seed := range []string{"*3\r\n$3\r\nset\r\n$1\r\na\r\n$2\r\n\r\n\r\n", "mset a 1 b\r\n", "EVAL s 2 a b c\n", "*1\r\n$100000000\r\na", "*100000000\r\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var command Command
		var err error
		requireLittleMemory(t, text, func() { command, err = readCommand(reading(text)) })
		if err != nil || len(command) == 0 {
			return
		}
		var sent strings.Builder
		_ = proto.Write(&sent, command)
		if again, err := readCommand(reading(sent.String())); !slices.Equal(again, command) {
			t.Fatalf("%q became %q, with error %v", command, again, err)
		}
		command[0] = strings.ToUpper(command[0])
		for _, key := range command.Keys() {
			if !slices.Contains(command[1:], key) {
				t.Fatalf("%q has no key %q", command, key)
			}
		}
	})
}

// FuzzReplies requires that a reply is read in little memory and unchanged, in whatever pieces it arrives.
func FuzzReplies(f *testing.F) {
	for _, seed := range append(replies, "$100000000\r\na", "*3\r\n$7\r\nmessage\r\n$1\r\na\r\n$1\r\nb\r\n") {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var reply string
		var err error
		requireLittleMemory(t, text, func() { reply, err = readReply(reading(text)) })
		if err != nil {
			return
		}
		again, err := readReply(bufio.NewReader(iotest.OneByteReader(strings.NewReader(reply + "+next\r\n"))))
		if again != reply || !strings.HasPrefix(text, reply) {
			t.Fatalf("read %q, and a byte at a time %q, with error %v", reply, again, err)
		}
		if cut, err := readReply(reading(reply[:len(reply)-1])); err == nil {
			t.Fatalf("%q was taken for a whole reply", cut)
		}
		if isNotice(reply) && !strings.Contains(reply, "message") && !strings.Contains(reply, "subscribe") {
			t.Fatalf("%q was taken for a published message", reply)
		}
	})
}
