package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/cachedrill/cachedrill/internal/results"
)

// visit is a report of twelve strategies in a browser. The second sends 4,321 queries a second, the third 7, the rest less.
type visit struct {
	browser
	t              *testing.T
	url, downloads string
}

func newVisit(t *testing.T) *visit {
	r := invented(awkwardNames, 100, 1)
	r.Scenario, r.Version = json.RawMessage(`{"name": "</pre><script>window.ran=1</script>", "seed": 7}`), "v1.2.3"
	r.Strategies[1].Series.Points["db_qps"] = slices.Repeat([]results.Number{4321}, 100)
	r.Strategies[2].Series.Points["db_qps"] = slices.Repeat([]results.Number{7}, 100)
	file := filepath.Join(t.TempDir(), HTMLFile)
	must(t, os.WriteFile(file, files(t, r)[HTMLFile], 0o666))
	return &visit{t: t, url: "file://" + file, downloads: t.TempDir()}
}

func get[T any](v *visit, expression string) (value T) {
	must(v.t, json.Unmarshal(v.evaluate(expression), &value))
	return value
}

func first(selector string) string { return fmt.Sprintf("document.querySelector(%q)", selector) }

func (v *visit) count(selector string) int {
	return get[int](v, fmt.Sprintf("[...document.querySelectorAll(%q)].filter((e) => getComputedStyle(e).display !== 'none').length", selector))
}

// reach scrolls to an element, and waits for the scroll event, which closes a tip.
func (v *visit) reach(selector string) {
	v.evaluate(first(selector) + `.scrollIntoView({block: "center"})`)
	time.Sleep(300 * time.Millisecond)
}

func (v *visit) point(selector string, click bool) {
	v.reach(selector)
	at := get[[]float64](v, `((box) => [box.x + box.width / 2, box.y + box.height / 2])(`+first(selector)+`.getBoundingClientRect())`)
	v.pointAt(at[0], at[1], click)
}

func (v *visit) focus(selector string) {
	v.reach(selector)
	v.evaluate(first(selector) + ".focus()")
}

func (v *visit) tip() string {
	return get[string](v, `((tip) => tip.hidden ? "" : tip.textContent)(`+first("#tip")+`)`)
}

func (v *visit) want(ok bool, format string, arguments ...any) {
	if v.t.Helper(); !ok {
		v.t.Errorf(format, arguments...)
	}
}

func (v *visit) saved(name string) (content []byte) {
	eventually(v.t, name, func() bool {
		content, _ = os.ReadFile(filepath.Join(v.downloads, name))
		return len(content) > 0
	})
	return content
}

const queries = "#database-queries .chart"

func (v *visit) choosing() {
	ticks := func() string {
		return get[string](v, `[...`+first(queries+" .ticks")+`.children].map((t) => t.textContent).join(" ")`)
	}
	before := ticks()
	v.point(`[data-mark="2"]`, true)
	v.want(v.count(queries+" [data-series]") == 1 && ticks() == "0/s 2/s 4/s 6/s 8/s", "one click left %d lines on the axis %s", v.count(queries+" [data-series]"), ticks())
	heights := get[[]float64](v, `[`+first(queries+` [data-series="2"] path`)+`, ...[...document.querySelectorAll("`+queries+` .ticks path")].slice(-2)].map((e) => e.getBoundingClientRect()).map((b) => b.y + b.height / 2)`)
	v.want(math.Abs(heights[0]-(heights[1]+heights[2])/2) < 1, "7 is not midway between 6 and 8: %v", heights)
	v.point(`[data-mark="1"]`, true)
	v.want(v.count(queries+" [data-series]") == 2 && ticks() == before, "a second click did not add its line; the axis is %s", ticks())
	v.point(`[data-mark="1"]`, true)
	v.point(queries, false)
	v.want(strings.HasSuffix(v.tip(), "s"+awkwardNames[2]+"7/s"), "the tip of one line is %q", v.tip())
	v.focus("#show-all")
	v.press("enter")
	v.want(v.count(queries+" [data-series]") == 12 && ticks() == before, "not all lines are back; the axis is %s", ticks())
	v.point(`[data-mark="3"]`, false)
	v.want(v.count(queries+" .dim") == 11, "pointing at a name does not dim the others")
}

func (v *visit) values() {
	v.point(queries, false)
	v.want(strings.Contains(v.tip(), awkwardNames[1]+"4.32k/s") && v.count(".cursor") == 7, "pointing shows %q and %d cursors", v.tip(), v.count(".cursor"))
	v.press("escape")
	v.want(v.tip() == "" && v.count(".cursor") == 0, "Escape leaves the tip")
	v.point(queries, true)
	v.reach("h1")
	v.want(v.tip() == "", "scrolling leaves the tip")
	v.pointAt(2, 2, false)
	v.focus(queries)
	v.press("end")
	v.want(strings.HasPrefix(v.tip(), "99s to 100s") && strings.Contains(v.tip(), "4.32k/s"), "End shows %q", v.tip())
	v.focus("#staleness-against-mean-load .chart")
	v.press("right")
	v.press("right")
	v.want(strings.HasPrefix(v.tip(), awkwardNames[1]+": "), "two steps in a scatter chart show %q", v.tip())
}

func (v *visit) reading() {
	v.point("th abbr", false)
	v.want(v.tip() == meanings["hit ratio"], "a column's term shows %q", v.tip())
	v.pointAt(2, 2, false)
	v.want(v.tip() == "", "the tip outlasts the pointer")
	v.focus(".subtitle abbr")
	v.want(v.tip() == meanings["seed"], "a focused term shows %q", v.tip())
	v.point("#contents a:last-of-type", true)
	v.want(get[string](v, first(":target h2")+".textContent") == "To reproduce", "the contents lead elsewhere")
	v.want(!get[bool](v, `"ran" in window || document.images.length > 0 || document.querySelectorAll("script:not([type])").length !== 1`), "a name became markup")
	v.evaluate(`(document.querySelectorAll(".chart").forEach((chart) => chart.style.fontFamily = "monospace"), 0)`)
	v.want(get[bool](v, `[...document.querySelectorAll("#outcomes text")].every((t) => t.getBBox().x + t.getBBox().width < 443)`), "labels overflow in a wider font")
	v.evaluate(`window.dispatchEvent(new Event("beforeprint"))`)
	v.want(get[int](v, first("#errors .key")+".children.length") == 12, "a printed chart has no legend")
}

func (v *visit) saving() {
	v.point(`[data-mark="0"]`, true)
	v.point(`[data-mark="9"]`, true)
	v.point(`#errors [data-format="png"]`, true)
	picture, err := png.Decode(bytes.NewReader(v.saved("errors.png")))
	must(v.t, err)
	drawn, box := 0, picture.Bounds()
	for at := range box.Dx() * box.Dy() {
		if r, g, b, _ := picture.At(at%box.Dx(), at/box.Dx()).RGBA(); [3]uint32{r >> 8, g >> 8, b >> 8} == [3]uint32{0x6b, 0x42, 0x12} {
			drawn++
		}
	}
	v.want(drawn > 1000, "the PNG has %d pixels of the tenth line", drawn)
	v.point("[data-file]", true)
	v.want(string(v.saved("scenario.yaml")) == "name: </pre><script>window.ran=1</script>\nseed: 7\n", "the scenario is %q", v.saved("scenario.yaml"))
	v.point(`#errors [data-format="svg"]`, true)
	svg := v.saved("errors.svg")
	requireWellFormed(v.t, results.Files{"errors.svg": svg})
	v.want(bytes.Contains(svg, []byte(">ttl-only<")) && !bytes.Contains(svg, []byte(">guarded<")) && bytes.Count(svg, []byte("data-series")) == 2, "the SVG is not what is shown")
}

func (v *visit) tryAll() {
	for _, try := range []func(){v.choosing, v.values, v.reading, v.saving} {
		v.open("about:blank")
		v.open(v.url)
		try()
	}
}

func TestInFirefox(t *testing.T) {
	need(t, "firefox", "firefox-esr", "firefox")
	v := newVisit(t)
	v.browser = newFirefox(t, v.downloads)
	v.tryAll()
}

func TestInChromium(t *testing.T) {
	need(t, "chromium", "chromium", "chromium-browser", "google-chrome")
	v := newVisit(t)
	c := newChromium(t, v.downloads)
	var lock sync.Mutex
	var complaints []string
	must(t, chromedp.Listen(c.ctx, func(event any) {
		lock.Lock()
		defer lock.Unlock()
		switch e := event.(type) {
		case *network.EventRequestWillBeSent:
			if !strings.HasPrefix(e.Request.URL, "data:") && e.Request.URL != v.url {
				complaints = append(complaints, "a request for "+e.Request.URL)
			}
		case *log.EventEntryAdded:
			complaints = append(complaints, e.Entry.Text)
		case *runtime.EventExceptionThrown:
			complaints = append(complaints, e.ExceptionDetails.Text)
		}
	}))
	v.browser = c
	v.tryAll()

	c.do(chromedp.EmulateViewport(375, 700))
	v.want(get[int](v, "document.documentElement.scrollWidth") <= 375, "the page is wider than a phone")
	size := get[float64](v, `((text) => parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a)(`+first(queries+" .ticks text")+`)`)
	v.want(size >= 11, "on a phone a chart's words are %.1f pixels high", size)
	lock.Lock()
	defer lock.Unlock()
	v.want(complaints == nil, "%q", complaints)
}
