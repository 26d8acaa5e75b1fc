package actions

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/browser"
)

type storeOp struct {
	Op string `json:"op" arg:"positional" enum:"list,get,set,delete,clear"`
}

func (s storeOp) isOnOne() bool { return s.Op != "list" && s.Op != "clear" }

type cookiesArgs struct {
	storeOp
	Name     string   `json:"name,omitempty" arg:"positional"`
	Value    *string  `json:"value,omitempty" arg:"positional"`
	Domain   string   `json:"domain,omitempty"`
	Path     string   `json:"path,omitempty"`
	Expires  *float64 `json:"expires,omitempty" help:"Unix seconds"`
	HTTPOnly bool     `json:"httpOnly,omitempty"`
	Secure   bool     `json:"secure,omitempty"`
	SameSite string   `json:"sameSite,omitempty" enum:"Strict,Lax,None"`
}

type storageArgs struct {
	storeOp
	Key     *string `json:"key,omitempty" arg:"positional"`
	Value   *string `json:"value,omitempty" arg:"positional"`
	Session bool    `json:"session,omitempty" help:"sessionStorage instead"`
}

type stateArgs struct {
	Op       string `json:"op" arg:"positional" enum:"save,load"`
	Filename string `json:"filename,omitempty" arg:"positional"`
}

// stores are the actions on what sites keep in the browser.
func stores() []actionabi.Action {
	return []actionabi.Action{
		define(spec{Name: "cookies", RunsScript: true, Description: "Read or change cookies."}, cookies),
		define(spec{Name: "storage", RunsScript: true, Description: "Read or change the page's localStorage."}, storage),
		define(spec{Name: "storage-state", RunsScript: true, Description: "Save sign-ins to a file, or load them."}, storageState),
	}
}

func cookies(ctx context.Context, args cookiesArgs, u use) (outcome, error) {
	if args.isOnOne() && args.Name == "" {
		return outcome{}, u.needs(args.Op, "name")
	}
	if args.Op == "set" {
		return setCookie(ctx, args, u)
	}
	found, err := u.window.Cookies(ctx)
	if err != nil {
		return outcome{}, err
	}
	// A list is searched by any part of a domain, but nothing is removed by so loose a match.
	inDomain := strings.Contains
	if args.Op == "delete" || args.Op == "clear" {
		inDomain = func(domain, wanted string) bool {
			return wanted == "" || strings.HasSuffix("."+domain, "."+strings.TrimPrefix(wanted, "."))
		}
	}
	found = slices.DeleteFunc(found, func(cookie browser.Cookie) bool {
		return (args.Name != "" && cookie.Name != args.Name) || !inDomain(cookie.Domain, strings.ToLower(args.Domain)) || !strings.HasPrefix(cookie.Path, args.Path)
	})
	if args.Op == "delete" || args.Op == "clear" {
		return report(u.window.DeleteCookies(ctx, found), "Cookies removed: %d.", len(found))
	}
	lines := make([]string, len(found))
	for index, c := range found {
		details := fmt.Sprintf("domain: %s, path: %s", c.Domain, c.Path)
		if args.Op == "get" {
			details += fmt.Sprintf(", httpOnly: %t, secure: %t, sameSite: %s", c.HTTPOnly, c.Secure, c.SameSite)
		}
		lines[index] = fmt.Sprintf("%s=%s (%s)", c.Name, c.Value, details)
	}
	return withData(cmp.Or(strings.Join(lines, "\n"), "No cookies found."), append([]browser.Cookie{}, found...))
}

func setCookie(ctx context.Context, args cookiesArgs, u use) (outcome, error) {
	domain := cmp.Or(args.Domain, u.window.PageOf(nil).Host)
	switch {
	case args.Value == nil:
		return outcome{}, u.needs(args.Op, "value")
	case domain == "":
		return outcome{}, u.needs("set, on a blank page,", "domain")
	case strings.Count(domain, ":") > 1 && !strings.HasPrefix(domain, "["):
		domain = "[" + domain + "]"
	}
	return report(u.window.SetCookie(ctx, browser.Cookie{
		Name: args.Name, Value: *args.Value, Domain: domain, Path: cmp.Or(args.Path, "/"), Expires: *cmp.Or(args.Expires, new(-1.0)),
		HTTPOnly: args.HTTPOnly, Secure: args.Secure, SameSite: args.SameSite,
	}), "Set the cookie %s for %s.", short(args.Name), short(domain))
}

func storage(ctx context.Context, args storageArgs, u use) (outcome, error) {
	switch {
	case args.isOnOne() && args.Key == nil:
		return outcome{}, u.needs(args.Op, "key")
	case args.Op == "set" && args.Value == nil:
		return outcome{}, u.needs(args.Op, "value")
	}
	items, err := u.window.Storage(ctx, browser.StorageRequest{Op: args.Op, Key: *cmp.Or(args.Key, new("")), Value: *cmp.Or(args.Value, new("")), Session: args.Session})
	switch {
	case err != nil || args.Op == "set":
		return report(err, "Stored it.")
	case args.Op == "delete" || args.Op == "clear":
		return report(nil, "Items removed: %d.", len(items))
	}
	lines := make([]string, len(items))
	for index, item := range items {
		lines[index] = item.Name + "=" + item.Value
	}
	return withData(cmp.Or(strings.Join(lines, "\n"), "No items found."), items)
}

func storageState(ctx context.Context, args stateArgs, u use) (outcome, error) {
	switch {
	case args.Op == "load" && args.Filename == "":
		return outcome{}, u.needs(args.Op, "filename")
	case args.Op == "load":
		leftOut, err := u.window.LoadState(ctx, args.Filename)
		if leftOut > 0 {
			return report(err, "Loaded the cookies and storage, except for %d entries of hosts on which scripts may not run.", leftOut)
		}
		return report(err, "Loaded the cookies and storage. Reload for the page to see them.")
	}
	path, redacted, err := u.window.SaveState(ctx, args.Filename)
	result, err := saved(path, err)
	if err == nil && redacted {
		result.Text = "Some values were redacted, so it may not sign in. " + result.Text
	}
	return result, err
}
