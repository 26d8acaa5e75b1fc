package export

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/browser"
)

const recordIt = "Replay the flow with --record, which writes the actions that the step comes to, and export that."

// translate writes the lines of one step.
func (w *writer) translate(action string) {
	switch action {
	case "goto":
		w.act("page.goto(%s)", w.address())
	case "go-back":
		w.act("page.goBack()")
	case "go-forward":
		w.act("page.goForward()")
	case "reload":
		w.act("page.reload()")
	case "wait":
		w.wait()
	case "tab-new":
		w.act("tabs.open(%s)", w.address())
	case "tab-select":
		w.act("tabs.select(%v)", w.take("index"))
	case "tab-close":
		w.act("tabs.close(%v)", cmp.Or(w.take("index"), any("")))
	case "resize":
		w.do("page.setViewportSize(%s)", object(w.property("width", "width"), w.property("height", "height")))
	case "dialog-accept":
		answer := "dialog.defaultValue()"
		if value := w.take("value"); value != nil {
			answer = w.value(value)
		}
		w.dialog("accept(" + answer + ")")
	case "dialog-dismiss":
		w.dialog("dismiss()")

	case "click", "dblclick", "hover":
		w.pointer(action)
	case "drag":
		from, to := w.aimAt("target", false), w.aimAt("to", false)
		if from.locator == "" || to.locator == "" {
			w.act("dragBetween(page, %s, %s)", w.pointOf(from), w.pointOf(to))
			break
		}
		w.act("%s.dragTo(%s, %s)", from.locator, to.locator, object(from.position("sourcePosition"), to.position("targetPosition"), "steps: 10"))
	case "scroll":
		w.scroll()
	case "mousemove":
		w.do("page.mouse.move(%v, %v)", w.take("x"), w.take("y"))
	case "mousedown", "mouseup":
		w.act("page.mouse.%s(%s)", strings.TrimPrefix(action, "mouse"), options(w.property("button", "button")))

	case "fill":
		if field := w.aimAt("target", false); field.role == "slider" {
			w.do("slide(%s, %s)", w.required(w.locatorOf(field)), w.value(w.take("value")))
		} else {
			w.do("%s.fill(%s)", w.required(w.locatorOf(field)), w.value(w.take("value")))
		}
	case "select":
		w.act("choose(%s, %s)", w.element(), strings.TrimSuffix(w.value(w.take("value"))[1:], "]"))
	case "check", "uncheck":
		w.act("setChecked(%s, %t)", w.element(), action == "check")
	case "upload":
		w.upload()
	case "type":
		w.focus()
		w.do("page.keyboard.type(%s)", w.value(w.take("value")))
	case "press":
		w.focus()
		if repeat := w.take("repeat"); repeat != nil {
			w.line("for (let presses = 0; presses < %v; presses++) page = await tabs.after(page.keyboard.press(%s));", repeat, w.key())
		} else {
			w.act("page.keyboard.press(%s)", w.key())
		}
	case "keydown", "keyup":
		w.do("page.keyboard.%s(%s)", strings.TrimPrefix(action, "key"), w.key())

	case "expect":
		w.do("expectText(%s, %s)", w.elementOrPage(), w.value(w.take("text")))
	case "answer", "text":
		w.do("test.info().attach(%s, { body: await textOf(%s) })", quote(action), w.elementOrPage())
	case "snapshot":
		w.do("test.info().attach('snapshot', { body: await %s.ariaSnapshot() })", cmp.Or(w.locatorOf(w.aimAt("target", false)), "page.locator('body')"))
	case "screenshot":
		w.screenshot()
	case "eval":
		w.act("%s.evaluate(script(%s))", cmp.Or(w.locatorOf(w.aimAt("target", true)), "page"), quote(w.takeText("expression")))
	case "done":
		if w.take("success") != true {
			w.refuse("Remove it.", "It reports that the flow failed.")
		}
		w.line("test.info().annotations.push({ type: 'done', description: %s });", w.value(w.take("message")))

	case "run-code":
		w.refuse(recordIt, "Its code would leave its sandbox, and run with all the rights of the test.")
	case "assert", "check-that", "wait-for", "query":
		w.refuse("Check or read the page with expect, wait or answer.", "It needs a model.")
	default:
		w.setting(action)
	}
}

// address is that of goto or tab-new. A path is on the current tab's site.
func (w *writer) address() string {
	switch address := w.takeText("url"); {
	case address == "":
		return ""
	case strings.HasPrefix(address, "/"), strings.HasPrefix(address, "%"):
		return "new URL(" + w.text(address) + ", page.url()).href"
	default:
		return w.text(address)
	}
}

func (w *writer) wait() {
	seconds, text, gone := w.take("seconds"), w.takeText("text"), w.takeText("textGone")
	if seconds == int64(0) {
		seconds = nil
	}
	if text == "" && gone == "" {
		w.act("page.waitForTimeout(%v * 1000)", cmp.Or(seconds, any(2)))
		return
	}
	var wanted []string
	for _, each := range [][2]string{{"text", text}, {"gone", gone}} {
		if each[1] != "" {
			wanted = append(wanted, each[0]+": "+w.text(each[1]))
		}
	}
	w.act("waitForText(page, %s)", object(append(wanted, fmt.Sprint("seconds: ", cmp.Or(seconds, any(30))))...))
}

// dialog has its answer ready beforehand, because Playwright's actions do not return while one is open.
func (w *writer) dialog(answer string) {
	w.beforeCause("tabs.onDialog((dialog) => dialog.%s);", answer)
	w.act("tabs.dialogAnswered()")
}

func (w *writer) pointer(method string) {
	at := w.aimAt("target", false)
	properties := []string{w.property("button", "button"), w.property("clickCount", "count"), w.property("delay", "delay")}
	if at.locator == "" && at.point != nil {
		point := fmt.Sprintf("%g, %g", at.point.X, at.point.Y)
		w.act("page.mouse.%s(%s)", strings.Replace(method, "hover", "move", 1), list(point, options(properties...)))
		return
	}
	if modifiers, given := w.take("modifiers").([]any); given {
		for index, modifier := range modifiers {
			modifiers[index] = w.chord(modifier.(string))
		}
		properties = append(properties, "modifiers: "+w.value(modifiers))
	}
	w.act("%s.%s(%s)", w.required(at.locator), method, options(append(properties, at.position("position"))...))
}

// pointOf is an end of a drag, for dragBetween.
func (w *writer) pointOf(end aim) string {
	if end.locator == "" && end.point != nil {
		return object(end.position("at"))
	}
	return object("element: "+w.required(end.locator), end.position("at"))
}

func (w *writer) scroll() {
	at, dx, dy := w.aimAt("target", false), w.take("dx"), w.take("dy")
	switch {
	case at.locator != "" && dx == nil && dy == nil:
		w.act("%s.scrollIntoViewIfNeeded()", at.locator)
		return
	case at.locator != "":
		w.do("%s.hover(%s)", at.locator, options(at.position("position")))
	case at.point != nil:
		w.do("page.mouse.move(%g, %g)", at.point.X, at.point.Y)
	case dx == nil && dy == nil:
		dy = "0.8 * page.viewportSize().height"
	}
	w.act("page.mouse.wheel(%v, %v)", cmp.Or(dx, any(0)), cmp.Or(dy, any(0)))
}

func (w *writer) upload() {
	target, paths := w.locatorOf(w.aimAt("target", true)), "[]"
	if given := w.take("paths"); given != nil {
		paths = w.value(given)
	}
	if target != "" {
		w.act("upload(%s, %s)", target, paths)
		return
	}
	w.choosers++
	w.beforeCause("const chooser%d = page.waitForEvent('filechooser');", w.choosers)
	w.act("(await chooser%d).setFiles(%s)", w.choosers, paths)
}

func (w *writer) focus() {
	if target := w.locatorOf(w.aimAt("target", false)); target != "" {
		w.do("focusAtEnd(%s)", target)
	}
}

func (w *writer) key() string { return quote(w.chord(w.takeText("key"))) }

func (w *writer) chord(keys string) string {
	chord, err := browser.Chord(keys)
	if failure := actionabi.AsError(err, actionabi.InvalidArguments); failure != nil {
		w.refuse(failure.Fix, "%s", failure.Message)
	}
	return chord
}

func (w *writer) screenshot() {
	subject := w.elementOrPage()
	format, _ := w.args["type"].(string)
	name := cmp.Or(w.takeText("filename"), fmt.Sprint("screenshot-", len(w.lines)))
	if path.Ext(name) == "" {
		name += "." + cmp.Or(format, "png")
	}
	properties := []string{"path: test.info().outputPath(" + w.text(name) + ")", cmp.Or(w.property("scale", "scale"), "scale: 'css'"), w.property("type", "type")}
	if subject == "page" {
		properties = append(properties, w.property("fullPage", "fullPage"))
	}
	if region, _ := w.args["region"].([]any); len(region) == 4 && subject == "page" {
		w.take("region")
		properties = append(properties, fmt.Sprintf("clip: { x: %[1]v, y: %[2]v, width: %[3]v - %[1]v, height: %[4]v - %[2]v }", region...))
	}
	w.do("%s.screenshot(%s)", subject, object(properties...))
}
