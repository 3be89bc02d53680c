package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/cachedrill/cachedrill/internal/results"
	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/internal/study"
)

// studyInput is all that decides a study's results. A shard saves it, so that the study can be concluded elsewhere.
type studyInput struct {
	File        string   `json:"file"`
	Text        []byte   `json:"text"`
	Sets        []string `json:"set"`
	Only        []string `json:"only"`
	Vary        []string `json:"vary"`
	Sensitivity bool     `json:"sensitivity"`
	Require     []string `json:"require,omitempty"`
}

func (s source) studyInput() studyInput {
	return studyInput{File: s.name, Text: s.text, Sets: s.sets, Only: s.only}
}

func (o studyInput) plan() (*study.Plan, error) {
	s := source{input: input{sets: o.Sets, only: o.Only}, name: o.File, text: o.Text}
	var err error
	if s.overrides, err = s.input.overrides(); err != nil {
		return nil, err
	}
	var axes []scenario.Axis
	for _, text := range o.Vary {
		axis, err := scenario.ParseAxis(text)
		if err != nil {
			return nil, badInput(fmt.Errorf("--vary: %w", err))
		}
		axes = append(axes, axis)
	}
	plan, err := study.NewPlan(s.parse, axes, o.Sensitivity)
	if err != nil {
		return nil, badInput(err)
	}
	return plan, nil
}

func (o studyInput) commandLine() string {
	line := input{sets: o.Sets, only: o.Only}.commandLine("run", o.File)
	for _, vary := range o.Vary {
		line += " --vary " + quote(vary)
	}
	if o.Sensitivity {
		line += " --sensitivity"
	}
	for _, name := range o.Require {
		line += " --require " + quote(name)
	}
	return line
}

// recordIn notes in results how they were made.
func (o studyInput) recordIn(r *results.Results) {
	r.Command, r.Required, r.Version, r.File = o.commandLine(), o.Require, version(), o.File
	if r.Sweep != nil || o.Sensitivity { // these change the file as written, and not the scenario with its defaults filled in
		r.Origin = origin(o.File, o.Text)
	}
}

func origin(file string, text []byte) results.Origin {
	return results.Origin{Version: version(), File: file, Source: scenario.WithoutComments(text)}
}

// programID identifies the running binary. Another build may give other runs from the same seeds.
var programID = sync.OnceValues(func() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	digest, err := study.DigestFile(path)
	return fmt.Sprintf("%016x", digest), err
})

// journalIn returns where a study keeps its runs until its results are in the folder.
func journalIn(folder results.Folder) (study.Journal, error) {
	if folder == "" {
		return study.Journal{}, nil
	}
	program, err := programID()
	return study.Journal{Folder: filepath.Join(string(folder), ".cachedrill-runs"), Program: program}, err
}
