package main

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite docs/rules.md")

func TestRulesPageFollowsTheRules(t *testing.T) {
	var b strings.Builder
	b.WriteString("# Rules\n\n<!-- Generated from the rules by `make generate`. -->\n\n" +
		"`okdiso explain RULE` prints the same text. [Linting](lint.md) covers severities and waivers.\n")
	escape := strings.NewReplacer("|", `\|`, "<", `\<`, "*", `\*`, "$", `\$`)
	for _, section := range ruleSections() {
		fmt.Fprintf(&b, "\n## %s\n\n| Rule | Cause | Consequence | Fix |\n| --- | --- | --- | --- |\n", section.Title)
		for _, r := range section.Rules {
			fmt.Fprintf(&b, "| `%s` (%s) | %s | %s | %s |\n", r.ID, r.Severity, escape.Replace(r.Summary), escape.Replace(r.Consequence), escape.Replace(r.Fix))
		}
	}
	const page = "../../docs/rules.md"
	if *update {
		if err := os.WriteFile(page, []byte(b.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, _ := os.ReadFile(page); string(got) != b.String() {
		t.Error("docs/rules.md is out of date: run make generate")
	}
}
