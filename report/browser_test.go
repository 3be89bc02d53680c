package report

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/cachedrill/cachedrill/internal/results"
)

func browser(t *testing.T) context.Context {
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		path, err := exec.LookPath(name)
		if err != nil {
			continue
		}
		options := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
			chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WindowSize(1200, 900), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		})
		for _, flag := range []string{"disable-quic", "disable-background-networking", "disable-component-update", "disable-sync"} {
			options = append(options, chromedp.Flag(flag, true))
		}
		ctx, stopClock := context.WithTimeout(context.Background(), 2*time.Minute)
		ctx, stopBrowser := chromedp.NewExecAllocator(ctx, options...)
		ctx, closeTab := chromedp.NewContext(ctx)
		t.Cleanup(func() { closeTab(); stopBrowser(); stopClock() })
		return ctx
	}
	t.Skip("no Chromium on PATH, so report.html was not tried in a browser")
	return nil
}

func evaluate[T any](ctx context.Context, t *testing.T, script string) T {
	t.Helper()
	value, err := chromedp.Run(ctx, chromedp.Evaluate[T](script))
	if err != nil {
		t.Fatalf("%s: %v", script, err)
	}
	return value
}

func TestInABrowser(t *testing.T) {
	ctx, file := browser(t), filepath.Join(t.TempDir(), "report.html")
	r := invented(awkwardNames, 100, 1)
	r.Strategies[1].Series.Points["db_qps"] = slices.Repeat([]results.Number{4321}, 100)
	if err := os.WriteFile(file, files(t, r)["report.html"], 0o666); err != nil {
		t.Fatal(err)
	}
	do := func(steps ...chromedp.Action[chromedp.Void]) {
		t.Helper()
		if err := chromedp.Do(ctx, steps...); err != nil {
			t.Fatal(err)
		}
	}
	var lock sync.Mutex
	var requests, complaints []string
	if err := chromedp.Listen(ctx, func(event any) {
		lock.Lock()
		defer lock.Unlock()
		switch e := event.(type) {
		case *network.EventRequestWillBeSent:
			if !strings.HasPrefix(e.Request.URL, "data:") {
				requests = append(requests, e.Request.URL)
			}
		case *log.EventEntryAdded:
			complaints = append(complaints, e.Entry.Text)
		case *runtime.EventExceptionThrown:
			complaints = append(complaints, e.ExceptionDetails.Text)
		case *runtime.EventConsoleAPICalled:
			complaints = append(complaints, "the page wrote to the console")
		}
	}); err != nil {
		t.Fatal(err)
	}
	do(chromedp.Navigate("file://" + file))

	hover := func() string {
		at := evaluate[[]float64](ctx, t, `{ const chart = document.querySelector("#database-load .chart"); chart.scrollIntoView({block: "center"});
			const box = chart.getBoundingClientRect(); [box.x + box.width / 2, box.y + box.height / 2] }`)
		do(chromedp.MouseClickXY(at[0], at[1]), chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, at[0]+5, at[1]))
		return evaluate[string](ctx, t, `tip.hidden ? "" : tip.textContent`)
	}
	const drawn = `[...document.querySelectorAll('.chart [data-series="1"]')].filter((g) => getComputedStyle(g).display !== "none").length`
	if text := hover(); !strings.Contains(text, awkwardNames[1]+"4.32k/s") || evaluate[int](ctx, t, drawn) == 0 {
		t.Errorf("hovering shows %q, or the series is not drawn", text)
	}
	do(chromedp.Click(chromedp.CSS(`#legend [data-toggle="1"]`)))
	if text := hover(); strings.Contains(text, "4.32k/s") || !strings.Contains(text, "guarded") || evaluate[int](ctx, t, drawn) > 0 {
		t.Errorf("a click did not hide just that series; hovering shows %q", text)
	}
	if evaluate[bool](ctx, t, `"ran" in window || document.images.length > 0 || document.querySelectorAll("script:not([type])").length !== 1`) {
		t.Error("a name became markup")
	}
	do(chromedp.EmulateViewport(375, 700))
	if width := evaluate[int](ctx, t, `tip.hidden = true; document.documentElement.scrollWidth`); width > 375 {
		t.Errorf("on a phone the page is %d pixels wide", width)
	}
	lock.Lock()
	defer lock.Unlock()
	if len(requests) != 1 || complaints != nil {
		t.Errorf("requests %q, complaints %q", requests, complaints)
	}
}
