package storage

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tenon/tenon/internal/diag"
)

// newTransport speaks HTTP/1.1, since several connections carry more than one does.
func newTransport() *http.Transport {
	return &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		TLSHandshakeTimeout: 10 * time.Second, ResponseHeaderTimeout: patience, MaxIdleConnsPerHost: 64, DisableCompression: true,
	}
}

// obliging holds back a reply that asks for a pause until that is over, so that whoever tries again has waited.
type obliging struct{ http.RoundTripper }

func (o obliging) RoundTrip(request *http.Request) (*http.Response, error) {
	reply, err := o.RoundTripper.RoundTrip(request)
	if err != nil || reply.StatusCode != http.StatusTooManyRequests && reply.StatusCode != http.StatusServiceUnavailable {
		return reply, err
	}
	asked := reply.Header.Get("Retry-After")
	pause, _ := time.ParseDuration(asked + "s")
	if until, err := http.ParseTime(asked); err == nil {
		pause = time.Until(until)
	}
	select {
	case <-time.After(min(pause, patience)):
	case <-request.Context().Done():
	}
	return reply, nil
}

// CloseIdleConnections serves http.Client.
func (o obliging) CloseIdleConnections() {
	(&http.Client{Transport: o.RoundTripper}).CloseIdleConnections()
}

func (p *Places) openWeb(ctx context.Context, path string) (*Input, error) {
	address, err := url.Parse(path)
	if err != nil || address.Host == "" {
		return nil, diag.Errorf(diag.UsageError, "this is not a valid URL").In(Shown(path))
	}
	return p.openRemote(ctx, Shown(path), func(ctx context.Context, from, to int64) (io.ReadCloser, http.Header, error) {
		return p.getWeb(ctx, address, from, to)
	})
}

// getWeb is a getRange. It follows redirects itself, so that no address is passed on to another server or put in an error.
func (p *Places) getWeb(ctx context.Context, address *url.URL, from, to int64) (io.ReadCloser, http.Header, error) {
	const maxRedirects = 10
	for range maxRedirects {
		request := &http.Request{Method: http.MethodGet, URL: address, Header: http.Header{"User-Agent": {"tenon"}, "Accept-Encoding": {"identity"}}}
		if to > 0 {
			request.Header.Set("Range", fmt.Sprintf("bytes=%d-%d", from, to-1))
		}
		if password, _ := address.User.Password(); address.User != nil {
			request.SetBasicAuth(address.User.Username(), password)
		}
		reply, err := p.web.RoundTrip(request.WithContext(ctx))
		if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
			return nil, nil, err
		} else if err != nil {
			return nil, nil, passing{err}
		}
		status, ranged := reply.StatusCode, reply.Header.Get("Content-Range") != ""
		if status == http.StatusOK || status == http.StatusPartialContent && ranged && to > 0 {
			return reply.Body, reply.Header, nil
		}
		_ = reply.Body.Close()
		location := reply.Header.Get("Location")
		if status/100 != 3 || location == "" {
			return nil, nil, statusError(status)
		}
		next, err := address.Parse(location)
		if err != nil || next.Scheme != "https" && next.Scheme != address.Scheme {
			return nil, nil, errors.New("the server redirects to an address that is malformed or less secure")
		}
		address = next
	}
	return nil, nil, errors.New("the server redirects too many times")
}

// refusal is a server's answer that a request has failed.
type refusal struct {
	status int
	reason string
}

func (r refusal) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("the server answered %d %s: %s", r.status, http.StatusText(r.status), r.reason), ": ")
}

func (r refusal) Is(target error) bool {
	return target == fs.ErrNotExist && r.status == http.StatusNotFound ||
		target == fs.ErrPermission && (r.status == http.StatusForbidden || r.status == http.StatusUnauthorized)
}

func statusError(status int) error {
	switch {
	case status == http.StatusRequestedRangeNotSatisfiable:
		return errNoRange
	case status >= 500 && status != http.StatusNotImplemented, status == http.StatusTooManyRequests, status == http.StatusRequestTimeout:
		return passing{refusal{status: status}}
	}
	return refusal{status: status}
}
