package nmstate_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/okdiso/okdiso/pkg/nmstate"
)

const static = "ipv4: {enabled: true, address: [{ip: 192.0.2.9, prefix-length: 24}]}"

// Each case is a rule that the corpus has no case for. want is a run of whole lines in the named keyfile.
var cases = []struct{ name, input, file, want string }{
	{"the later of two interfaces wins", "interfaces: [{name: a, mtu: 1400}, {name: a, mtu: 1300}]", "a", "[ethernet]\nmtu=1300"},
	{"routes that differ only in metric are one",
		"interfaces: [{name: a, " + static + "}]\nroutes: {config: [{destination: 10.0.0.0/8, next-hop-interface: a, metric: 7}, {destination: 10.1.2.3/8, next-hop-interface: a, metric: 5}]}",
		"a", "route0=10.0.0.0/8,,7\nroute0_options=table=254\n"},
	{"table 0 sorts first and is written as 254",
		"interfaces: [{name: a, " + static + "}]\nroutes: {config: [{destination: 10.0.0.0/8, next-hop-interface: a, table-id: 9}, {destination: 11.0.0.0/8, next-hop-interface: a, table-id: 0, metric: -1}]}",
		"a", "route0=11.0.0.0/8,,0\nroute0_options=table=254\nroute1=10.0.0.0/8,,0"},
	{"priorities count on from the highest",
		"interfaces: [{name: a, " + static + "}]\nroute-rules: {config: [{ip-to: 10.0.0.1, action: prohibit}, {family: ipv4, priority: 31000}]}",
		"a", "routing-rule0=priority 31001 to 10.0.0.1/32 type prohibit table 254"},
	{"a rule with no family to live in goes to lo", "interfaces: [{name: a, " + static + "}]\nroute-rules: {config: [{family: ipv6, route-table: 9}]}",
		"lo", "routing-rule0=priority 30000 from ::/0 table 9"},
	{"a rule follows its DHCP table", "interfaces: [{name: a, " + static + "}, {name: b, ipv4: {enabled: true, dhcp: true, auto-route-table-id: 9}}]\nroute-rules: {config: [{family: ipv4, route-table: 9}]}",
		"b", "routing-rule0=priority 30000 from 0.0.0.0/0 table 9"},
	{"a port matched by MAC loses its settings",
		"interfaces: [{name: br, type: linux-bridge, bridge: {port: [{name: a, stp-priority: 9}]}}, {name: a, identifier: mac-address, mac-address: '02:00:00:00:00:0a'}]",
		"a", "\n[ethernet]\nmac-address=02:00:00:00:00:0A"},
	{"a hostname is not sent when sending is off", "interfaces: [{name: a, ipv4: {enabled: true, dhcp: true, dhcp-send-hostname: false, dhcp-custom-hostname: x}}]",
		"a", "dhcp-client-id=mac\ndhcp-send-hostname=false"},
	{"a token is made canonical", "interfaces: [{name: a, ipv6: {enabled: true, dhcp: true, autoconf: true, token: '0::0:21'}}]", "a", "token=::21"},
	{"MVRP without reordering", "interfaces: [{name: v, type: vlan, vlan: {id: 9, base-iface: a, registration-protocol: mvrp, reorder-headers: false}}]", "v", "flags=8"},
}

func TestKeyfiles(t *testing.T) {
	for _, c := range cases {
		state, findings := nmstate.Parse("f", []byte(c.input))
		if state == nil {
			t.Fatalf("%s: %+v", c.name, findings)
		}
		if got := keyfiles(t, state)[c.file+".nmconnection"]; !strings.Contains(got, "\n"+c.want+"\n") {
			t.Errorf("%s: want\n%s\nin\n%s", c.name, c.want, got)
		}
	}
}

func TestRefusals(t *testing.T) {
	for input, want := range map[string]string{
		"interfaces: [{name: ../a}]":                                       "cannot be an interface's name",
		"interfaces: [{name: a, profile-name: ../b}]":                      "cannot be a file's name",
		"interfaces: [{name: a, profile-name: b}, {name: b}]":              "share one keyfile",
		`interfaces: [{name: a, description: "x\n[ipv4]"}]`:                "line break",
		"interfaces: [{name: sixteen-letters0}]":                           "longer than",
		"interfaces: [{name: a, wait-ip: ipv6}]":                           "switched off",
		"interfaces: [{name: a, controller: b}]":                           "not a declared bond",
		"interfaces: [{name: a, state: UP}]":                               "not valid",
		"interfaces: [{name: a, ipv4: {dhcp-send-hostname: 'false'}}]":     "in quotes",
		"interfaces: [{name: a, routes: {}}]":                              "indented under an interface",
		"interfaces: [{name: a, link-aggregation: {mode: active-backup}}]": "of type ethernet",
		"interfaces: [{name: b, type: bond, link-aggregation: {mode: 1, ports-config: [{name: x, queue-id: 1}, {name: z, queue-id: 1}]}}]": "share queue 1",
		"route-rules: {config: [{priority: 5}]}": "no address family",
	} {
		state, findings := nmstate.Read("f", strings.NewReader(input), nmstate.Options{})
		if state != nil || len(findings) != 1 || !strings.Contains(findings[0].Message, want) {
			t.Errorf("%s: want %q, got %+v", input, want, findings)
		}
	}
}

func TestOutsideTheSubset(t *testing.T) {
	state, findings := nmstate.Parse("f", []byte("interfaces:\n  - name: a\n    ethernet: {sr-iov: {total-vfs: 2}}\n"))
	if state == nil {
		t.Fatal(findings)
	}
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	_, err := state.Keyfiles(t.Context())
	if outside, ok := errors.AsType[*nmstate.OutsideSubsetError](err); !ok || outside.Key != "sr-iov" || outside.At.Line != 3 {
		t.Fatalf("without nmstatectl: %v", err)
	}

	// The stand-in answers with what it was given.
	script := "#!/bin/sh\nread -r state\nprintf 'NetworkManager:\\n- - a.nmconnection\\n  - |\\n    %s %s\\n' \"$*\" \"$state\"\n"
	if err := os.WriteFile(filepath.Join(dir, "nmstatectl"), []byte(script), 0o755); err != nil {
		t.Fatal(err)
	}
	const want = `gc - {"interfaces":[{"name":"a","ethernet":{"sr-iov":{"total-vfs":2}}}]}` + "\n"
	if got := keyfiles(t, state)["a.nmconnection"]; got != want {
		t.Errorf("got %q", got)
	}
}

// Whatever is accepted must give keyfiles with safe names and nothing but sections and keys.
func FuzzKeyfiles(f *testing.F) {
	for _, c := range cases {
		f.Add(c.input)
	}
	f.Add("interfaces: [{name: b, type: bond, link-aggregation: {mode: 1, port: [a], options: {primary: a}}, " + static + "}]\ndns-resolver: {config: {server: [192.0.2.1], search: [a]}}")
	f.Fuzz(func(t *testing.T, input string) {
		state, _ := nmstate.Parse("f", []byte(input))
		if state == nil || state.Outside() != nil {
			return
		}
		for name, content := range keyfiles(t, state) {
			if name != filepath.Base(name) || strings.Count(content, "[connection]\n") != 1 && !strings.Contains(input, "[connection]") {
				t.Errorf("%s:\n%s", name, content)
			}
			for line := range strings.Lines(content) {
				if line != "\n" && line[0] != '[' && !strings.Contains(line, "=") {
					t.Errorf("%s has the stray line %q", name, line)
				}
			}
		}
	})
}
