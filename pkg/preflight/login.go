package preflight

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/okdiso/okdiso/pkg/config"
	"github.com/okdiso/okdiso/pkg/report"
)

// login is the value of an Authorization header, or "". It never goes into a message.
type login string

// logins holds a pull secret's entries by registry or repository. It is nil if
// the pull secret could not be read.
type logins map[string]login

func parseLogins(pullSecret string) logins {
	var file struct {
		Auths map[string]struct {
			Auth string `json:"auth"`
		} `json:"auths"`
	}
	if json.Unmarshal([]byte(pullSecret), &file) != nil {
		return nil
	}
	found := logins{}
	for _, key := range slices.Sorted(maps.Keys(file.Auths)) {
		// Decoding drops the line breaks that base64(1) adds.
		raw, err := base64.StdEncoding.DecodeString(file.Auths[key].Auth)
		if _, rest, isURL := strings.Cut(key, "://"); isURL {
			key, _, _ = strings.Cut(rest, "/")
		}
		if err == nil && len(raw) > 0 {
			found[key] = login("Basic " + base64.StdEncoding.EncodeToString(raw))
		}
	}
	return found
}

// find returns the most specific entry, as containers-auth.json(5) describes.
func (l logins) find(location string) login {
	for {
		if found, ok := l[location]; ok {
			return found
		}
		i := strings.LastIndexByte(location, '/')
		if i < 0 {
			return ""
		}
		location = location[:i]
	}
}

var challengeParameter = regexp.MustCompile(`(\w+)=(?:"([^"]*)"|([^,\s]*))`)

// tokenURL returns where a Bearer challenge says to log in, or nil.
func tokenURL(challenge, repository string) *url.URL {
	params := map[string]string{}
	for _, match := range challengeParameter.FindAllStringSubmatch(challenge, -1) {
		params[strings.ToLower(match[1])] = match[2] + match[3]
	}
	realm, err := url.Parse(params["realm"])
	if err != nil || realm.Host == "" {
		return nil
	}
	query := realm.Query()
	if params["service"] != "" {
		query.Set("service", params["service"])
	}
	if repository != "" {
		query.Set("scope", "repository:"+repository+":pull")
	}
	realm.RawQuery, realm.User = query.Encode(), nil
	return realm
}

func (c *checker) checkLogin(ctx context.Context, client *http.Client, m mirror, challenge string) {
	target := &url.URL{Scheme: "https", Host: m.host, Path: "/v2/"}
	bearer := strings.HasPrefix(strings.ToLower(challenge), "bearer")
	if bearer {
		realm := tokenURL(challenge, m.repository)
		if realm == nil || realm.Scheme != "https" || !strings.EqualFold(realm.Hostname(), target.Hostname()) {
			c.skip(m.path, ruleMirrorLogin, fmt.Sprintf("the login to mirror %s was not tried: its token service is on a host that the source does not name, or lacks HTTPS", m.host),
				"Try it with `podman login --authfile FILE "+m.host+"`.")
			return
		}
		target = realm
	}
	if parseLogins(c.pair.Install.PullSecret) == nil || c.origins.Unread(config.InstallPath.Key("pullSecret")) {
		c.skip(m.path, ruleMirrorLogin, fmt.Sprintf("the login to mirror %s was not tried: the pull secret is not available", m.host), "")
		return
	}
	fix := "Put a working login in the pull secret, for example with `podman login --authfile FILE " + m.host + "`."
	resp, err := get(ctx, client, target.String(), string(m.login))
	denied := resp.status == http.StatusUnauthorized || resp.status == http.StatusForbidden
	switch {
	case err != nil:
		// The error may quote what the server sent back.
		c.fail(m.path, ruleMirror, report.Error, fmt.Sprintf("mirror %s answers, but its login service at %s does not", m.host, target.Host), "Check that service's port and certificate.")
	case denied && m.login == "":
		c.fail(m.path, ruleMirrorLogin, report.Error, fmt.Sprintf("mirror %s wants a login, and the pull secret has none for it", m.host), fix)
	case denied:
		c.fail(m.path, ruleMirrorLogin, report.Error, fmt.Sprintf("mirror %s refuses the pull secret's login (HTTP %d)", m.host, resp.status), fix)
	case resp.status != http.StatusOK:
		c.fail(m.path, ruleMirror, report.Error, fmt.Sprintf("mirror %s answers a login with HTTP %d", m.host, resp.status), "Look at the registry's log.")
	case bearer && m.login == "":
		// Token services hand anybody a token, which may allow nothing.
		c.skip(m.path, ruleMirrorLogin, fmt.Sprintf("whether mirror %s allows anonymous pulls was not checked: the pull secret has no login for it", m.host), "")
	}
}
