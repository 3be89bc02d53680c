package trace

import (
	"bytes"
	"regexp"
	"strconv"
	"time"

	"github.com/cespare/xxhash/v2"
)

// monitor reads the output of redis-cli monitor. Its messages never quote a line, which may hold a value.
type monitor struct {
	*lines
	clock    clock
	now      time.Duration
	database []byte
	text     []byte // the line's arguments, without their escapes
	args     [][]byte
	events   []event
	taken    int
	begun    bool
}

// cliMessage is what redis-cli itself prints into a capture.
var cliMessage = regexp.MustCompile(`^(\+?OK|\^C|Warning: .*|Error: Server closed the connection)?$`)

// mostSkippedNames bounds the memory that a corrupt capture can take.
const mostSkippedNames = 60

func (m *monitor) next() (event, error) {
	for m.taken == len(m.events) {
		line, err := m.lines.next()
		if err != nil {
			return event{}, err
		}
		m.events, m.taken = m.events[:0], 0
		line = bytes.TrimSpace(line)
		if m.parse(line) {
			m.begun = true
			if err := m.interpret(); err != nil {
				return event{}, err
			}
		} else if !cliMessage.Match(line) && (m.begun || !m.isTitle(line, monitorStart)) {
			return event{}, m.fail(`expected a line of redis-cli monitor, such as 1700000000.000000 [0 127.0.0.1:5000] "get" "key"; the file is cut off, corrupt or in another format`)
		}
	}
	m.taken++
	return m.events[m.taken-1], nil
}

var firstDatabase = []byte("0")

// parse reads the forms `TIME [0 CLIENT] "get" "key"`, and from before Redis 2.6, `TIME (db 1) "get" "key"`
// and for database 0 `TIME "get" "key"`.
func (m *monitor) parse(line []byte) bool {
	stamp, rest, _ := bytes.Cut(bytes.TrimPrefix(line, []byte("+")), []byte(" "))
	var client []byte
	switch {
	case bytes.HasPrefix(rest, []byte("[")):
		m.database, client, _ = bytes.Cut(rest[1:], []byte(" "))
		line = client[bytes.Index(client, []byte(`] "`))+1:]
	case bytes.HasPrefix(rest, []byte("(db ")):
		m.database, line, _ = bytes.Cut(rest[len("(db "):], []byte(")"))
	default:
		m.database, line = firstDatabase, line[len(line)-len(rest)-min(1, len(rest)):]
	}
	if _, ok := digits(m.database); !ok || len(line) == 0 {
		return false
	}
	var err error
	if m.now, err = m.clock.parse(stamp); err != nil {
		return false
	}
	if cap(m.text) < len(line) { // the arguments point into it, so it must not move
		m.text = make([]byte, 0, 2*len(line))
	}
	m.text, m.args = m.text[:0], m.args[:0]
	for len(line) > 0 {
		var ok bool
		if line, ok = bytes.CutPrefix(line, []byte(` "`)); !ok {
			return false
		}
		if line, ok = m.argument(line); !ok {
			return false
		}
	}
	return true
}

// argument takes the text up to the closing quote, and returns what follows it.
func (m *monitor) argument(line []byte) (rest []byte, ok bool) {
	from := len(m.text)
	for i := 0; i < len(line); i++ {
		switch line[i] {
		case '"':
			m.args = append(m.args, m.text[from:])
			return line[i+1:], true
		case '\\':
			escape := string(line[i:min(i+4, len(line))])
			c, _, tail, err := strconv.UnquoteChar(escape, '"')
			if err != nil {
				return nil, false
			}
			m.text = append(m.text, byte(c))
			i += len(escape) - len(tail) - 1
		default:
			m.text = append(m.text, line[i])
		}
	}
	return nil, false
}

var commandWord = regexp.MustCompile(`^[a-z][a-z_.-]{0,29}$`)

func (m *monitor) interpret() error {
	name, args := bytes.ToLower(m.args[0]), m.args[1:]
	c, known := commands[string(name)]
	if !known {
		skipped := m.reader.skipped
		if skipped[string(name)] == 0 && (len(skipped) >= mostSkippedNames || !commandWord.Match(name)) {
			name = []byte("others")
		}
		skipped[string(name)]++
		return nil
	}
	if len(args) < c.least {
		return m.fail("%s lacks arguments; the file is cut off or corrupt", name)
	}
	c.apply(m, args)
	return nil
}

// add appends an event for a key. Outside database 0, the key is named after its database.
func (m *monitor) add(name []byte, op Op, evidence evidence, value ...[]byte) *event {
	var key uint64
	if string(m.database) == "0" {
		key = m.key(name)
	} else {
		// A zero byte keeps it apart from a key of database 0 that is spelled the same.
		key = xxhash.Sum64(bytes.Join([][]byte{m.database, name}, []byte{0}))
		if named := m.reader.options.Named; named != nil {
			named(key, []byte("db"+string(m.database)+"/"+string(name)))
		}
	}
	e := event{Request: Request{Time: m.now, Key: key, Op: op}, evidence: evidence}
	for _, part := range value {
		e.Size = max(1, e.Size+uint32(len(part)))
		e.value = e.value*31 + xxhash.Sum64(part)
	}
	m.events = append(m.events, e)
	return &m.events[len(m.events)-1]
}
