package preflight

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"golang.org/x/net/http/httpproxy"

	"github.com/okdiso/okdiso/pkg/config"
	"github.com/okdiso/okdiso/pkg/internal/words"
	"github.com/okdiso/okdiso/pkg/report"
)

// mirror is one registry and the login that the hosts would use for it.
type mirror struct {
	host       string // with its port, if it has one
	repository string
	login      login
	path       report.Path
}

var registryHost = regexp.MustCompile(`^([A-Za-z0-9.-]+|\[[0-9A-Fa-f:]+\])(:\d+)?$`)

func (c *checker) planMirrors(ctx context.Context) {
	sources, at := c.pair.Mirrors()
	logins := parseLogins(c.pair.Install.PullSecret)
	seen := map[mirror]bool{}
	for i, source := range sources {
		for j, location := range source.Mirrors {
			path := at.Index(i).Key("mirrors").Index(j)
			host, repository, _ := strings.Cut(location, "/")
			if !registryHost.MatchString(host) {
				c.skip(path, ruleMirror, "mirror "+words.Quote(location)+" was not checked: it does not start with a host name", "")
				continue
			}
			m := mirror{host: host, login: logins.find(location)}
			if !seen[m] {
				seen[m] = true
				m.repository, m.path = repository, path
				c.tasks.Go(func() { c.checkMirror(ctx, m) })
			}
		}
	}
}

func (c *checker) checkMirror(ctx context.Context, m mirror) {
	client := c.mirrorClient()
	resp, err := get(ctx, client, "https://"+m.host+"/v2/", "")
	if err != nil {
		c.explainMirrorError(m, err)
		return
	}
	switch resp.status {
	case http.StatusOK:
	case http.StatusUnauthorized:
		c.checkLogin(ctx, client, m, resp.challenge)
	default:
		c.fail(m.path, ruleMirror, report.Error, fmt.Sprintf("mirror %s does not answer like a registry: HTTP %d for /v2/", m.host, resp.status),
			"Check its name and port, and that the registry behind it runs.")
	}
}

// mirrorClient connects as a host would: with its resolvers, proxy and trust
// bundle, and none of this machine's environment.
func (c *checker) mirrorClient() *http.Client {
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	roots.AppendCertsFromPEM([]byte(c.pair.Install.AdditionalTrustBundle))
	transport := &http.Transport{
		TLSClientConfig:       &tls.Config{RootCAs: roots},
		DialContext:           c.dialAsHost,
		DisableKeepAlives:     true,
		TLSHandshakeTimeout:   c.opts.Timeout,
		ResponseHeaderTimeout: c.opts.Timeout,
	}
	if p := c.pair.Proxy(); p != nil {
		proxyFor := (&httpproxy.Config{HTTPSProxy: p.HTTPSProxy, NoProxy: p.NoProxy}).ProxyFunc()
		transport.Proxy = func(r *http.Request) (*url.URL, error) { return proxyFor(r.URL) }
	}
	return &http.Client{
		Transport: transport,
		// A backstop: each step has its own limit.
		Timeout:       c.opts.Timeout * 10,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

func (c *checker) dialAsHost(ctx context.Context, network, address string) (conn net.Conn, err error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	addrs, err := c.lookup(ctx, host)
	for _, addr := range addrs {
		attempt, cancel := context.WithTimeout(ctx, c.opts.Timeout)
		conn, err = c.opts.dial(attempt, network, net.JoinHostPort(addr.String(), port))
		cancel()
		if err == nil {
			break
		}
	}
	return conn, err
}

func (c *checker) explainMirrorError(m mirror, err error) {
	if invalid, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		fix := "Reissue it for this name, with a subject alternative name and a current validity."
		if errors.As(err, new(x509.UnknownAuthorityError)) {
			if c.origins.Unread(config.InstallPath.Key("additionalTrustBundle")) {
				c.skip(m.path, ruleMirrorTrust, fmt.Sprintf("the certificate and login of mirror %s were not checked: the trust bundle is not available", m.host), "")
				return
			}
			fix = "Put the certificate of the CA that signed it in the trust bundle."
		}
		c.fail(m.path, ruleMirrorTrust, report.Error,
			fmt.Sprintf("the hosts will not trust the certificate of mirror %s: %s", m.host, strings.TrimPrefix(invalid.Err.Error(), "x509: ")), fix)
	} else if errors.Is(err, errNoResolver) {
		c.skip(m.path, ruleMirror, fmt.Sprintf("mirror %s was not checked: %v", m.host, errNoResolver), resolverFix)
		return
	} else {
		route := ""
		if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "proxyconnect" {
			route, err = " because its proxy fails", op.Err
		}
		c.fail(m.path, ruleMirror, report.Error, fmt.Sprintf("mirror %s cannot be reached%s: %s", m.host, route, reason(err)),
			"Check its name and port, and that it serves HTTPS. With a proxy, a local mirror belongs in noProxy.")
	}
	c.skip(m.path, ruleMirrorLogin, fmt.Sprintf("the login to mirror %s was not tried", m.host), "")
}

// response is all that is kept of an answer. Bodies are never read, so a
// server that echoes a login cannot get it into a finding.
type response struct {
	status    int
	challenge string
}

func get(ctx context.Context, client *http.Client, target, authorization string) (response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, target, nil)
	if err != nil {
		return response{}, err
	}
	if authorization != "" {
		req.Header.Set("Authorization", authorization)
	}
	resp, err := client.Do(req)
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		err = urlErr.Err
	}
	if err != nil {
		return response{}, err
	}
	defer resp.Body.Close()
	return response{resp.StatusCode, resp.Header.Get("WWW-Authenticate")}, nil
}
