package trace

import (
	"bytes"
	"regexp"
	"time"
)

// accessLog reads a web server's common or combined log:
//
//	192.0.2.7 - - [14/Mar/2024:09:00:00 +0000] "GET /p/7?size=m HTTP/1.1" 200 512 "referrer" "browser"
type accessLog struct {
	*lines
	stamp       []byte // the last date, as written
	origin      time.Time
	now, latest time.Duration
	name        []byte
	fields      []string // of a W3C log
}

var (
	accessLogStart = regexp.MustCompile(`^\s*\S+ \S+ .*\[\d\d/[A-Za-z]{3}/\d{4}:\d\d:\d\d:\d\d(\.\d+)? [+-]\d{4}\] "`)
	// Apache's vhost_combined puts the site and its port before the client.
	virtualHost = regexp.MustCompile(`^[^\s:]+:\d+$`)
)

var methods = map[string]Op{"GET": Read, "HEAD": Read, "POST": Write, "PUT": Write, "PATCH": Write, "DELETE": Delete}

// slowestAnswer is how far a log's times may go back and still count as in order. Apache writes a
// line when the answer ends, with the time at which the request began.
const slowestAnswer = 10 * time.Minute

// logLine is the fields of one line that a trace needs.
type logLine struct{ site, stamp, method, target, status, size []byte }

func (a *accessLog) next() (event, error) {
	for {
		text, err := a.lines.next()
		if err != nil {
			return event{}, err
		}
		text = bytes.TrimSpace(text)
		if len(text) > 0 && text[0] == '#' {
			if err := a.readFields(text); err != nil {
				return event{}, err
			}
			continue
		}
		split := splitLogLine
		if a.fields != nil {
			split = a.splitW3C
		}
		line, ok := split(text)
		switch {
		case len(text) == 0 || !ok && a.fields == nil && a.stamp == nil && a.isTitle(text, accessLogStart):
		case a.fields != nil && (!ok || !a.readTime(line.stamp)):
			return event{}, a.fail("expected the %d values that #Fields: names, with a date, a time and a status; the file is cut off or corrupt", len(a.fields))
		case !ok || !a.readTime(line.stamp):
			return event{}, a.fail(`expected a line of a web server's log, such as 192.0.2.7 - - [14/Mar/2024:09:00:00 +0000] "GET /p/7 HTTP/1.1" 200 512; ` +
				"the file is cut off, corrupt or in another format")
		default:
			if skipped := line.whySkipped(); skipped != "" {
				a.reader.skipped[skipped]++
				continue
			}
			return a.event(line)
		}
	}
}

func splitLogLine(text []byte) (line logLine, ok bool) {
	before, rest, found := bytes.Cut(text, []byte(`] "`))
	open := bytes.LastIndexByte(before, '[')
	end := 0
	for ; end < len(rest) && rest[end] != '"'; end++ {
		if rest[end] == '\\' {
			end++
		}
	}
	if !found || open < 0 || end >= len(rest) {
		return line, false
	}
	line.stamp = before[open+1:]
	if first, _ := word(before); bytes.Count(before[:open], []byte(" ")) > 3 && virtualHost.Match(first) {
		line.site = first[:bytes.IndexByte(first, ':')]
	}
	line.method, line.target = word(rest[:end])
	if at := bytes.LastIndex(line.target, []byte(" HTTP/")); at >= 0 {
		line.target = line.target[:at]
	}
	line.status, rest = word(rest[end+1:])
	line.size, _ = word(rest)
	_, hasStatus := digits(line.status)
	_, hasSize := digits(line.size)
	return line, hasStatus && len(line.status) == 3 && (hasSize || string(line.size) == "-")
}

func word(text []byte) (first, rest []byte) {
	first, rest, _ = bytes.Cut(bytes.TrimLeft(text, " "), []byte(" "))
	return first, rest
}

func (l logLine) whySkipped() string {
	switch op, known := methods[string(l.method)]; {
	case len(l.target) == 0:
		return "malformed requests"
	case !known:
		return "other methods"
	case op != Read && l.status[0] >= '4':
		return "writes that failed"
	}
	return ""
}

func (a *accessLog) readTime(stamp []byte) bool {
	if a.stamp != nil && bytes.Equal(stamp, a.stamp) {
		return true
	}
	layout := "02/Jan/2006:15:04:05 -0700"
	if a.fields != nil {
		layout = time.DateTime
	}
	at, err := time.Parse(layout, string(stamp))
	if err != nil {
		return false
	}
	if a.stamp == nil {
		a.origin = at
	}
	a.stamp, a.now = append(a.stamp[:0], stamp...), at.Sub(a.origin)
	if a.now >= a.latest-slowestAnswer {
		a.latest = max(a.latest, a.now)
		a.now = a.latest
	}
	return true
}

func (a *accessLog) event(line logLine) (e event, err error) {
	a.name = append(append(a.name[:0], line.site...), line.target...)
	e.Request = Request{Time: a.now, Key: a.key(a.name), Op: methods[string(line.method)]}
	// The log counts the bytes that were sent. They are the whole value only in a full answer to a GET.
	partial := string(line.status) == "304" || string(line.status) == "206" || string(line.status) == "499" || line.status[0] == '5'
	if string(line.method) == "GET" && !partial && string(line.size) != "-" {
		e.Size, err = a.whole("size", line.size)
	}
	return e, err
}
