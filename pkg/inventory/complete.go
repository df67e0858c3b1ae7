package inventory

import (
	"cmp"
	"slices"
	"strings"

	"github.com/okdiso/okdiso/pkg/config"
	"github.com/okdiso/okdiso/pkg/report"
)

// completeHosts fills in what a host may leave out and checks its parts against each other.
func (l *loader) completeHosts(inv *Inventory) {
	const compact = 3
	roleless := len(inv.Hosts) <= compact && !slices.ContainsFunc(inv.Hosts, func(h Host) bool { return h.Role != "" })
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
		h.completeNetwork()
	}
	if len(inv.Hosts) == 0 && inv.Rendezvous == "" {
		l.fail(Path.Key("hosts"), ruleInvalid, "List the machines under hosts, or name a table in hostsFile.", "the cluster has no hosts")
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
