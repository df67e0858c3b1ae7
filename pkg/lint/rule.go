package lint

import (
	"slices"

	"github.com/okdiso/okdiso/pkg/report"
)

// rule is a declared check. It has cluster or host, or neither if loading reports it.
type rule struct {
	id       string
	severity report.Severity
	// summary states the condition, consequence what happens if it is left.
	summary, consequence string
	// inventoryFix replaces fix when the source is an inventory, whose keys differ.
	fix, inventoryFix string

	cluster func(c *cluster)
	host    func(h *host)
}

const (
	fatal = report.Error
	warn  = report.Warning
)

// subject is the rules of one file.
type subject struct {
	title string
	rules []rule
}

// subjects is in the order the rules run. An error hides later findings about
// the same field, so causes come before their effects.
func subjects() []subject {
	return []subject{
		{"Files", fileRules},
		{"Release", releaseRules},
		{"install-config fields", documentRules},
		{"Names", nameRules},
		{"Topology", topologyRules},
		{"Cluster networks", networkRules},
		{"Address families", familyRules},
		{"Network sizes", sizeRules},
		{"Container bridges", bridgeRules},
		{"MAC addresses", nicRules},
		{"Host interfaces", linkRules},
		{"Host addresses", addressRules},
		{"VIPs and load balancers", vipRules},
		{"Host routes and DNS", routeRules},
		{"Rendezvous", rendezvousRules},
		{"Install disks", diskRules},
		{"Disk facts", diskFactRules()},
		{"Extra manifests and second disks", manifestRules},
		{"Mirrors and trust", mirrorRules},
		{"Secrets", secretRules},
		{"Proxy", proxyRules},
		{"Time and boot", bootRules},
		{"Across clusters", crossRules},
	}
}

// Section is the rules on one subject.
type Section struct {
	Title string
	Rules []report.Rule
}

// Sections returns the catalogue by subject.
func Sections() []Section {
	var sections []Section
	for _, s := range subjects() {
		section := Section{Title: s.title}
		for _, r := range s.rules {
			fix := r.fix
			if r.inventoryFix != "" {
				fix += " In an inventory: " + r.inventoryFix
			}
			section.Rules = append(section.Rules, report.Rule{ID: r.id, Severity: r.severity, Summary: r.summary, Consequence: r.consequence, Fix: fix})
		}
		sections = append(sections, section)
	}
	return sections
}

// Rules returns the whole catalogue.
func Rules() []report.Rule {
	var rules []report.Rule
	for _, s := range Sections() {
		rules = slices.Concat(rules, s.Rules)
	}
	return rules
}
