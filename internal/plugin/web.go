package plugin

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/egress"
	"github.com/bridle/bridle/internal/weburl"
)

const (
	// requestLimit leaves room for a model that thinks for long.
	requestLimit  = 10 * time.Minute
	mostRedirects = 5
)

// web makes a plugin's HTTP requests.
type web struct {
	plugin string
	// asked and granted are nil where there are no rules, and asked also for "*".
	asked, granted actionabi.Policy
	asksForAny     bool
	credentials    credentials
	transport      *http.Transport
	upstream       func(scheme, host string, port int) *url.URL
}

func newWeb(manifest actionabi.Manifest, options Options) (w *web, err error) {
	w = &web{plugin: manifest.Name, upstream: options.Upstream, asksForAny: slices.Contains(manifest.Capabilities.HTTP, "*")}
	rules := func(list []string, whose string) (policy actionabi.Policy) {
		if len(list) == 0 || options.HostRules == nil || err != nil {
			return nil
		}
		if policy, err = options.HostRules(list); err != nil {
			failure := actionabi.AsError(err, actionabi.InvalidSettings)
			err = actionabi.Errorf(actionabi.InvalidSettings, "In the %s of the plugin %s: %s", whose, manifest.Name, failure.Message).WithFix("%s", failure.Fix)
		}
		return policy
	}
	w.asked, w.granted = rules(manifest.Capabilities.HTTP, "manifest"), rules(options.Grant.HTTP, "grant")
	if err == nil {
		w.credentials, err = newCredentials(manifest, options.Grant)
	}
	if err != nil {
		return nil, err
	}

	w.transport = &http.Transport{DialContext: w.dial, ForceAttemptHTTP2: true, IdleConnTimeout: time.Minute, TLSHandshakeTimeout: 30 * time.Second, MaxResponseHeaderBytes: 64 << 10}
	if file := options.Grant.CAFile; file != "" {
		roots, _ := x509.SystemCertPool()
		roots = cmp.Or(roots, x509.NewCertPool())
		if certificates, err := os.ReadFile(file); err != nil || !roots.AppendCertsFromPEM(certificates) {
			return nil, actionabi.Errorf(actionabi.InvalidSettings, "The CA file %s of the plugin %s cannot be read, or has no certificate.", file, manifest.Name).WithFix("Name a PEM file.")
		}
		w.transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	}
	return w, nil
}

func (w *web) close() { w.transport.CloseIdleConnections() }

func verdictOf(ctx context.Context, rules actionabi.Policy, question actionabi.Question) actionabi.Verdict {
	if rules == nil {
		return actionabi.Deny
	}
	answer, _ := rules.Decide(ctx, question)
	return answer.Verdict
}

// admit checks an address against the manifest, the grant and the session's policies.
func (w *web) admit(ctx context.Context, address actionabi.URL) error {
	if address.Scheme != "http" && address.Scheme != "https" {
		return actionabi.Errorf(actionabi.InvalidArguments, "A plugin may request only http and https addresses.").WithFix("Use one of those.")
	}
	question := actionabi.Question{Kind: actionabi.AboutNavigation, Navigation: &actionabi.NavigationQuestion{URL: address}}
	// Whether a host may be private is for the grant alone to say.
	asked := w.asksForAny || verdictOf(ctx, w.asked, question) != actionabi.Deny
	if !asked || verdictOf(ctx, w.granted, question) != actionabi.Allow {
		return notGranted(w.plugin, asked, "http="+net.JoinHostPort(address.Host, strconv.Itoa(address.Port)))
	}
	return w.checkConnection(ctx, actionabi.ConnectionQuestion{Host: address.Host, Port: address.Port})
}

func (w *web) checkConnection(ctx context.Context, to actionabi.ConnectionQuestion) error {
	question := actionabi.Question{Kind: actionabi.AboutConnection, Connection: &to}
	if verdictOf(ctx, w.granted, question) != actionabi.Allow {
		return actionabi.Errorf(actionabi.NotGranted, "%s has a private address, and the grant of the plugin %s does not name it in full.", to.Host, w.plugin).
			WithFix("If it should be reachable, have the operator add --grant http=%s.", to.Host)
	}
	if ask := scopeOf(ctx).ask; ask != nil {
		to.Plugin = w.plugin
		return ask(ctx, question)
	}
	return nil
}

func (w *web) dial(ctx context.Context, _, address string) (net.Conn, error) {
	to, err := weburl.Parse("http://" + address)
	if err != nil {
		return nil, err
	}
	return egress.Connect(ctx, egress.Options{Check: w.checkConnection, Upstream: w.upstream}, to.Host, to.Port)
}

// isHostsHeader reports whether a header steers the connection, or could turn a response
// into pieces or an encoding in which an echoed key would not be recognised.
func isHostsHeader(name string) bool {
	name = strings.ToLower(name)
	return strings.HasPrefix(name, "proxy-") ||
		slices.Contains([]string{"host", "connection", "content-length", "transfer-encoding", "upgrade", "te", "trailer", "accept-encoding", "range"}, name)
}

func (w *web) send(ctx context.Context, asked actionabi.HTTPRequest, largestBody int) (*actionabi.HTTPResponse, error) {
	limited, cancel := context.WithTimeout(ctx, requestLimit)
	defer cancel()
	response, err := w.follow(limited, asked, largestBody)
	var typed *actionabi.Error
	if err != nil && !errors.As(err, &typed) && ctx.Err() == nil {
		var withURL *url.Error
		if errors.As(err, &withURL) {
			err = withURL.Err
		}
		return nil, actionabi.Errorf(actionabi.HTTPFailed, "The request of the plugin %s failed: %.300s.", w.plugin, w.credentials.hide([]byte(err.Error()))).
			WithFix("Check the address, and that its server is up and trusted.")
	}
	return response, err
}

// follow makes a request. The client follows redirects, and each hop passes [hop.RoundTrip].
func (w *web) follow(ctx context.Context, asked actionabi.HTTPRequest, largestBody int) (*actionabi.HTTPResponse, error) {
	address, err := weburl.Parse(asked.URL)
	if err != nil {
		return nil, err
	}
	if err := w.admit(ctx, address); err != nil {
		return nil, err
	}
	key, err := w.credentials.find(asked.Credential, address)
	if err != nil {
		return nil, err
	}
	method := strings.ToUpper(cmp.Or(asked.Method, http.MethodGet))
	if method == http.MethodConnect || method == http.MethodTrace {
		return nil, actionabi.Errorf(actionabi.InvalidArguments, "A plugin may not use %s.", method).WithFix("Use another method.")
	}
	request, err := http.NewRequestWithContext(ctx, method, address.Href, bytes.NewReader(asked.Body))
	if err != nil {
		return nil, err
	}
	for name, value := range asked.Headers {
		if isHostsHeader(name) {
			return nil, actionabi.Errorf(actionabi.InvalidArguments, "A plugin may not set the header %.60q.", name).WithFix("Leave it to the host.")
		}
		request.Header.Set(name, value)
	}

	client := http.Client{Transport: hop{w, key}, CheckRedirect: func(_ *http.Request, before []*http.Request) error {
		if len(before) > mostRedirects {
			return fmt.Errorf("it was redirected more than %d times", mostRedirects)
		}
		return nil
	}}
	answer, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer answer.Body.Close()
	body, err := io.ReadAll(io.LimitReader(answer.Body, int64(largestBody)+1))
	if err != nil {
		return nil, err
	}
	if len(body) > largestBody {
		return nil, actionabi.Errorf(actionabi.LimitReached, "The response is larger than %d MiB.", largestBody>>20).WithFix("Ask the server for less.")
	}
	response := &actionabi.HTTPResponse{Status: answer.StatusCode, Headers: map[string]string{}, Body: w.credentials.hide(body)}
	if answer.Request.Response != nil {
		response.URL = string(w.credentials.hide([]byte(answer.Request.URL.String())))
	}
	for name, values := range answer.Header {
		response.Headers[strings.ToLower(name)] = string(w.credentials.hide([]byte(strings.Join(values, ", "))))
	}
	return response, nil
}

// hop checks each redirect of a request, and adds its key where that may go.
type hop struct {
	web *web
	key *key
}

func (h hop) RoundTrip(request *http.Request) (*http.Response, error) {
	address, err := weburl.Parse(request.URL.String())
	if err == nil && request.Response != nil {
		err = h.web.admit(request.Context(), address)
	}
	if err != nil {
		// A server may have put the key in the address.
		failure := actionabi.AsError(err, actionabi.HTTPFailed)
		return nil, actionabi.Errorf(failure.Type, "After a redirect: %s", h.web.credentials.hide([]byte(failure.Message))).WithFix("%s", h.web.credentials.hide([]byte(failure.Fix)))
	}
	if h.key != nil && originOf(address) == h.key.origin {
		request = request.Clone(request.Context())
		request.Header.Set(h.key.header, h.key.value)
	}
	return h.web.transport.RoundTrip(request)
}
