package browser

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/secrets"
)

// Where scripts are shut off, logs must not show what only a script could read.

const (
	hiddenValue   = "••••••"
	mostPasswords = 100
)

// plainHeaders never carry credentials. Any other might.
var plainHeaders = strings.Fields(`accept accept-encoding accept-language accept-ranges access-control-allow-headers
	access-control-allow-methods access-control-allow-origin age allow cache-control connection content-encoding content-language
	content-length content-type date expires host last-modified origin pragma retry-after server transfer-encoding user-agent vary`)

var (
	queryValue    = regexp.MustCompile(`=[^&#]+`)
	userInfo      = regexp.MustCompile(`^(\w+://)[^/]*@`)
	namedPassword = regexp.MustCompile(`%typed-password-\d+%`)
)

// logged is a page's text as a log keeps it. The copy lets go of a long original.
func (w *Window) logged(text string) string { return strings.Clone(w.clip(text, longestLogged)) }

// loggedAddress hides the values in an address, unless scripts may run both there and on the page that asked for it.
func (w *Window) loggedAddress(address, page string) string {
	if w.mayScript(address, page) == nil {
		return address
	}
	path, query, hasQuery := strings.Cut(userInfo.ReplaceAllString(address, "$1"), "?")
	if !hasQuery {
		return path
	}
	return path + "?" + queryValue.ReplaceAllString(query, "="+hiddenValue)
}

// notePassword remembers what a field is about to hold, if it is a password that scripts may not read.
func (w *Window) notePassword(field *actionabi.Element, value string) {
	if field.InputType != "password" || w.mayScript(field.Frame.Href, w.PageOf(nil).Href) == nil {
		return
	}
	w.update(func() { w.passwords = remember(w.passwords, value, mostPasswords) })
}

// remember adds a text to the end of a list of the latest ones.
func remember(list []string, text string, most int) []string {
	list = slices.DeleteFunc(list, func(known string) bool { return known == text })
	return append(list[max(0, len(list)+1-most):], strings.Clone(text))
}

// noteKeys is [Window.notePassword] for text that is about to go to the focused field.
func (w *Window) noteKeys(ctx context.Context, text string) {
	if w.options.MayScript == nil {
		return
	}
	// Keys that cannot be looked into are about to fail.
	if field, _ := w.Focused(ctx); field != nil && field.InputType == "password" {
		state, _ := w.Inspect(ctx, field)
		line, _, _ := strings.Cut(strings.NewReplacer("\r", "\n", "\t", "\n").Replace(text), "\n")
		w.notePassword(field, state.Value+line)
	}
}

// passwordHider returns what takes the remembered passwords out of a text, in all the spellings that secrets have.
func (w *Window) passwordHider() func(string) string {
	var list []secrets.Secret
	for index, value := range locked(w, func() []string { return slices.Clone(w.passwords) }) {
		one := secrets.Secret{Name: "typed-password-" + strconv.Itoa(index), Value: value}
		// One that is too short to be told from other text is left out.
		if _, err := secrets.NewSet([]secrets.Secret{one}); err == nil {
			list = append(list, one)
		}
	}
	if list == nil {
		return func(text string) string { return text }
	}
	set, _ := secrets.NewSet(list) // each has been checked
	return func(text string) string { return namedPassword.ReplaceAllString(set.Redact(text), hiddenValue) }
}
