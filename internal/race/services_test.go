package race

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cachedrill/cachedrill/internal/explain"
	"github.com/cachedrill/cachedrill/internal/verify"
)

// The services are in bench/libraries/service. .ci/race installs what they need, and builds the one in Go.
func TestServicesInOtherLanguages(t *testing.T) {
	built := os.Getenv("CACHEDRILL_TEST_SERVICE")
	if built == "" {
		t.Skip("run it with .ci/race")
	}
	for _, c := range []struct {
		command, variant string
		instances        int
		design           string // for which verify predicts the verdicts; without one they are unknown
		like             string
		cause            explain.Cause
	}{
		{"/usr/bin/python3 django_shop.py", "cache-aside", 1, "cache-aside", "cache-aside", explain.LateFill},
		{"/usr/bin/python3 django_shop.py", "in-transaction", 1, "delete-in-transaction", "delete-first", explain.FillBeforeCommit},
		{"/usr/bin/python3 django_shop.py", "locked", 1, "locked", "locked", ""},
		{"node ioredis.js", "cache-aside", 1, "", "", ""},
		{"node ioredis.js", "cache-aside", 2, "cache-aside", "cache-aside", explain.LateFill},
		{"node ioredis.js", "versioned", 2, "versioned", "versioned", ""},
		{"ruby rails.rb", "delete", 1, "rails", "cache-aside", explain.LateFill},
		{"ruby rails.rb", "write", 1, "update-after", "update-after", explain.OutOfOrder},
		{"php -S 127.0.0.1:PORT symfony.php", "delete", 2, "symfony", "cache-aside", explain.LateFill},
		{built, "go-zero", 1, "go-zero", "cache-aside", explain.LateFill},
		{built, "rockscache", 1, "rockscache", "rockscache", explain.Tagged},
		{built, "rockscache-strong", 1, "rockscache, strong: true", "rockscache", explain.SharedLoad},
	} {
		t.Run(filepath.Base(c.command)+" "+c.variant, func(t *testing.T) {
			t.Parallel()
			stage, options, database := listen(t, nil), quick(), filepath.Join(t.TempDir(), "row")
			options.Settle, options.Wait = 300*time.Millisecond, time.Minute
			if err := os.WriteFile(database, nil, 0o666); err != nil {
				t.Fatal(err)
			}
			for range c.instances {
				url := startService(t, c.command, "REDIS="+stage.Address(), "DATABASE="+database, "VARIANT="+c.variant)
				options.Reads, options.Writes = append(options.Reads, get(url)), append(options.Writes, get(url))
			}
			verdicts := "uu"
			if c.design != "" {
				verdicts, _ = predicted(t, c.design, verify.None)
			}
			check(t, stage, options, want{verdicts, c.like, c.cause})
		})
	}
}

func startService(t *testing.T, command string, environment ...string) (url string) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	_, port, _ := net.SplitHostPort(free.Addr().String())
	free.Close()
	words := strings.Fields(strings.Replace(command, "PORT", port, 1))
	cmd := exec.CommandContext(t.Context(), words[0], words[1:]...)
	var log strings.Builder
	cmd.Dir, cmd.Env, cmd.Stderr = "../../bench/libraries/service", append(append(os.Environ(), environment...), "PORT="+port), &log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if _ = cmd.Wait(); t.Failed() { // it has been killed
			t.Logf("%.1000s", log.String())
		}
	})
	return "http://127.0.0.1:" + port
}
