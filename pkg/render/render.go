// Package render turns an inventory into the installer's pair, and records for
// each field of the pair which part of the inventory it came from.
package render

import (
	"cmp"
	"fmt"

	"github.com/okdiso/okdiso/pkg/config"
	"github.com/okdiso/okdiso/pkg/inventory"
	"github.com/okdiso/okdiso/pkg/report"
)

// Pair renders an inventory: one that inventory.Parse has read with the same origins, or a literal one.
// It renders as much as it can of a faulty one, so that lint can check the rest.
func Pair(inv *inventory.Inventory, origins *report.Origins) (*config.Pair, []report.Finding) {
	r := &renderer{inv: inv, origins: origins, pair: &config.Pair{}, groupNamesDisk: map[string]bool{}}
	for _, document := range []report.Path{config.InstallPath, config.AgentPath, config.ExtrasPath} {
		origins.Link(document, inventory.Path)
	}
	r.identity()
	r.networking()
	r.platform()
	r.hosts()
	r.pools()
	r.rendezvous()
	r.site()
	r.includes()
	r.nodeConfigs()
	r.roleSettings()
	r.fencing()
	r.findings = append(r.findings, inv.InstallConfig.Apply(&r.pair.Install, origins)...)
	r.pair.ApplyDefaults(origins)
	return r.pair, r.findings
}

type renderer struct {
	inv      *inventory.Inventory
	origins  *report.Origins
	pair     *config.Pair
	findings []report.Finding

	// groupNamesDisk is set for a group if any of its hosts has a rootDevice.
	groupNamesDisk map[string]bool
}

// orZero stands in for what inventory.Parse would have filled in or refused.
func orZero[T any](p *T) T { return *cmp.Or(p, new(T)) }

// link records that a field of the pair comes from the inventory's field at keys.
func (r *renderer) link(p report.Path, keys ...string) {
	r.origins.Link(p, inventory.Path.Key(keys...))
}

// derive marks p unread if any of what it is computed from could not be read.
func (r *renderer) derive(p report.Path, from ...report.Path) {
	for _, source := range from {
		if !r.origins.Sound(source) {
			r.origins.MarkUnread(p)
		}
	}
}

func (r *renderer) fail(p report.Path, rule, fix, format string, args ...any) {
	if !r.origins.Unread(p) {
		r.findings = append(r.findings, r.origins.Of(p).Finding(rule, report.Error, fmt.Sprintf(format, args...), fix))
	}
	r.origins.MarkUnread(p)
}
