package export

import (
	"cmp"
	"strings"
)

// setting writes a step that works on the browser around a page, and refuses any other.
func (w *writer) setting(action string) {
	op := w.takeText("op")
	switch name := strings.TrimSpace(action + " " + op); name {
	case "emulate":
		w.emulate()
	case "mock add":
		w.mock()
	case "mock remove":
		if pattern := w.take("pattern"); pattern != nil {
			w.do("page.context().unroute(%s)", w.value(pattern))
		} else {
			w.do("page.context().unrouteAll()")
		}
	case "cookies set":
		w.do("page.context().addCookies([%s])", object("name: "+w.needed("name"), "value: "+w.needed("value"),
			cmp.Or(w.property("domain", "domain"), "domain: new URL(page.url()).hostname"), cmp.Or(w.property("path", "path"), "path: '/'"),
			w.property("expires", "expires"), w.property("httpOnly", "httpOnly"), w.property("secure", "secure"), w.property("sameSite", "sameSite")))
	case "cookies delete":
		w.do("page.context().clearCookies({ name: %s })", w.needed("name"))
	case "cookies clear":
		w.do("page.context().clearCookies(%s)", options(w.property("name", "name")))
	case "storage set":
		w.do("page.evaluate(([key, value]) => %s.setItem(key, value), [%s, %s])", w.storage(), w.needed("key"), w.needed("value"))
	case "storage delete":
		w.do("page.evaluate((key) => %s.removeItem(key), %s)", w.storage(), w.needed("key"))
	case "storage clear":
		w.do("page.evaluate(() => %s.clear())", w.storage())
	case "storage-state load":
		w.do("page.context().setStorageState(%s)", w.needed("filename"))
	case "storage-state save":
		w.do("page.context().storageState({ path: test.info().outputPath(%s) })", w.text(cmp.Or(w.takeText("filename"), "storage-state.json")))
	case "pdf":
		w.do("page.pdf({ path: test.info().outputPath(%s) })", w.text(cmp.Or(w.takeText("filename"), "page.pdf")))
	case "drop":
		w.act("%s.drop(%s)", w.element(), object(w.property("files", "paths"), w.property("data", "data")))
	case "tracing start", "tracing stop", "video start", "video stop":
		w.refuse("Remove it, and set trace or video in Playwright's configuration.", "Playwright's test runner makes its own recordings.")
	case "find", "extract", "tab-list", "console", "network", "ask-user", "locate", "mock list", "cookies list", "cookies get", "storage list", "storage get":
		w.refuse("Remove it, or check the page with expect.", "It only tells a model something.")
	default:
		w.refuse(recordIt, "It needs a model.")
	}
}

// needed is an argument that the step's op cannot do without.
func (w *writer) needed(argument string) string {
	value := w.take(argument)
	if value == nil {
		w.refuse("Give it.", "It needs the argument %s.", argument)
	}
	return w.value(value)
}

func (w *writer) storage() string {
	if w.take("session") == true {
		return "sessionStorage"
	}
	return "localStorage"
}

func (w *writer) emulate() {
	if w.take("device") != nil {
		w.refuse("Remove it, and choose the device in Playwright's configuration.", "A Playwright test keeps the device that it starts with.")
	}
	if len(w.args) == 0 {
		w.refuse("Give a media feature, or offline.", "It changes nothing.")
	}
	var features []string
	for _, name := range []string{"colorScheme", "contrast", "forcedColors", "media", "reducedMotion"} {
		features = append(features, strings.Replace(w.property(name, name), "'default'", "null", 1))
	}
	if media := options(features...); media != "" {
		w.line("for (const tab of page.context().pages()) await tab.emulateMedia(%s);", media)
		w.line("page.context().on('page', (tab) => tab.emulateMedia(%s));", media)
	}
	if offline := w.take("offline"); offline != nil {
		w.do("page.context().setOffline(%v)", offline)
	}
}

func (w *writer) mock() {
	pattern := w.needed("pattern")
	if w.args["status"] != nil || w.args["body"] != nil {
		w.do("page.context().route(%s, (route) => route.fulfill(%s))", pattern, object(w.property("status", "status"), w.property("contentType", "contentType"), w.property("body", "body")))
		return
	}
	headers := []string{"...route.request().headers()"}
	given, _ := w.take("headers").([]any)
	for _, line := range given {
		name, value, found := strings.Cut(line.(string), ":")
		if !found {
			w.refuse("Write it as Name: value.", "%.80q is not a header.", line)
		}
		headers = append(headers, "["+quote(strings.ToLower(strings.TrimSpace(name)))+"]: "+w.text(strings.TrimSpace(value)))
	}
	removed, _ := w.take("removeHeaders").([]any)
	for _, name := range removed {
		headers = append(headers, "["+quote(strings.ToLower(strings.TrimSpace(name.(string))))+"]: undefined")
	}
	w.do("page.context().route(%s, (route) => route.continue({ headers: %s }))", pattern, object(headers...))
}
