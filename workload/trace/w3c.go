package trace

// This file reads the W3C extended log of IIS and CloudFront, whose columns a #Fields: line names.

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
)

var w3cStart = regexp.MustCompile(`^#Fields:.*\scs-uri(-stem)?(\s|$)`)

// w3cNeeds lists the fields without which a request cannot be judged.
var w3cNeeds = []string{"date", "time", "cs-method", "sc-status"}

// readFields takes in a line that starts with #.
func (a *accessLog) readFields(text []byte) error {
	if !w3cStart.Match(text) {
		return nil
	}
	a.fields = strings.Fields(string(text[len("#Fields:"):]))
	for _, name := range w3cNeeds {
		if !slices.Contains(a.fields, name) {
			return a.fail("#Fields: has no %s; to read the log as a table, remove the lines with # and choose columns with --key, --time, --size and --op", name)
		}
	}
	return nil
}

func (a *accessLog) splitW3C(text []byte) (line logLine, ok bool) {
	values := bytes.Fields(text)
	if len(values) != len(a.fields) {
		return line, false
	}
	field := func(name string) []byte {
		if at := slices.Index(a.fields, name); at >= 0 && string(values[at]) != "-" {
			return values[at]
		}
		return nil
	}
	line = logLine{
		stamp: slices.Concat(field("date"), []byte(" "), field("time")), method: field("cs-method"),
		target: field("cs-uri-stem"), status: field("sc-status"), size: field("sc-bytes"),
	}
	if line.target == nil {
		line.target = field("cs-uri")
	} else if query := field("cs-uri-query"); query != nil {
		line.target = slices.Concat(line.target, []byte("?"), query)
	}
	return line, len(line.status) > 0
}
