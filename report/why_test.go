package report

import (
	"encoding/xml"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/cachedrill/cachedrill/internal/results"
)

func TestStoriesStayText(t *testing.T) {
	r := invented(awkwardNames, 2, 1)
	story := &results.Story{Title: awkwardNames[0], Cause: awkwardNames[1], Summary: awkwardNames[0]}
	for _, name := range awkwardNames {
		story.Steps = append(story.Steps, results.Step{At: new(1.5), Who: name, Action: name, Place: name + "!", Result: name})
	}
	r.Strategies[0].Explanation = &results.Explanation{StaleReads: 900, Sampled: 400, Causes: []results.Cause{{Name: awkwardNames[0], Reads: 400}}, Read: story}
	drawn := files(t, r)
	if page := string(drawn["report.html"]); strings.Contains(page, "<script>window") || strings.Contains(page, "<img") {
		t.Error("a name became markup")
	}
	if !strings.Contains(string(drawn["plots/causes.svg"]), "a sample of 400 from 900") {
		t.Error("the chart does not give the sample's size")
	}
	for decoder := xml.NewDecoder(strings.NewReader(string(drawn["plots/story-1-2.svg"]))); ; {
		if _, err := decoder.Token(); errors.Is(err, io.EOF) && decoder.InputOffset() > 0 {
			break
		} else if err != nil {
			t.Fatal(err)
		}
	}
}

func TestAVerdictCellHidesNoDoubt(t *testing.T) {
	holds, unknown := results.Finding{Verdict: results.Holds}, results.Finding{Verdict: results.Unknown}
	broken := results.Finding{Verdict: results.Broken, Story: &results.Story{Cause: "why"}}
	for want, p := range map[string]results.Properties{
		"holds ":                             {Converges: holds, FreshReads: holds, Durable: holds},
		"unknown ":                           {Converges: holds, FreshReads: holds, Durable: unknown},
		"stale reads why":                    {Converges: holds, FreshReads: broken, Durable: holds},
		"stale reads why; converges unknown": {Converges: unknown, FreshReads: broken, Durable: holds},
		"loses writes why":                   {Converges: broken, FreshReads: broken, Durable: broken},
	} {
		if cell := verdictCell(results.Verification{Properties: p}); cell.Text+" "+cell.Note != want {
			t.Errorf("got %+v, want %s", cell, want)
		}
	}
}
