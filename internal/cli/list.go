package cli

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v3"

	"github.com/cachedrill/cachedrill/internal/scenario"
	"github.com/cachedrill/cachedrill/internal/spell"
	"github.com/cachedrill/cachedrill/report"
	"github.com/cachedrill/cachedrill/scenarios"
)

var topicAliases = map[string]string{"defenses": "defences", "defense": "defences", "policy": "policies", "eviction": "policies"}

func listCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "list [KIND]",
		Short: "Show the patterns, defences, attacks, faults, policies, metrics, settings and scenarios",
		Example: `  cachedrill list                  # all, a line each
  cachedrill list defences         # with their options
  cachedrill list double-delete    # just one`,
		Args: cobra.MaximumNArgs(1),
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return spell.Names(catalogue(), func(t scenario.Topic) string { return t.Name }), cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			topics := catalogue()
			if len(args) > 0 {
				if topics, err = choose(topics, args[0]); err != nil {
					return badInput(err)
				}
			}
			if asJSON {
				return showJSON(cmd, topics)
			}
			var blocks []report.Block
			for _, topic := range topics {
				blocks = append(blocks, topicBlocks(topic, len(args) > 0)...)
			}
			return show(cmd, report.PageOf(blocks...))
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the list as JSON")
	return cmd
}

var groupLabels = map[string]string{"starters": "Starter: ", "advice": "Advice: ", "incidents": "Incident: "}

func catalogue() []scenario.Topic {
	shipped := scenario.Topic{Name: "scenarios", Intro: "Run one by its name, or copy it with `cachedrill init NAME`."}
	for _, s := range scenarios.All() {
		var file struct{ Description string }
		_ = yaml.Unmarshal(s.Source, &file) // the tests read every shipped scenario
		opening, _, _ := strings.Cut(file.Description, "\n\n")
		shipped.Entries = append(shipped.Entries, scenario.Entry{Name: s.Name, Summary: groupLabels[s.Group] + strings.Join(strings.Fields(opening), " ")})
	}
	return append(scenario.Catalogue(), shipped)
}

// choose returns the topic of that name, or else the entries of that name.
func choose(topics []scenario.Topic, name string) (chosen []scenario.Topic, err error) {
	var names []string
	for _, topic := range topics {
		if spell.Index([]string{name, name + "s", topicAliases[spell.Plain(name)]}, topic.Name) >= 0 {
			return []scenario.Topic{topic}, nil
		}
		names = append(names, topic.Name)
	}
	for _, topic := range topics {
		names = append(names, spell.Names(topic.Entries, func(e scenario.Entry) string { return e.Name })...)
		topic.Entries = slices.DeleteFunc(topic.Entries, func(e scenario.Entry) bool { return !spell.Same(e.Name, name) })
		if len(topic.Entries) > 0 {
			chosen = append(chosen, topic)
		}
	}
	if chosen == nil {
		return nil, errors.New(spell.Unknown("kind", name, names))
	}
	return chosen, nil
}

func topicBlocks(topic scenario.Topic, inFull bool) []report.Block {
	hasDetail := topic.Shared != nil || slices.ContainsFunc(topic.Entries, func(e scenario.Entry) bool { return e.Options != nil || e.Failure != "" })
	if !inFull || !hasDetail {
		t := report.Table{Header: []string{strings.ToUpper(topic.Name), ""}, Prose: true}
		for _, e := range topic.Entries {
			t.Rows = append(t.Rows, report.TextRow(e.Name, e.Summary))
		}
		return []report.Block{t}
	}
	blocks := append([]report.Block{report.Text(topic.Intro)}, optionBlocks(topic.Shared)...)
	for _, e := range topic.Entries {
		about := report.List{{Text: e.Summary}}
		if e.Guarantee != "" {
			about = append(about, report.Statement{Tone: report.Good, Text: e.Guarantee})
		}
		if e.Failure != "" {
			about = append(about, report.Statement{Tone: report.Bad, Text: e.Failure})
		}
		blocks = append(append(blocks, report.Heading(e.Name), about), optionBlocks(e.Options)...)
	}
	return blocks
}

func optionBlocks(options []scenario.Option) []report.Block {
	t := report.Table{Header: []string{"option", "default", "meaning"}, Prose: true}
	for _, o := range options {
		t.Rows = append(t.Rows, report.TextRow(o.Name, o.Default, o.Doc+" ("+o.Takes+")"))
	}
	if t.Rows == nil {
		return nil
	}
	return []report.Block{t}
}
