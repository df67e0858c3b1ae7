package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/okdiso/okdiso/pkg/lint"
	"github.com/okdiso/okdiso/pkg/preflight"
	"github.com/okdiso/okdiso/pkg/report"
)

func newExplainCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "explain [RULE]",
		Short: "Show a rule's cause, consequence and fix, or list all rules",
		Example: `  okdiso explain root-device-unstable
  okdiso explain | grep vip`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeRule,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return listRules(cmd.OutOrStdout())
			}
			r, err := findRule(args[0])
			if err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s (%s)\n\nCause:        %s\nConsequence:  %s\nFix:          %s\n", r.ID, r.Severity, r.Summary, r.Consequence, r.Fix)
			return err
		},
	}
}

func ruleSections() []lint.Section {
	return append(lint.Sections(), lint.Section{Title: "Live checks (preflight)", Rules: preflight.Rules()})
}

func allRules() []report.Rule {
	var rules []report.Rule
	for _, section := range ruleSections() {
		rules = append(rules, section.Rules...)
	}
	return rules
}

func listRules(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for i, section := range ruleSections() {
		if i > 0 {
			fmt.Fprintln(table)
		}
		fmt.Fprintln(table, section.Title)
		for _, r := range section.Rules {
			first, _, _ := strings.Cut(r.Summary, ". ")
			fmt.Fprintf(table, "  %s\t%s\t%s\n", r.ID, r.Severity, strings.TrimSuffix(first, "."))
		}
	}
	return table.Flush()
}

func findRule(id string) (report.Rule, error) {
	rules := allRules()
	if i := slices.IndexFunc(rules, func(r report.Rule) bool { return r.ID == id }); i >= 0 {
		return rules[i], nil
	}
	return report.Rule{}, usagef("there is no rule %q. %s", id, report.SuggestRule(id, rules))
}

func completeRule(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var ids []cobra.Completion
	for _, r := range allRules() {
		ids = append(ids, r.ID)
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}
