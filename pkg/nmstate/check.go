package nmstate

import (
	"cmp"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/okdiso/okdiso/pkg/internal/words"
	"github.com/okdiso/okdiso/pkg/report"
)

// The lint rules that Check reports under.
const (
	ruleInvalid        = "nmstate-invalid"
	ruleBond           = "bond-invalid"
	ruleVLANBase       = "vlan-base-missing"
	ruleVLANID         = "vlan-id-invalid"
	ruleName           = "interface-name-invalid"
	ruleMTU            = "mtu-below-ipv6-minimum"
	ruleMAC            = "mac-invalid"
	ruleRoute          = "route-invalid"
	ruleRouteInterface = "route-interface-undefined"
	ruleDNS            = "dns-invalid"
)

// maxNameLength is the kernel's limit on an interface's name, in bytes.
const maxNameLength = 15

// Problem is a reason why a state cannot become working keyfiles.
type Problem struct {
	// Rule is the id of the lint rule.
	Rule string
	// Path is relative to the state: append it to the state's own.
	Path         report.Path
	Message, Fix string
}

// Check returns what nmstate refuses, and the mistakes that it lets through
// only to write a profile that cannot work.
func (s *State) Check() []Problem { return s.check(Options{LogicalNames: true}) }

func (s *State) check(opts Options) []Problem {
	c := checker{State: s, Options: opts}
	ids := map[string]string{}
	for i := range s.Interfaces {
		iface, at := &s.Interfaces[i], report.Path("/interfaces").Index(i)
		if s.Find(iface.Name) != iface || !c.identity(iface, at) || !iface.Configured() {
			continue
		}
		id := cmp.Or(iface.ProfileName, iface.Name)
		if other, taken := ids[id]; taken {
			c.add(ruleInvalid, at.Key("profile-name"), "Give each its own profile-name.", "%s and %s would share one keyfile", other, iface.Name)
		}
		ids[id] = iface.Name
		c.device(iface, at)
		c.ports(iface, at)
		c.family(iface, false, at.Key("ipv4"))
		c.family(iface, true, at.Key("ipv6"))
	}
	// Routes and DNS would only echo a fault in the interface that they rely on.
	if len(c.problems) == 0 {
		c.routes()
		c.rules()
		c.dns()
	}
	return c.problems
}

type checker struct {
	*State
	Options
	problems []Problem
}

func (c *checker) add(rule string, at report.Path, fix, format string, args ...any) {
	c.problems = append(c.problems, Problem{rule, at, fmt.Sprintf(format, args...), fix})
}

// oneOf accepts an empty value as the default.
func (c *checker) oneOf(at report.Path, key, got string, valid ...string) bool {
	if got == "" || slices.Contains(valid, got) {
		return true
	}
	c.add(ruleInvalid, at.Key(key), words.DidYouMean(got, valid), "%s %s is not valid", key, words.Quote(got))
	return false
}

// text refuses what would break out of its line in a keyfile, which nmstate writes unescaped.
func (c *checker) text(at report.Path, s string) {
	if strings.ContainsFunc(s, func(r rune) bool { return unicode.IsControl(r) || r == '\\' }) {
		c.add(ruleInvalid, at, "Keep it to one line of plain text.", "%s holds a line break, backslash or control character, which would corrupt the keyfile", words.Quote(s))
	}
}

var colonMAC = regexp.MustCompile(`^([0-9A-Fa-f]{2}:){5}[0-9A-Fa-f]{2}$`)

// name checks a name that becomes a file name or a device.
func (c *checker) name(at report.Path, name string) bool {
	bad := func(r rune) bool { return r == '/' || r == '\\' || unicode.IsSpace(r) || !unicode.IsGraphic(r) }
	if name == "" || name == "." || name == ".." || strings.ContainsFunc(name, bad) {
		c.add(ruleName, at, "Use a short name without spaces or slashes, such as eno1 or bond0.", "%s cannot be an interface's name", words.Quote(name))
		return false
	}
	return true
}

func (c *checker) identity(iface *Interface, at report.Path) bool {
	if !c.name(at.Key("name"), iface.Name) ||
		!slices.Contains(outsideTypes, iface.Type) && !c.oneOf(at, "type", iface.Type, subsetTypes...) ||
		!c.oneOf(at, "state", iface.State, "up", stateDown, stateAbsent, stateIgnore) {
		return false
	}
	c.oneOf(at, "identifier", iface.Identifier, "name", byMAC, "pci-address")
	c.text(at.Key("description"), iface.Description)
	c.text(at.Key("profile-name"), iface.ProfileName)
	if strings.Contains(iface.ProfileName, "/") || strings.HasPrefix(iface.ProfileName, ".") {
		c.add(ruleInvalid, at.Key("profile-name"), "Remove the slash or leading dot.", "profile-name %s cannot be a file's name", words.Quote(iface.ProfileName))
	}
	switch {
	case iface.MAC == "" && iface.MatchesByMAC():
		c.add(ruleInvalid, at.Key("identifier"), "Add mac-address.", "%s is selected by MAC but has none, so it would match any NIC", iface.Name)
	case iface.MAC != "" && !colonMAC.MatchString(iface.MAC) && iface.Type != "infiniband":
		c.add(ruleMAC, at.Key(byMAC), "Write six pairs of hex digits joined by colons.", "%s is not a MAC address", words.Quote(iface.MAC))
	}
	return true
}

func (c *checker) device(iface *Interface, at report.Path) {
	kind := iface.Kind()
	if !slices.Contains(subsetTypes, kind) {
		return
	}
	for _, section := range []struct {
		key, kind string
		set       bool
	}{
		{"link-aggregation", Bond, iface.Bond != nil}, {"vlan", VLAN, iface.VLAN != nil},
		{"bridge", LinuxBridge, iface.Bridge != nil}, {"ethernet", Ethernet, iface.Ethernet != nil},
	} {
		if section.set && kind != section.kind {
			c.add(ruleInvalid, at.Key(section.key), "Set type: "+section.kind+", or remove the section.", "%s has a %s section but is of type %s", iface.Name, section.key, kind)
			return
		}
	}
	// A NIC's name, and a VLAN's that is made from it, is replaced at boot.
	renamed := kind == Ethernet || iface.VLAN != nil && iface.Name == fmt.Sprintf("%s.%d", iface.VLAN.Base, value(iface.VLAN.ID)) && c.isNIC(iface.VLAN.Base)
	if len(iface.Name) > maxNameLength && (!renamed || !c.LogicalNames && !iface.MatchesByMAC()) {
		c.add(ruleName, at.Key("name"), "Shorten it.", "%s is longer than the kernel's limit of %d bytes", iface.Name, maxNameLength)
	}
	switch kind {
	case Bond:
		c.bond(iface, at)
	case VLAN:
		c.vlan(iface, at.Key("vlan"))
	case LinuxBridge:
		c.bridge(iface.Bridge, at.Key("bridge"))
	case Ethernet:
		c.oneOf(at.Key("ethernet"), "duplex", value(iface.Ethernet).Duplex, "full", "half")
	}
	if c.oneOf(at, "wait-ip", iface.WaitIP, "any", "ipv4", "ipv6", "ipv4+ipv6") &&
		(strings.Contains(iface.WaitIP, "ipv4") && !iface.IPv4.On() || strings.Contains(iface.WaitIP, "ipv6") && !iface.IPv6.On()) {
		c.add(ruleInvalid, at.Key("wait-ip"), "Enable the family, or wait for another.", "%s waits for an address family that is switched off", iface.Name)
	}
}

func (s *State) isNIC(name string) bool {
	iface := s.Find(name)
	return iface == nil || iface.Kind() == Ethernet
}

const maxVLAN = 4094

func (c *checker) vlan(iface *Interface, at report.Path) {
	v := value(iface.VLAN)
	switch {
	case v.Base == "":
		c.add(ruleVLANBase, at.Key("base-iface"), "Name the interface that carries it.", "VLAN %s has no parent interface", iface.Name)
	case v.Base == iface.Name:
		c.add(ruleVLANBase, at.Key("base-iface"), "Name the interface that carries it.", "VLAN %s is its own parent", iface.Name)
	case v.ID == nil:
		c.add(ruleVLANID, at.Key("id"), "Add id.", "VLAN %s has no id", iface.Name)
	case *v.ID > maxVLAN:
		c.add(ruleVLANID, at.Key("id"), "Use the switch's VLAN id, from 1 to 4094.", "VLAN id %d is above %d", *v.ID, maxVLAN)
	default:
		c.name(at.Key("base-iface"), v.Base)
	}
	c.oneOf(at, "protocol", v.Protocol, "802.1q", "802.1ad")
	c.oneOf(at, "registration-protocol", v.Registration, "gvrp", "mvrp", "none")
}

func (c *checker) bridge(b *BridgeConfig, at report.Path) {
	stp := value(value(value(b).Options).STP)
	for _, limit := range []struct {
		key      string
		got      *uint8
		min, max uint8
	}{{"hello-time", stp.HelloTime, 1, 10}, {"max-age", stp.MaxAge, 6, 40}, {"forward-delay", stp.ForwardDelay, 2, 30}} {
		if limit.got != nil && (*limit.got < limit.min || *limit.got > limit.max) {
			c.add(ruleInvalid, at.Key("options", "stp", limit.key), fmt.Sprintf("Use %d to %d.", limit.min, limit.max), "%s %d is out of range", limit.key, *limit.got)
		}
	}
	for i, port := range value(b).Ports {
		if port.VLAN != nil {
			c.portVLAN(port.VLAN, at.Key("port").Index(i).Key("vlan"))
		}
	}
}

func (c *checker) portVLAN(v *PortVLAN, at report.Path) {
	trunk, native, tagged := v.Mode == "trunk", value(v.EnableNative), value(v.Tag) != 0
	switch {
	case !c.oneOf(at, "mode", v.Mode, "trunk", "access"):
	case trunk && len(v.TrunkTags) == 0:
		c.add(ruleInvalid, at, "Add trunk-tags.", "a trunk port carries no VLAN")
	case trunk && tagged && !native:
		c.add(ruleInvalid, at.Key("tag"), "Add enable-native: true, or remove tag.", "a trunk port has a tag but no native VLAN")
	case !trunk && (native || len(v.TrunkTags) > 0):
		c.add(ruleInvalid, at.Key("mode"), "Set mode: trunk.", "only a trunk port takes enable-native and trunk-tags")
	case value(v.Tag) > maxVLAN:
		c.add(ruleVLANID, at.Key("tag"), "Use an id from 1 to 4094.", "VLAN id %d is above %d", *v.Tag, maxVLAN)
	}
	for i, tag := range v.TrunkTags {
		r := tag.span()
		overlaps := slices.ContainsFunc(v.TrunkTags[:i], func(t TrunkTag) bool { return t.span().Min <= r.Max && r.Min <= t.span().Max })
		if (tag.ID == nil) == (tag.Range == nil) || r.Min > r.Max || r.Max > maxVLAN || overlaps {
			c.add(ruleVLANID, at.Key("trunk-tags").Index(i), "Give one id or one id-range within 1 to 4094 that no other tag covers.", "this trunk tag is not valid")
		}
	}
}

func (t TrunkTag) span() TagRange {
	return valueOr(t.Range, TagRange{value(t.ID), value(t.ID)})
}

// PortPath returns where the i-th of Ports is written, below the interface's path.
func (i *Interface) PortPath(at report.Path, port int) report.Path {
	switch {
	case i.Bond != nil && len(i.Bond.Ports) > 0:
		return at.Key("link-aggregation", "port").Index(port)
	case i.Bond != nil:
		return at.Key("link-aggregation", "ports-config").Index(port)
	}
	return at.Key("bridge", "port").Index(port)
}

func (c *checker) ports(iface *Interface, at report.Path) {
	const fix = "List each port once, under one bond or bridge."
	ports := iface.Ports()
	for i, name := range ports {
		portAt, port := iface.PortPath(at, i), c.Find(name)
		switch owner := c.controllerOf(name); {
		case !c.name(portAt, name):
		case name == iface.Name || slices.Contains(ports[:i], name):
			c.add(ruleBond, portAt, fix, "%s lists itself or the port %s twice", iface.Name, name)
		case owner != iface:
			c.add(ruleBond, portAt, fix, "%s is a port of both %s and %s", name, owner.Name, iface.Name)
		case port != nil && port.Controller != "" && port.Controller != iface.Name:
			c.add(ruleBond, portAt, fix, "%s is a port of both %s and %s", name, port.Controller, iface.Name)
		case port != nil && !port.Configured():
			c.add(ruleBond, portAt, "Set its state to up, or take it off the list.", "port %s has state %s", name, port.State)
		}
	}
	if iface.Controller == "" {
		return
	}
	switch owner := c.Find(iface.Controller); {
	case owner == nil || owner == iface || !owner.Configured() || owner.Kind() == Ethernet || owner.Kind() == VLAN:
		c.add(ruleBond, at.Key("controller"), "Name a bond or bridge from interfaces.", "controller %s is not a declared bond or bridge", words.Quote(iface.Controller))
	case len(owner.Ports()) > 0 && !slices.Contains(owner.Ports(), iface.Name) && c.controllerOf(iface.Name) == owner:
		c.add(ruleBond, at.Key("controller"), "Add it to that port list.", "%s names %s as its controller, whose port list lacks it", iface.Name, owner.Name)
	}
}

func (c *checker) family(iface *Interface, v6 bool, at report.Path) {
	ip := iface.Family(v6)
	if ip == nil {
		return
	}
	if v6 && ip.ClientID != "" || !v6 && (ip.Autoconf != nil || ip.DUID != "" || ip.AddrGenMode != "" || ip.Token != "") {
		c.add(ruleInvalid, at, "Keep dhcp-client-id under ipv4, and autoconf, dhcp-duid, addr-gen-mode and token under ipv6.", "this section holds a key of the other address family")
	}
	if !ip.On() {
		return
	}
	if owner := c.controllerOf(iface.Name); owner != nil && (owner.Kind() == Bond || owner.Kind() == LinuxBridge) {
		c.add(ruleBond, at, "Put the addresses on "+owner.Name+" and none on its ports.", "%s is a port of %s and cannot have IP enabled", iface.Name, owner.Name)
		return
	}
	c.text(at.Key("dhcp-custom-hostname"), ip.CustomHostname)
	c.text(at.Key("dhcp-client-id"), ip.ClientID)
	c.text(at.Key("dhcp-duid"), ip.DUID)
	for i, a := range ip.Addresses {
		switch at := at.Key("address").Index(i); {
		case !a.IP.IsValid():
			c.add(ruleInvalid, at.Key("ip"), "Add ip.", "this address has no ip")
		case a.IP.Is6() != v6:
			c.add(ruleInvalid, at.Key("ip"), "Move it to the other family's section.", "%s is in the section of the other address family", a.IP)
		case a.PrefixLength == nil:
			c.add(ruleInvalid, at.Key("prefix-length"), "Add prefix-length, in the same list item as ip.", "%s has no prefix-length", a.IP)
		case int(*a.PrefixLength) > a.IP.BitLen():
			c.add(ruleInvalid, at.Key("prefix-length"), "Use the subnet's prefix length.", "prefix-length %d is above %d", *a.PrefixLength, a.IP.BitLen())
		}
	}
	if v6 {
		c.ipv6(iface, at)
	}
}

func (c *checker) ipv6(iface *Interface, at report.Path) {
	const minimumMTU = 1280
	ip := iface.IPv6
	if mtu := value(iface.MTU); mtu != 0 && mtu < minimumMTU {
		c.add(ruleMTU, at[:len(at)-len("/ipv6")].Key("mtu"), "Raise it to 1280 or more.", "MTU %d is too small for IPv6", mtu)
	}
	if value(ip.Autoconf) && !value(ip.DHCP) {
		c.add(ruleInvalid, at.Key("autoconf"), "Also set dhcp: true; addresses still come from router advertisements.", "nmstate cannot write autoconf without dhcp")
	}
	c.oneOf(at, "addr-gen-mode", ip.AddrGenMode, "eui64", "stable-privacy")
	if token := ip.token(); token != "" {
		addr, err := netip.ParseAddr(token)
		if err != nil || !netip.MustParsePrefix("::/64").Contains(addr) || !value(ip.Autoconf) {
			c.add(ruleInvalid, at.Key("token"), "Write a suffix such as ::21, with autoconf: true.", "token %s is not usable", words.Quote(ip.Token))
		}
	}
}

func (ip *IP) token() string {
	token := ip.Token
	if addr, err := netip.ParseAddr(token); err == nil {
		token = addr.String()
	}
	if token == "::" {
		return ""
	}
	return token
}
