package report

import (
	"encoding/xml"

	"github.com/cachedrill/cachedrill/internal/results"
)

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Failure *junitMessage `xml:"failure"`
	Skipped *junitMessage `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
}

// junit has a test case for each expectation.
func junit(r *results.Results) ([]byte, error) {
	suite := junitSuite{Name: r.Name, Tests: len(r.Expect)}
	for _, j := range r.Expect {
		c := junitCase{Name: j.Words(), Class: r.Name}
		switch {
		case j.Skipped:
			c.Skipped = &junitMessage{"it names a strategy that was not run"}
			suite.Skipped++
		case j.Standing() == results.TooClose && j.Holds: // no pass, but it does not fail the command either
			c.Skipped = &junitMessage{"too close to call: " + judgementInWords(r, j, true)}
			suite.Skipped++
		case j.Standing() == results.TooClose:
			c.Failure = &junitMessage{"too close to call: " + judgementInWords(r, j, true)}
			suite.Failures++
		case j.Holds:
			c.Output = judgementInWords(r, j, true)
		default:
			c.Failure = &junitMessage{judgementInWords(r, j, true)}
			suite.Failures++
		}
		suite.Cases = append(suite.Cases, c)
	}
	text, err := xml.MarshalIndent(struct {
		XMLName xml.Name   `xml:"testsuites"`
		Suite   junitSuite `xml:"testsuite"`
	}{Suite: suite}, "", "  ")
	return append(append([]byte(xml.Header), text...), '\n'), err
}
