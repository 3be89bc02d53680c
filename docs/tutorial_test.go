package docs_test

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// TestTutorial runs the tutorial's commands on its own files. Each must exit as its comment says, and print the text shown after it.
func TestTutorial(t *testing.T) {
	page, err := os.ReadFile("tutorial.md")
	if err != nil {
		t.Fatal(err)
	}
	folder := t.TempDir()
	if err := os.CopyFS(folder, os.DirFS("../examples/tutorial")); err != nil {
		t.Fatal(err)
	}
	var output []byte
	for _, block := range regexp.MustCompile("(?s)```(\\w+)\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		switch language, text := block[1], block[2]; {
		case language == "yaml":
			if file, _ := os.ReadFile("../examples/tutorial/shop.yaml"); string(file) != text {
				t.Error("the tutorial's scenario differs from examples/tutorial/shop.yaml")
			}
		case language == "text":
			for line := range strings.Lines(text) {
				if !strings.Contains(string(output), line) {
					t.Errorf("the tutorial shows %q, but its command printed:\n%s", line, output)
				}
			}
		case strings.HasPrefix(text, "cachedrill race --read"): // it needs the reader's service, so only its flags are checked
			shell(t, folder, strings.Replace(text, "race", "race --help", 1))
		case strings.HasPrefix(text, "cachedrill "):
			want := 0
			if strings.Contains(text, "# exits with 3") {
				want = 3
			}
			cmd := exec.CommandContext(t.Context(), "sh", "-c", text)
			cmd.Dir = folder
			if output, err = cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != want {
				t.Errorf("%s: %v, want exit code %d\n%s", text, err, want, output)
			}
		}
	}
}
