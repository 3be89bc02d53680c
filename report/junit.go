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

// add counts a case.
func (s *junitSuite) add(c junitCase) {
	s.Cases, s.Tests = append(s.Cases, c), s.Tests+1
	if c.Failure != nil {
		s.Failures++
	} else if c.Skipped != nil {
		s.Skipped++
	}
}

// junit has a test case for each expectation, and for each strategy and condition of the slo. Just those fail
// that also fail the command.
func junit(r *results.Results) ([]byte, error) {
	suite := junitSuite{Name: r.Name}
	for _, j := range r.Expect {
		c := caseOf(j, r.Name, judgementInWords(r, j, true), j.Failed())
		if j.Skipped {
			c.Output, c.Skipped = "", &junitMessage{"it names a strategy that was not run"}
		}
		suite.add(c)
	}
	for _, t := range r.Trials() {
		for _, j := range t.SLO {
			words := j.Words() + ": got " + readings(j, false)
			if !t.Required && j.Standing() != results.Met {
				words += "; the strategy is not named in --require"
			}
			c := caseOf(j, r.Name+".slo."+t.Label, words, t.Required && j.Standing() != results.Met)
			c.Name = t.Label + ": " + c.Name
			suite.add(c)
		}
	}
	text, err := xml.MarshalIndent(struct {
		XMLName xml.Name   `xml:"testsuites"`
		Suite   junitSuite `xml:"testsuite"`
	}{Suite: suite}, "", "  ")
	return append(append([]byte(xml.Header), text...), '\n'), err
}

// caseOf returns a condition's case. One that is no pass, and does not fail the command either, is skipped.
func caseOf(j results.Judgement, class, words string, fails bool) junitCase {
	c := junitCase{Name: j.Words(), Class: class}
	if j.Standing() == results.TooClose {
		words = "too close to call: " + words
	}
	switch {
	case fails:
		c.Failure = &junitMessage{words}
	case j.Standing() != results.Met:
		c.Skipped = &junitMessage{words}
	default:
		c.Output = words
	}
	return c
}
