package config

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/okdiso/okdiso/pkg/internal/yamldoc"
)

// keyOrder is how people write these files. Other keys follow in alphabetical order.
var keyOrder = strings.Fields(`apiVersion kind metadata baseDomain rendezvousIP additionalNTPSources bootArtifactsBaseURL
	controlPlane arbiter compute networking networkType machineNetwork clusterNetwork serviceNetwork
	hostname name role type state identifier mac-address mtu replicas platform rootDeviceHints interfaces networkConfig
	mode base-iface port link-aggregation vlan bridge ipv4 ipv6 enabled dhcp autoconf source server apiVIPs ingressVIPs`)

// Marshal writes a value as readable YAML, the same bytes every time, with
// every scalar quoted that some YAML reader could take for another type.
func Marshal(v any) ([]byte, error) {
	data, err := yaml.Marshal(v)
	if err != nil {
		return nil, err
	}
	return yamldoc.Restyle(data, keyOrder)
}

// Files returns the folder that openshift-install reads, with slash-separated
// relative names. A hand-written pair comes back byte for byte.
func (p *Pair) Files() ([]File, error) {
	files := slices.Clone(p.written)
	if files == nil {
		install, err := Marshal(p.Given())
		if err != nil {
			return nil, fmt.Errorf("writing %s: %w", InstallFile, err)
		}
		agent, err := p.Agent.marshal()
		if err != nil {
			return nil, fmt.Errorf("writing %s: %w", AgentFile, err)
		}
		files = []File{{InstallFile, install}, {AgentFile, agent}}
	}
	for _, m := range p.Manifests {
		files = append(files, File{path.Join(ManifestsDir, m.Name), m.Data})
	}
	return files, nil
}

// marshal writes one host at a time, so that memory does not grow with their number.
func (a AgentConfig) marshal() ([]byte, error) {
	hosts := a.Hosts
	a.Hosts = nil
	out, err := Marshal(a)
	for i := 0; i < len(hosts) && err == nil; i++ {
		var item []byte
		item, err = Marshal(struct {
			Hosts []Host `json:"hosts"`
		}{hosts[i : i+1]})
		if i > 0 && err == nil {
			item = item[len("hosts:\n"):]
		}
		out = append(out, item...)
	}
	return out, err
}
