package weburl

import "testing"

func TestFromBase(t *testing.T) {
	for address, want := range map[string]string{
		"cart?a=1":            "http://shop.test/app/cart?a=1",
		" /cart":              "http://shop.test/cart",
		"../up":               "http://shop.test/up",
		"example.com":         "http://shop.test/app/example.com",
		"//other.test/":       "http://other.test/",
		"https://other.test/": "https://other.test/",
		"127.0.0.1:3000/cart": "127.0.0.1:3000/cart",
		"about:blank":         "about:blank",
	} {
		if got := FromBase("http://shop.test/app/", address); got != want || FromBase("", address) != address {
			t.Errorf("%q: got %q, want %q", address, got, want)
		}
	}
}
