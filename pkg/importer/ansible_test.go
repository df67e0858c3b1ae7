package importer_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/okdiso/okdiso/pkg/source"
)

func TestAnsibleInventories(t *testing.T) {
	for name, gaps := range map[string]int{"lab.ini": 5, "lab.yml": 0, "helper-vars.yml": 0} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join("testdata", name)
			result := imported(t, path)
			if diff := cmp.Diff(string(must(os.ReadFile(path+".want"))(t)), string(result.Files[0].Data)); diff != "" {
				t.Error(diff)
			}
			if all := fmt.Sprint(string(result.Files[0].Data), result.Notes); len(result.Files) > 1 || strings.Contains(all, "hunter2") {
				t.Errorf("a password came along:\n%s", all)
			}
			findings := must(source.Load(result.Files[0].Path, source.Options{}))(t).Report.Findings
			if strings.Count(fmt.Sprint(findings), "template-unexpanded") != gaps || len(findings) != gaps {
				t.Errorf("want %d gaps and nothing else, got %+v", gaps, findings)
			}
		})
	}
}

func TestAnsibleHosts(t *testing.T) {
	for _, c := range []struct{ name, ini, want string }{
		{"nothing but names", "a\nb\n", "role: <master or worker>"},
		{"capitals", "[sno]\na\n[all:vars]\nCLUSTER_NAME=lab\n", "name: lab"},
		{"a compact cluster", "[masters]\na\n[workers]\na\n", "role: master"},
		{"a name on the line", "[sno]\nrack4 name=edge\n", "name: edge"},
		{"an address for a name", "[sno]\n192.0.2.9\n", "name: <name of 192.0.2.9>\n    macs: <MAC address>\n    ips: 192.0.2.9"},
		{"a DNS name in ansible_host", "[sno]\na ansible_host=a.example.com\n", "ips: <address>"},
		{"a prefix on the address", "[sno]\na ip=192.0.2.9/25\n", "cidr: 192.0.2.0/25"},
		{"a prefix that contradicts the network", "[sno]\na ip=192.0.2.9 mask=25 machine_network=192.0.2.0/24\n", "ips: 192.0.2.9/25"},
		{"two subnets", "[masters]\na ip=192.0.2.9/24\nb ip=198.51.100.9/24 gateway=198.51.100.1\n", "lan-2: {cidr: 198.51.100.0/24, gateway: 198.51.100.1, machine: true}"},
		{"two families", "[sno]\na ip=192.0.2.9/24 ipv6_address=2001:db8::9/64\n", `cidr: [192.0.2.0/24, "2001:db8::/64"]`},
		{"two gateways", "[masters]\na gateway=192.0.2.1\nb gateway=192.0.2.2\n", "gateway: <gateway>"},
		{"a template", "[sno]\na mac={{ macs[0] }}\n", "macs: <mac>"},
		{"a template for a tag", "[sno]\na vlan={{ tag }}\n", "id: <vlan>"},
		{"an emptied variable", "[sno]\na vlan=\n[all:vars]\nvlan=4\n", "hosts:\n  - name: a\n    macs: <MAC address>"},
		{"hints", `a role=master rootDeviceHints='{"model": "PERC  H730, mini", "minSizeGigabytes": 400}'`, `rootDevice: {model: "PERC  H730, mini", minSizeGigabytes: 400}`},
		{"spare VMs", "[sno]\na\n[hv_vm]\nvm1\n[hv_vm:vars]\nrole=worker\n", "platform: none"},
		{"an external balancer", "[masters]\nm[1:3]\n[all:vars]\nplatform_type=none\napi_ip=192.0.2.2\n", "loadBalancer: {api: 192.0.2.2}"},
		{"a pull secret", "[sno]\na pull_secret_path=~/pull.json\n", `pullSecret: {file: "~/pull.json"}`},
	} {
		t.Run(c.name, func(t *testing.T) {
			got := string(imported(t, write(t, t.TempDir(), "hosts", c.ini)).Files[0].Data)
			if !strings.Contains(got, c.want) {
				t.Errorf("no %q in\n%s", c.want, got)
			}
		})
	}
}
