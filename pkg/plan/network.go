package plan

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/okdiso/okdiso/pkg/nmstate"
)

var (
	secondaryNetwork = verdict{Live, "Apply it with a policy of the Kubernetes NMState operator."}
	primaryNetwork   = verdict{Unknown, "It touches the link that the node is known by, which the NMState operator mostly leaves alone. Replacing the node is the sure way."}
)

// network compares the NetworkManager profiles that the two ends would get.
func (c *comparison) network(ctx context.Context, m move) {
	a, b := m.from.NetworkConfig, m.to.NetworkConfig
	rename := sameNICs(m.from, m.to)
	if len(rename) > 0 {
		c.Ignored = append(c.Ignored, Omission{m.label(), "interfaces.name", "a NIC is found by its MAC, whatever it is called"})
	}
	before, okBefore := profilesOf(ctx, m.from, rename)
	after, okAfter := profilesOf(ctx, m.to, nil)
	if !okBefore || !okAfter {
		c.diff(m.label(), rawNetwork(a), rawNetwork(b), func(string, value, value) verdict {
			return verdict{Unknown, "okdiso cannot interpret this nmstate. The NMState operator can change a secondary link; for the node's own, replace the node."}
		})
		return
	}

	primary := c.primaryLinks(b)
	for name := range c.primaryLinks(a) {
		primary[cmp.Or(rename[name], name)] = true
	}
	readdressed := set(m.from.static) != set(m.to.static)
	links := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(links)
	for _, link := range slices.Compact(links) {
		at, v := "networkConfig["+link+"]", secondaryNetwork
		if primary[link] || len(before) == 0 || len(after) == 0 {
			v = primaryNetwork
		}
		if before[link] == nil || after[link] == nil {
			c.record(Changed, m.label(), at, before[link]["connection.type"], after[link]["connection.type"], v)
			continue
		}
		named := func(profile fields) fields {
			f := fields{}
			for key, setting := range profile {
				if !readdressed || !strings.HasSuffix(key, ".address") {
					f[at+"."+key] = setting
				}
			}
			return f
		}
		c.diff(m.label(), named(before[link]), named(after[link]), func(name string, _, _ value) verdict {
			if strings.Contains(name[len(at):], ".dns") {
				return secondaryNetwork
			}
			return v
		})
	}
}

// nics maps the names that a host's networkConfig may use to MACs.
func (h *host) nics() map[string]string {
	macs := map[string]string{}
	for _, nic := range h.Interfaces {
		macs[nic.Name] = canonical(nic.MACAddress)
	}
	if h.NetworkConfig != nil {
		for _, iface := range h.NetworkConfig.Interfaces {
			if iface.MatchesByMAC() {
				macs[iface.Name] = canonical(iface.MAC)
			}
		}
	}
	return macs
}

// sameNICs maps old names to new ones, for the NICs that go by another name.
func sameNICs(before, after *host) map[string]string {
	from, to := before.nics(), after.nics()
	rename := map[string]string{}
	for name, mac := range from {
		for _, other := range slices.Sorted(maps.Keys(to)) {
			if to[other] == mac && to[name] != mac {
				rename[name] = other
			}
		}
	}
	// Two profiles must not end up under one name.
	taken := map[string]bool{}
	for name := range from {
		now := cmp.Or(rename[name], name)
		if taken[now] {
			return nil
		}
		taken[now] = true
	}
	return rename
}

var numbered = regexp.MustCompile(`^(address|route|routing-rule)\d+$`)

// profilesOf returns a host's profiles by link. It fails for a state that only
// nmstatectl can convert, so that a plan is the same on every machine.
func profilesOf(ctx context.Context, h *host, rename map[string]string) (map[string]fields, bool) {
	state := h.NetworkConfig
	if state == nil {
		return nil, true
	}
	if state.Outside() != nil {
		return nil, false
	}
	files, err := state.Keyfiles(ctx)
	if err != nil {
		return nil, false
	}
	nics, profiles := h.nics(), map[string]fields{}
	for _, file := range files {
		f := parseKeyfile(file.Content)
		link := f["connection.id"].key
		if i := slices.IndexFunc(state.Interfaces, func(i nmstate.Interface) bool { return i.ProfileName == link }); i >= 0 {
			link = state.Interfaces[i].Name
		} else {
			delete(f, "connection.id")
		}
		// These are ways to say which NIC is meant, and the host's MACs are compared already.
		f.drop("connection.uuid", "connection.interface-name")
		for _, key := range []string{"ethernet.mac-address", "ethernet.cloned-mac-address"} {
			if mac := f[key].key; mac == nics[link] && slices.Contains(h.macs, mac) {
				delete(f, key)
			}
		}
		for _, family := range []string{"ipv4.", "ipv6."} {
			if method := f[family+"method"]; method.key == "disabled" {
				f.drop(family)
				f[family+"method"] = method
			}
		}
		for _, key := range []string{"vlan.parent", "bond.primary"} {
			if name := rename[f[key].key]; name != "" {
				f[key] = plain(name)
			}
		}
		profiles[cmp.Or(rename[link], link)] = f
	}
	return profiles, true
}

// parseKeyfile gathers numbered keys into one value each.
func parseKeyfile(content string) fields {
	raw, section := map[string]string{}, ""
	var order []string
	for line := range strings.Lines(content) {
		line = strings.TrimSuffix(line, "\n")
		if key, text, ok := strings.Cut(line, "="); ok {
			raw[section+"."+key], order = text, append(order, section+"."+key)
		} else if line != "" {
			section = strings.Trim(line, "[]")
		}
	}
	f, lists := fields{}, map[string][]string{}
	for _, name := range order {
		_, key, _ := strings.Cut(name, ".")
		switch {
		case strings.HasSuffix(key, "_options") && numbered.MatchString(strings.TrimSuffix(key, "_options")):
			// It is read with its route.
		case numbered.MatchString(key):
			options := slices.DeleteFunc(strings.Split(raw[name+"_options"], ","), func(s string) bool { return s == "" || s == "table=254" })
			stem := strings.TrimRight(name, "0123456789")
			lists[stem] = append(lists[stem], strings.Join(append([]string{strings.Replace(raw[name], ",", " via ", 1)}, options...), " "))
		default:
			f[name] = plain(raw[name])
		}
	}
	for name, items := range lists {
		if f[name] = set(items); strings.HasSuffix(name, ".address") {
			f[name] = list(items) // the first is the one that traffic comes from
		}
	}
	return f
}

// primaryLinks returns the links that may carry the node's own address, and those under them.
func (c *comparison) primaryLinks(state *nmstate.State) map[string]bool {
	links := map[string]bool{}
	if state == nil {
		return links
	}
	var add func(name string)
	add = func(name string) {
		iface := state.Find(name)
		if links[name] {
			return
		}
		if links[name] = true; iface == nil {
			return
		}
		for _, port := range iface.Ports() {
			add(port)
		}
		for _, other := range state.Interfaces {
			if other.Controller == name {
				add(other.Name)
			}
		}
		if iface.VLAN != nil {
			add(iface.VLAN.Base)
		}
	}
	known := slices.ContainsFunc(state.Addresses(), c.onMachineNetwork)
	for _, iface := range state.Interfaces {
		if !known || slices.ContainsFunc(append(iface.IPv4.Static(), iface.IPv6.Static()...), c.onMachineNetwork) {
			add(iface.Name)
		}
	}
	return links
}

// rawNetwork splits a state by link and key. It shows no value, since keys
// that okdiso does not model hold passwords.
func rawNetwork(state *nmstate.State) fields {
	f := fields{}
	var top map[string]json.RawMessage
	if whole := asJSON(state); json.Unmarshal([]byte(whole), &top) != nil {
		f["networkConfig"] = hidden(whole)
		return f
	}
	var links []map[string]json.RawMessage
	if json.Unmarshal(top["interfaces"], &links) == nil {
		delete(top, "interfaces")
		for _, link := range links {
			for key, v := range link {
				name := "networkConfig[" + strings.Trim(string(link["name"]), `"`) + "]." + key
				f[name] = hidden(f[name].key + string(v))
			}
		}
	}
	for key, v := range top {
		f["networkConfig."+key] = hidden(string(v))
	}
	return f
}
