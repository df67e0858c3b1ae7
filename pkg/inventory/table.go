package inventory

import "github.com/okdiso/okdiso/pkg/internal/yamldoc"

// tableHosts returns a mapping for each row of the table that name names. name may be nil.
func (l *loader) tableHosts(name *yamldoc.Node) []*yamldoc.Node {
	if name != nil && name.Kind == yamldoc.Scalar {
		l.fail(Path.Key("hostsFile"), ruleInvalid, "List the hosts under hosts.", "host tables are not supported")
		l.origins.MarkUnread(Path.Key("hosts"))
	}
	return nil
}
