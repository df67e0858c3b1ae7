package wait

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"
)

const (
	requestTimeout = 10 * time.Second
	// A host takes up to about 100 kB of the service's answer.
	maxResponse = 64 << 20
)

// client reads JSON from one API.
type client struct {
	base   string
	header http.Header
	http   *http.Client
}

// newClient ignores the proxy variables and follows no redirect, so that
// credentials go to base and nowhere else.
func newClient(base string, header http.Header, transport *http.Transport) *client {
	return &client{base: base, header: header, http: &http.Client{
		Transport:     transport,
		Timeout:       requestTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// httpError is an answer other than 200.
type httpError int

func (e httpError) Error() string {
	return fmt.Sprintf("HTTP %d %s", int(e), http.StatusText(int(e)))
}

// get decodes the answer into v and returns the server's clock, or the zero time.
func (c *client) get(ctx context.Context, path string, v any) (time.Time, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, c.base+path, nil)
	if err != nil {
		return time.Time{}, err
	}
	req.Header = c.header.Clone()
	req.Header.Set("Accept", "application/json")
	resp, err := c.http.Do(req)
	if urlErr := new(url.Error); errors.As(err, &urlErr) {
		err = urlErr.Err
	}
	if err != nil {
		return time.Time{}, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return time.Time{}, httpError(resp.StatusCode)
	}
	if err := json.NewDecoder(io.LimitReader(resp.Body, maxResponse)).Decode(v); err != nil {
		return time.Time{}, fmt.Errorf("unreadable answer: %w", err)
	}
	date, _ := http.ParseTime(resp.Header.Get("Date"))
	return date, nil
}
