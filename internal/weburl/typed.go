package weburl

import (
	"net/netip"
	"regexp"
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"
)

var leadingScheme = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*:`)

// MissingScheme returns what must go before an address as a person types it: nothing,
// "https://", or "http://" for a host that rarely has a certificate.
func MissingScheme(address string) string {
	if leadingScheme.MatchString(address) && !hostAndPort.MatchString(address) {
		return ""
	}
	guess, _ := Parse("https://" + address)
	if _, err := netip.ParseAddr(guess.Host); err == nil || guess.Host == "localhost" || strings.HasSuffix(guess.Host, ".localhost") {
		return "http://"
	}
	return "https://"
}

// FromBase returns the whole address that a relative one stands for, as a link would on a page at
// base. It leaves the address as it is if base is empty, or if it starts with a scheme or a host and port.
func FromBase(base, address string) string {
	text := strings.TrimSpace(address)
	if base == "" || leadingScheme.MatchString(text) || hostAndPort.MatchString(text) || len(beforeQuery(text)) > maxBeforeQuery {
		return address
	}
	whole, err := whatwg.ParseRef(base, text)
	if err != nil {
		return address
	}
	return whole.Href(false)
}

// FromRoot returns the address that a path such as "/cart" has on a page's site. It leaves anything else as it is.
func FromRoot(page, address string) string {
	if strings.HasPrefix(address, "/") && !strings.HasPrefix(address, "//") {
		return Origin(page) + address
	}
	return address
}

var origin = regexp.MustCompile(`^https?://[^/?#]+`)

// Origin returns what comes before the path of an http or https address, and "" for any other.
func Origin(href string) string { return origin.FindString(href) }
