package report

// This file drives real browsers: Chromium through chromedp, and Firefox through its Marionette protocol.

import (
	"bufio"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

var browsers = flag.String("browsers", "", "the browsers to try report.html in: chromium, firefox or both with a comma")

// browser is a tab that gets real input. Each method ends the test if it fails.
type browser interface {
	open(url string)
	// evaluate returns an expression's value as JSON.
	evaluate(expression string) []byte
	pointAt(x, y float64, click bool)
	press(key string)
}

func need(t *testing.T, name string, programs ...string) string {
	if !slices.Contains(strings.Split(*browsers, ","), name) {
		t.Skip("give -browsers " + name)
	}
	for _, program := range programs {
		if path, err := exec.LookPath(program); err == nil {
			return path
		}
	}
	t.Fatalf("none of %q is on PATH", programs)
	return ""
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eventually waits for something that a browser does in its own time.
func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("waited a minute for " + what)
		}
	}
}

type chromium struct {
	t   *testing.T
	ctx context.Context
}

func newChromium(t *testing.T, downloads string) chromium {
	path, profile := need(t, "chromium", "chromium", "chromium-browser", "google-chrome"), t.TempDir()
	must(t, os.Mkdir(filepath.Join(profile, "Default"), 0o777))
	must(t, os.WriteFile(filepath.Join(profile, "Default", "Preferences"), fmt.Appendf(nil,
		`{"download": {"default_directory": %q}, "profile": {"default_content_setting_values": {"automatic_downloads": 1}}}`, downloads), 0o666))
	options := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(path), chromedp.UserDataDir(profile), chromedp.DisableGPU, chromedp.WindowSize(1200, 900), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
	})
	for _, name := range []string{"disable-quic", "disable-background-networking", "disable-component-update", "disable-sync"} {
		options = append(options, chromedp.Flag(name, true))
	}
	ctx, stopClock := context.WithTimeout(context.Background(), 3*time.Minute)
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, options...)
	ctx, _ = chromedp.NewContext(ctx)
	t.Cleanup(func() { _ = chromedp.Cancel(ctx); stopBrowser(); stopClock() }) // Cancel waits until the profile is left alone
	return chromium{t, ctx}
}

func (c chromium) do(steps ...chromedp.Action[chromedp.Void]) {
	must(c.t, chromedp.Do(c.ctx, steps...))
}
func (c chromium) open(url string) { c.do(chromedp.Navigate(url)) }

func (c chromium) evaluate(expression string) []byte {
	text, err := chromedp.Run(c.ctx, chromedp.Evaluate[string]("JSON.stringify(("+expression+") ?? null)"))
	must(c.t, err)
	return []byte(text)
}

func (c chromium) pointAt(x, y float64, click bool) {
	if c.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, x, y)); click {
		c.do(chromedp.MouseClickXY(x, y))
	}
}

func (c chromium) press(key string) {
	c.do(chromedp.KeyEvent(map[string]string{"right": kb.ArrowRight, "end": kb.End, "escape": kb.Escape, "enter": kb.Enter}[key]))
}

type firefox struct {
	t       *testing.T
	conn    net.Conn
	answers *bufio.Reader
}

type object = map[string]any

func newFirefox(t *testing.T, downloads string) firefox {
	path, profile := need(t, "firefox", "firefox-esr", "firefox"), t.TempDir()
	var settings []byte
	for name, value := range (object{"marionette.port": 0, "network.dns.disabled": true, "browser.download.folderList": 2, "browser.download.dir": downloads,
		"browser.download.alwaysOpenPanel": false, "browser.download.viewableInternally.enabledTypes": ""}) {
		settings = fmt.Appendf(settings, "user_pref(%q, %#v);\n", name, value)
	}
	must(t, os.WriteFile(filepath.Join(profile, "user.js"), settings, 0o666))
	process := exec.Command(path, "--headless", "--marionette", "--no-remote", "--profile", profile, "--width", "1200", "--height", "900")
	process.Env = append(os.Environ(), "HOME="+profile)
	must(t, process.Start())
	t.Cleanup(func() { _ = process.Process.Signal(os.Interrupt); _ = process.Wait(); time.Sleep(time.Second) }) // its children leave the profile soon after
	f := firefox{t: t}
	eventually(t, "Firefox to start", func() bool {
		if port, _ := os.ReadFile(filepath.Join(profile, "MarionetteActivePort")); len(port) > 0 {
			f.conn, _ = net.Dial("tcp", "127.0.0.1:"+strings.TrimSpace(string(port)))
		}
		return f.conn != nil
	})
	must(t, f.conn.SetDeadline(time.Now().Add(3*time.Minute)))
	f.answers = bufio.NewReader(f.conn)
	f.read() // its greeting
	f.call("NewSession", object{})
	return f
}

// read returns a message, which is its length, a colon and JSON.
func (f firefox) read() []byte {
	var length int
	_, err := fmt.Fscanf(f.answers, "%d:", &length)
	must(f.t, err)
	message := make([]byte, length)
	_, err = io.ReadFull(f.answers, message)
	must(f.t, err)
	return message
}

func (f firefox) call(command string, arguments object) json.RawMessage {
	message, _ := json.Marshal([]any{0, 1, "WebDriver:" + command, arguments})
	_, err := fmt.Fprintf(f.conn, "%d:%s", len(message), message)
	must(f.t, err)
	var answer [4]json.RawMessage // its kind, its number, an error and a result
	if must(f.t, json.Unmarshal(f.read(), &answer)); string(answer[2]) != "null" {
		f.t.Fatalf("%s: %s", command, answer[2])
	}
	return answer[3]
}

func (f firefox) open(url string) { f.call("Navigate", object{"url": url}) }

func (f firefox) evaluate(expression string) []byte {
	var result struct{ Value json.RawMessage }
	must(f.t, json.Unmarshal(f.call("ExecuteScript", object{"script": "return " + expression, "args": []any{}}), &result))
	return result.Value
}

func (f firefox) pointAt(x, y float64, click bool) {
	steps := []object{{"type": "pointerMove", "x": int(x), "y": int(y)}}
	if click {
		steps = append(steps, object{"type": "pointerDown", "button": 0}, object{"type": "pointerUp", "button": 0})
	}
	f.call("PerformActions", object{"actions": []object{{"type": "pointer", "id": "mouse", "actions": steps}}})
}

func (f firefox) press(key string) {
	code := map[string]string{"right": "\ue014", "end": "\ue010", "escape": "\ue00c", "enter": "\ue007"}[key]
	f.call("PerformActions", object{"actions": []object{{"type": "key", "id": "keys", "actions": []object{{"type": "keyDown", "value": code}, {"type": "keyUp", "value": code}}}}})
}
