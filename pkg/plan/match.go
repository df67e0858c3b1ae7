package plan

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"github.com/okdiso/okdiso/pkg/config"
)

// host is a host with what its side says about it elsewhere.
type host struct {
	config.Host
	// name is the hostname as Kubernetes spells it. It may be empty.
	name string
	// role is empty if the install chooses between the control plane and the workers.
	role string
	// macs is sorted.
	macs          []string
	static        []netip.Prefix
	reservations  []config.Reservation
	containerDisk string
	// passwordMissing is set if the BMC's password is not at hand.
	passwordMissing bool
}

func hostsOf(s *Side) []*host {
	pair := s.Source.Pair
	reservations := map[string][]config.Reservation{}
	for _, r := range pair.Extras.Reservations {
		reservations[r.Hostname] = append(reservations[r.Hostname], r)
	}
	var hosts []*host
	count := map[string]int{}
	for i, given := range pair.Hosts() {
		h := &host{
			Host: given, name: strings.ToLower(given.Hostname), role: given.Role, static: given.Addresses(),
			reservations: reservations[given.Hostname], containerDisk: pair.Extras.ContainerDisks[given.Hostname],
			passwordMissing: s.Source.Origins.Unread(config.HostsPath.Index(i).Key("bmc", "password")),
		}
		for _, nic := range given.Interfaces {
			if nic.MACAddress != "" {
				h.macs = append(h.macs, canonical(nic.MACAddress))
			}
		}
		slices.Sort(h.macs)
		hosts = append(hosts, h)
		count[h.role]++
	}

	masters, arbiters := pair.Replicas(config.Master)-count[config.Master], pair.Replicas(config.Arbiter)-count[config.Arbiter]
	var onlyChoice string
	if masters <= 0 && arbiters <= 0 {
		onlyChoice = config.Worker
	} else if arbiters <= 0 && pair.Replicas(config.Worker) <= count[config.Worker] {
		onlyChoice = config.Master
	}
	for _, h := range hosts {
		h.role = cmp.Or(h.role, onlyChoice)
	}
	slices.SortStableFunc(hosts, func(a, b *host) int { return byLabel(a.label(), b.label()) })
	return hosts
}

// byLabel puts worker-2 before worker-10.
func byLabel(a, b string) int {
	const digits = "0123456789"
	return cmp.Or(cmp.Compare(strings.TrimRight(a, digits), strings.TrimRight(b, digits)), cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
}

func (h *host) label() string {
	if h.name == "" && len(h.macs) > 0 {
		return h.macs[0]
	}
	return cmp.Or(h.name, "(unnamed)")
}

func (h *host) addresses() []netip.Prefix {
	all := slices.Clone(h.static)
	for _, r := range h.reservations {
		all = append(all, r.Address)
	}
	return all
}

func (h *host) holds(addr netip.Addr) bool {
	return slices.ContainsFunc(h.addresses(), func(p netip.Prefix) bool { return p.Addr() == addr })
}

// move is one host before and after. It lacks from if it is added, and to if it is removed.
type move struct{ from, to *host }

// match pairs the hosts of the two sides. A MAC counts for more than a name,
// since it says which machine holds the node.
func match(before, after []*host) []move {
	byName := func(h *host) []string {
		if h.name == "" {
			return nil
		}
		return []string{h.name}
	}
	byMAC := func(h *host) []string { return h.macs }
	byBoth := func(h *host) (keys []string) {
		for _, mac := range h.macs {
			keys = append(keys, h.name+" "+mac)
		}
		return keys
	}

	earlier, taken := map[*host]*host{}, map[*host]bool{}
	for _, keys := range []func(*host) []string{byBoth, byMAC, byName} {
		index := map[string][]*host{}
		for _, h := range before {
			for _, key := range keys(h) {
				index[key] = append(index[key], h)
			}
		}
		for _, h := range after {
			for _, key := range keys(h) {
				if i := slices.IndexFunc(index[key], func(old *host) bool { return !taken[old] }); i >= 0 && earlier[h] == nil {
					earlier[h], taken[index[key][i]] = index[key][i], true
				}
			}
		}
	}

	var moves []move
	for _, h := range after {
		moves = append(moves, move{earlier[h], h})
	}
	for _, h := range before {
		if !taken[h] {
			moves = append(moves, move{from: h})
		}
	}
	return moves
}

// isWorker reports whether the host is known to be a worker at both ends.
func (m move) isWorker() bool {
	return (m.from == nil || m.from.role == config.Worker) && (m.to == nil || m.to.role == config.Worker)
}

func (m move) label() string { return cmp.Or(m.to, m.from).label() }
