package build

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/okdiso/okdiso/pkg/config"
	"github.com/okdiso/okdiso/pkg/internal/node"
	"github.com/okdiso/okdiso/pkg/internal/secret"
	"github.com/okdiso/okdiso/pkg/internal/words"
	"github.com/okdiso/okdiso/pkg/release"
)

// advice says what the medium leaves to the user.
func (b *builder) advice() (notes []string) {
	add := func(format string, args ...any) { notes = append(notes, fmt.Sprintf(format, args...)) }
	pair := b.pair
	switch b.Medium {
	case Config:
		if settings := bootOnlySettings(pair); len(settings) > 0 {
			add("Only the generic ISO can carry the live system's %s, so build it from this same source.", words.And(settings))
		}
		if b.installer != nil {
			add("The service's settings are those of the installer of %s.", b.installer.Version)
		} else if _, known := b.multiArch(); known {
			add("The service's settings are okdiso's built-in ones. After 'okdiso fetch %s' they are the release's own.", pair.Release())
		} else {
			add("The service's settings are okdiso's built-in ones, for a single-architecture release image; for another, pass --multi-arch. "+
				"After 'okdiso fetch %s' they are the release's own.", pair.Release())
		}
	case Generic:
		if multi, _ := b.multiArch(); multi && pair.Extras.MultiArch == nil {
			add("The release image is multi-architecture. A config image made without this installer needs --multi-arch, or 'multiArch: true' in an inventory.")
		}
	case Minimal:
		if pair.Agent.BootArtifactsBaseURL == "" {
			add("Hosts download their root file system from %s.", withoutLogin(b.rootfsURL))
			if b.BaseISO != "" {
				add("That is the release's own, and only boots if %s is too. Set bootArtifactsBaseURL to serve the one in it.", b.BaseISO)
			}
		}
		fallthrough
	case PXE:
		if hasStaticNetwork(pair) && !strings.Contains(" "+strings.Join(b.kernelArguments(), " "), " ip=") {
			add("The root file system is downloaded before the hosts' own network settings apply, so that step needs DHCP.")
		}
	}

	mirrors, _ := pair.Mirrors()
	byTag := b.Medium == Config || b.Medium == Generic || pair.Extras.ReleaseImage != ""
	if len(mirrors) > 0 && byTag && !strings.Contains(pair.ReleaseImage(), "@") {
		add("Mirrors serve images by digest only, and the release image is named by tag. Give its digest form with --release-image, or as releaseImage in an inventory.")
	}
	if i := b.installer; i != nil && pair.Extras.ReleaseImage == "" {
		if repository, _ := node.SplitImage(i.ReleaseImage); !byTag && repository != config.ReleaseRepository {
			add("The installer is pinned to %s, outside OKD's usual repository. If hosts cannot pull it, name another with --release-image, or as releaseImage in an inventory.", i.ReleaseImage)
		}
		if multi, _ := b.multiArch(); !multi && i.Architecture != pair.Architecture() && (i.Architecture == "amd64" || i.Architecture == "arm64") {
			add("The installer's release image is for %s, but the hosts are %s. Name one that they can run with --release-image, or as releaseImage in an inventory.",
				i.Architecture, pair.Architecture())
		}
	}
	if rules := b.out.MissingIgnoreRules(); len(rules) > 0 && b.Medium != Generic {
		add("%s is not okdiso's and was left alone, so okdiso's rules do not cover the credentials and media here. To keep them out of git, add these lines: %s",
			filepath.Join(b.Dir, ".gitignore"), strings.Join(rules, " "))
	}
	return notes
}

// withoutLogin leaves other addresses whole, since a long path can look like a secret.
func withoutLogin(address string) string {
	if !strings.Contains(address, "@") {
		return address
	}
	return secret.Scrub(address)
}

func hasStaticNetwork(pair *config.Pair) bool {
	for _, host := range pair.Hosts() {
		if len(host.Addresses()) > 0 {
			return true
		}
	}
	return false
}

func bootOnlySettings(pair *config.Pair) (settings []string) {
	mirrors, _ := pair.Mirrors()
	ntp, _ := pair.NTPSources()
	for _, setting := range []struct {
		name string
		set  bool
	}{
		{"SSH keys", pair.Install.SSHKey != ""},
		{"mirrors", len(mirrors) > 0},
		{"CA trust bundle", pair.Install.AdditionalTrustBundle != ""},
		{"NTP servers", len(ntp) > 0},
		{"kernel arguments", len(pair.Extras.KernelArguments) > 0},
		{"FIPS mode", pair.Install.FIPS},
		{"Ignition fragments", len(pair.Extras.Ignition) > 0},
	} {
		if setting.set {
			settings = append(settings, setting.name)
		}
	}
	return settings
}

// hideSecrets cleans the installer's messages, which quote the values that they refuse.
func hideSecrets(err error, pair *config.Pair) {
	if failure, ok := errors.AsType[*release.RunError](err); ok {
		failure.Log = scrub(failure.Log, pair)
	}
}

func scrub(text string, pair *config.Pair) string {
	for _, value := range secrets(pair) {
		if value != "" {
			text = strings.ReplaceAll(text, value, secret.Mask)
		}
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = words.Printable(secret.Scrub(line))
	}
	return strings.Join(lines, "\n")
}

func secrets(pair *config.Pair) (values []string) {
	var pullSecret struct {
		Auths map[string]struct{ Auth, Password string }
	}
	_ = json.Unmarshal([]byte(pair.Install.PullSecret), &pullSecret) // the whole text is hidden as well
	values = append(values, pair.Install.PullSecret)
	for _, entry := range pullSecret.Auths {
		values = append(values, entry.Auth, entry.Password)
	}
	for _, host := range pair.Agent.Hosts {
		values = append(values, host.BMC.Password)
	}
	if baremetal := pair.Install.Platform.Baremetal; baremetal != nil {
		for _, host := range baremetal.Hosts {
			values = append(values, host.BMC.Password)
		}
	}
	if pool := pair.Install.ControlPlane; pool != nil && pool.Fencing != nil {
		for _, credential := range pool.Fencing.Credentials {
			values = append(values, credential.Password)
		}
	}
	addresses := []string{pair.Agent.BootArtifactsBaseURL}
	if proxy := pair.Install.Proxy; proxy != nil {
		addresses = append(addresses, proxy.HTTPProxy, proxy.HTTPSProxy)
	}
	for _, address := range addresses {
		if u, err := url.Parse(address); err == nil {
			password, _ := u.User.Password()
			values = append(values, password)
		}
	}
	return values
}
