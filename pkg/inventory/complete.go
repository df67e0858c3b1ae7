package inventory

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/okdiso/okdiso/pkg/config"
	"github.com/okdiso/okdiso/pkg/report"
)

// completeHosts fills in what a host may leave out and checks its parts against each other.
func (l *loader) completeHosts(inv *Inventory) {
	const compact = 3
	roleless := len(inv.Hosts) <= compact && !slices.ContainsFunc(inv.Hosts, func(h Host) bool { return h.Role != "" })
	byGroup := map[string][]memberFindings{}
	for i := range inv.Hosts {
		h := host{l, inv, &inv.Hosts[i], Path.Key("hosts").Index(i)}
		if l.origins.Unread(h.at) {
			continue
		}
		if h.Name == "" && !l.origins.Of(h.at.Key("name")).Exact {
			l.fail(h.at.Key("name"), ruleInvalid, "Add name.", "this host has no name")
		}
		if h.Role == "" && roleless || strings.HasPrefix(h.Role, "control") && l.origins.Sound(h.at.Key("role")) {
			h.Role = config.Master
		}
		if h.Role == "" {
			l.fail(h.at.Key("role"), "role-invalid", "Add role: master, arbiter or worker, or a group that has one.", "%s has no role", h.label())
			if h.Group == "" && len(inv.Groups) > 0 {
				l.origins.MarkUnread(h.at)
				continue
			}
		}
		h.SystemReserved = cmp.Or(h.SystemReserved, inv.SystemReserved)
		h.checkDisks()

		before := len(l.report.Findings)
		h.completeNetwork()
		byGroup[h.Group] = append(byGroup[h.Group], memberFindings{h.label(), slices.Clone(l.report.Findings[before:])})
		l.report.Findings = l.report.Findings[:before]
	}
	for _, group := range slices.Sorted(maps.Keys(byGroup)) {
		l.reportForGroup(group, byGroup[group])
	}
	if len(inv.Hosts) == 0 && inv.Rendezvous == "" {
		l.fail(Path.Key("hosts"), ruleInvalid, "List the machines under hosts, or name a table in hostsFile.", "the cluster has no hosts")
	}
}

type memberFindings struct {
	label    string
	findings []report.Finding
}

// reportForGroup reports the mistakes in the networks of a group's hosts. One
// that all of them make in the same words lies in the group's links.
func (l *loader) reportForGroup(group string, members []memberFindings) {
	at := l.origins.Of(Path.Key("groups", group, "links"))
	general := func(m memberFindings, f report.Finding) report.Finding {
		return at.Finding(f.Rule, f.Severity, strings.Replace(f.Message, m.label+" has", "each host of group "+group+" has", 1), f.Fix)
	}
	sharedByAll := func(m memberFindings, f report.Finding) bool {
		// A finding that names no host is at the group already.
		return at.Exact && len(members) > 1 && strings.Contains(f.Message, m.label+" has") && !slices.ContainsFunc(members, func(other memberFindings) bool {
			return !slices.ContainsFunc(other.findings, func(o report.Finding) bool { return general(other, o) == general(m, f) })
		})
	}
	var shared []report.Finding
	for _, f := range members[0].findings {
		if sharedByAll(members[0], f) {
			shared = append(shared, general(members[0], f))
		}
	}
	l.report.Findings = append(l.report.Findings, shared...)
	for _, m := range members {
		l.report.Findings = append(l.report.Findings, slices.DeleteFunc(m.findings, func(f report.Finding) bool { return slices.Contains(shared, general(m, f)) })...)
	}
}

// host is a Host that is being loaded.
type host struct {
	*loader
	inv *Inventory
	*Host
	at report.Path
}

func (h host) label() string { return cmp.Or(h.Name, "this host") }

func (h host) checkDisks() {
	if r := h.RootDevice; r != nil && r.ByPath != "" && r.DeviceName != "" {
		h.fail(h.at.Key("rootDevice", "deviceName"), ruleInvalid, "Keep byPath.", "rootDevice has both byPath and deviceName")
	}
	if c := h.ContainerDisk; c != nil && (c.ByPath == "") == (c.WWN == "") && h.origins.Sound(h.at.Key("containerDisk")) {
		h.fail(h.at.Key("containerDisk"), ruleInvalid, "Give one of them; `okdiso disks` shows both.", "containerDisk needs either byPath or wwn")
	}
}
