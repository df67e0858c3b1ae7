package nmstate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"
)

// writer maps a checked state's interfaces to keyfile sections.
type writer struct {
	*State
	rules map[stack][]string
	dns   map[stack]section
}

const forever = "2147483647"

var connectionTypes = map[string]string{Ethernet: "802-3-ethernet", LinuxBridge: "bridge"}

func connectionType(i *Interface) string { return cmp.Or(connectionTypes[i.Kind()], i.Kind()) }

func (w writer) profile(iface *Interface) string {
	connection := section{
		"autoconnect":        strconv.FormatBool(iface.State != stateDown),
		"autoconnect-slaves": "-1",
		"id":                 cmp.Or(iface.ProfileName, iface.Name),
		"type":               connectionType(iface),
		"uuid":               uuid.NewSHA1(uuid.NameSpaceURL, []byte(iface.Kind()+"://"+iface.Name)).String(),
	}
	sections := map[string]section{"connection": connection, "ethernet": wired(iface)}
	if !iface.MatchesByMAC() {
		connection["interface-name"] = iface.Name
	}
	if iface.LLDP != nil {
		setBit(connection, "lldp", &iface.LLDP.Enabled)
	}
	if iface.Description != "" {
		sections["user"] = section{"nmstate.interface.description": iface.Description}
	}
	switch iface.Kind() {
	case Bond:
		connection["autoconnect-slaves"], sections["bond"] = "1", iface.Bond.settings()
	case LinuxBridge:
		connection["autoconnect-slaves"], sections["bridge"] = "1", bridge(value(iface.Bridge))
	case VLAN:
		sections["vlan"] = vlan(iface.VLAN)
	}

	owner := w.controllerOf(iface.Name)
	if owner == nil {
		sections["ipv4"], sections["ipv6"] = w.ip(iface, false), w.ip(iface, true)
		return format(sections)
	}
	connection["master"], connection["slave-type"] = owner.Name, connectionType(owner)
	// nmstate looks a port's settings up by interface-name, which a port matched by MAC lacks.
	if !iface.MatchesByMAC() {
		sections["bond-port"], sections["bridge-port"] = bondPort(owner, iface.Name), bridgePort(owner, iface.Name)
	}
	return format(sections)
}

func wired(iface *Interface) section {
	s := section{}
	switch {
	case iface.MatchesByMAC():
		s["mac-address"] = strings.ToUpper(iface.MAC)
	case iface.MAC != "":
		s["cloned-mac-address"] = strings.ToUpper(iface.MAC)
	}
	setOptional(s, "mtu", iface.MTU)
	setBit(s, "accept-all-mac-addresses", iface.AcceptAllMAC)
	link := value(iface.Ethernet)
	setOptional(s, "auto-negotiate", link.AutoNegotiation)
	if !valueOr(link.AutoNegotiation, true) {
		setOptional(s, "speed", link.Speed)
		s["duplex"] = link.Duplex
	}
	if len(s) == 0 {
		return nil
	}
	return s
}

func vlan(v *VLANConfig) section {
	flags := map[string]int{"gvrp": 2, "mvrp": 8}[v.Registration]
	if valueOr(v.ReorderHeaders, true) {
		flags |= 1
	}
	if value(v.LooseBinding) {
		flags |= 4
	}
	s := section{"flags": strconv.Itoa(flags), "id": fmt.Sprint(*v.ID), "parent": v.Base}
	if v.Protocol == "802.1ad" {
		s["protocol"] = v.Protocol
	}
	return s
}

func bridge(b BridgeConfig) section {
	s, options := section{}, value(b.Options)
	stp := value(options.STP)
	setOptional(s, "stp", stp.Enabled)
	setOptional(s, "forward-delay", stp.ForwardDelay)
	setOptional(s, "hello-time", stp.HelloTime)
	setOptional(s, "max-age", stp.MaxAge)
	setOptional(s, "priority", stp.Priority)
	setOptional(s, "ageing-time", options.AgeingTime)
	setOptional(s, "group-forward-mask", options.GroupForwardMask)
	setOptional(s, "multicast-snooping", options.MulticastSnooping)
	if b.Ports != nil {
		s["vlan-filtering"] = strconv.FormatBool(slices.ContainsFunc(b.Ports, func(p BridgePort) bool {
			v := value(p.VLAN)
			return v.Mode != "" || v.Tag != nil || v.EnableNative != nil || v.TrunkTags != nil
		}))
	}
	return s
}

func bondPort(owner *Interface, name string) section {
	for _, port := range value(owner.Bond).PortsConfig {
		if port.Name == name && (value(port.Priority) != 0 || value(port.QueueID) != 0) {
			s := section{}
			if value(port.Priority) != 0 {
				setOptional(s, "prio", port.Priority)
			}
			setOptional(s, "queue-id", port.QueueID)
			return s
		}
	}
	return nil
}

func bridgePort(owner *Interface, name string) section {
	if owner.Kind() != LinuxBridge {
		return nil
	}
	s := section{}
	for _, port := range value(owner.Bridge).Ports {
		if port.Name == name {
			setOptional(s, "path-cost", port.PathCost)
			setOptional(s, "priority", port.Priority)
			setOptional(s, "hairpin-mode", port.Hairpin)
			s["vlans"] = portVLANs(value(port.VLAN))
		}
	}
	return s
}

func portVLANs(v PortVLAN) string {
	type entry struct {
		first uint16
		text  string
	}
	var entries []entry
	for _, tag := range v.TrunkTags {
		r := tag.span()
		text := fmt.Sprint(r.Min)
		if r.Max != r.Min {
			text += fmt.Sprintf("-%d", r.Max)
		}
		entries = append(entries, entry{r.Min, text})
	}
	if v.Tag != nil && v.Mode != "" {
		entries = append(entries, entry{*v.Tag, fmt.Sprintf("%d pvid untagged", *v.Tag)})
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(a.first, b.first) })
	texts := make([]string, len(entries))
	for i, e := range entries {
		texts[i] = e.text
	}
	return strings.Join(texts, ",")
}

func (w writer) ip(iface *Interface, v6 bool) section {
	ip, routes := iface.Family(v6), w.routesOn(iface.Name, v6)
	s := section{"dhcp-timeout": forever, "method": method(ip, v6, len(routes) > 0)}
	if iface.WaitIP != "" {
		s["may-fail"] = strconv.FormatBool(!strings.Contains(iface.WaitIP, strings.ToLower(familyName(v6))))
	}
	if ip == nil {
		return s
	}
	if v6 {
		setBit(s, "addr-gen-mode", new(ip.On() && ip.AddrGenMode == "stable-privacy"))
	}
	for i, p := range ip.Static() {
		s[fmt.Sprint("address", i)] = p.String()
	}
	for i, r := range routes {
		s[fmt.Sprint("route", i)], s[fmt.Sprint("route", i, "_options")] = r.keyfileValues()
	}
	for i, rule := range w.rules[stack{iface.Name, v6}] {
		s[fmt.Sprint("routing-rule", i)] = rule
	}
	maps.Copy(s, w.dns[stack{iface.Name, v6}])
	if ip.Dynamic() {
		dynamic(s, ip, v6)
	}
	return s
}

func method(ip *IP, v6, routed bool) string {
	switch {
	case !ip.On():
		return "disabled"
	case ip.Dynamic() && v6 && !value(ip.Autoconf):
		return "dhcp"
	case ip.Dynamic():
		return "auto"
	case routed || len(ip.Static()) > 0:
		return "manual"
	case v6:
		return "link-local"
	}
	return "disabled"
}

func dynamic(s section, ip *IP, v6 bool) {
	s["ignore-auto-dns"] = strconv.FormatBool(!valueOr(ip.AutoDNS, true))
	s["ignore-auto-routes"] = strconv.FormatBool(!valueOr(ip.AutoRoutes, true))
	s["never-default"] = strconv.FormatBool(!valueOr(ip.AutoGateway, true))
	setOptional(s, "route-metric", ip.AutoMetric)
	setOptional(s, "route-table", ip.AutoTable)

	send := valueOr(ip.SendHostname, true)
	s["dhcp-send-hostname"] = strconv.FormatBool(send)
	switch {
	case send && !v6 && strings.Contains(ip.CustomHostname, "."):
		s["dhcp-fqdn"] = ip.CustomHostname
	case send:
		s["dhcp-hostname"] = ip.CustomHostname
	}

	if !v6 {
		ids := map[string]string{"": "mac", "ll": "mac", "LL": "mac", "iaid+duid": "duid", "IAID+DUID": "duid"}
		s["dhcp-client-id"] = cmp.Or(ids[ip.ClientID], ip.ClientID)
		return
	}
	duids := map[string]string{"": "ll", "LL": "ll", "LLT": "llt", "UUID": "uuid"}
	s["dhcp-duid"] = cmp.Or(duids[ip.DUID], ip.DUID)
	s["dhcp-iaid"], s["ra-timeout"], s["token"] = "mac", forever, ip.token()
}
