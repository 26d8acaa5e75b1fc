package export

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/internal/browser"
)

var (
	// namedRoles are known by their own names alone, and holderRoles also by what they hold.
	namedRoles = strings.Fields(`button checkbox combobox heading img link listbox menuitem menuitemcheckbox menuitemradio option radio
		searchbox slider spinbutton switch tab textbox treeitem`)
	holderRoles = strings.Fields(`alert alertdialog application article banner blockquote caption cell code columnheader complementary
		contentinfo definition deletion dialog directory document emphasis feed figure form grid gridcell group insertion list listitem log
		main mark marquee math menu menubar meter navigation note paragraph progressbar radiogroup region row rowgroup rowheader scrollbar
		search separator status strong subscript superscript table tablist tabpanel term time timer toolbar tooltip tree treegrid`)
	// tagRoles are bridle's names for elements that ARIA gives no role.
	tagRoles = map[string]string{"iframe": "iframe, frame", "canvas": "canvas", "video": "video", "audio": "audio"}
	states   = map[string]string{
		"checked": ":checked, [aria-checked=true]", "disabled": ":disabled, [aria-disabled=true]", "expanded": "[aria-expanded=true]",
		"pressed": "[aria-pressed=true]", "selected": "option:checked, [aria-selected=true]", "visible": ":visible",
	}

	simpleSelector = `(?:[#.:][a-zA-Z_-][\w-]*(?:\([^()]*\))?|\[[^\[\]]+\])`
	compound       = `(?:(?:[a-z][a-z\d-]*|\*)` + simpleSelector + `*|` + simpleSelector + `+)`
	// Bare words may be a selector, and clearly are one if they hold an id, an attribute or a combinator, or begin with a class.
	maybeSelector = regexp.MustCompile(`^` + compound + `(?:(?:\s*[>+~]\s*|\s+)` + compound + `)*$`)
	clearSelector = regexp.MustCompile(`^[.*:]|[#\[>]`)
)

// aim is where an action lands: on an element, perhaps at a place in it, or at a point of the viewport.
type aim struct {
	locator string
	point   *actionabi.Point
	// role is the element's, if the target says.
	role string
}

// position is the place as an option of Playwright's.
func (a aim) position(option string) string {
	if a.point == nil {
		return ""
	}
	return fmt.Sprintf("%s: { x: %g, y: %g }", option, a.point.X, a.point.Y)
}

// aimAt translates an argument that names an element. Only an action that needs none to show may take hidden ones.
func (w *writer) aimAt(argument string, hiddenToo bool) (found aim) {
	target := strings.TrimSpace(w.takeText(argument))
	if found.point = browser.ParsePoint(target); found.point != nil || target == "" {
		return found
	}
	steps := browser.ParseTarget(target)
	if _, isRef := actionabi.ParseRef(steps[0].Value); isRef && steps[0].By == "any" {
		w.refuse(`Name the element by its role and name, as in button "Pay".`, "The ref %s means nothing outside the session that gave it out.", steps[0].Value)
	}
	if last := steps[len(steps)-1]; last.By == browser.Place {
		if found.point, steps = browser.ParsePoint(last.Value), steps[:len(steps)-1]; last.Role != "" {
			w.refuse("Remove ~"+last.Role+" to act there whatever it looks like.", "A Playwright test cannot check the digest of the pixels at %s.", last.Value)
		}
	}
	for len(steps) > 0 {
		end := slices.IndexFunc(steps, func(step browser.TargetStep) bool { return step.EntersFrame }) + 1
		if end == 0 {
			end = len(steps)
		}
		found.locator, found.role, steps = w.inFrame(found.locator, steps[:end], hiddenToo), steps[end-1].Role, steps[end:]
	}
	return found
}

// locatorOf is for an action that cannot take a point. It is "" without a target.
func (w *writer) locatorOf(found aim) string {
	if found.point != nil {
		w.refuse("Name the element itself.", "A Playwright test can use a point only to click, hover, drag or scroll.")
	}
	return found.locator
}

func (w *writer) required(locator string) string {
	if locator == "" {
		w.refuse(`Give a role and name, such as button "Pay".`, "Its target is empty.")
	}
	return locator
}

func (w *writer) element() string { return w.required(w.locatorOf(w.aimAt("target", false))) }

func (w *writer) elementOrPage() string { return cmp.Or(w.locatorOf(w.aimAt("target", false)), "page") }

// inFrame translates the steps that are looked for in one frame or, without one, in the whole page.
func (w *writer) inFrame(frame string, steps []browser.TargetStep, hiddenToo bool) string {
	literal := steps[0].By == browser.OneDocument
	if literal {
		steps = steps[1:]
	}
	// A position counts what is behind a modal dialog too, and an XPath begins at the document.
	plain := literal || slices.ContainsFunc(steps, func(step browser.TargetStep) bool { return step.By == "nth" || step.By == "xpath" })
	chain := "page"
	switch {
	case frame != "" && plain:
		chain = frame + ".contentFrame()"
	case plain && !literal:
		chain = "page.frameLocator()"
	}
	if len(steps) == 0 || narrows(steps[0]) {
		w.refuse("Begin with a role, a text or a selector.", "The target narrows its matches before it has any.")
	}
	for _, step := range steps {
		switch link := w.link(step, literal || hiddenToo); {
		case strings.HasPrefix(link, "."):
			chain += link
		case chain == "page":
			chain = link
		default:
			chain += ".locator(" + link + ")"
		}
	}
	switch {
	case plain:
		return chain
	case frame != "":
		return "find(" + chain + ", " + frame + ".contentFrame())"
	}
	return "find(" + chain + ")"
}

func narrows(step browser.TargetStep) bool {
	return slices.Contains([]string{"nth", "up", "is", "is-not"}, step.By) || strings.HasPrefix(step.By, "has-")
}

// link is one step: a method of the locator so far, or a locator to look for within it.
func (w *writer) link(step browser.TargetStep, hiddenToo bool) string {
	visible := ".visible()"
	if hiddenToo {
		visible = ""
	}
	by, isPattern := strings.CutSuffix(step.By, "-regex")
	value := w.text(step.Value)
	if end := strings.LastIndex(step.Value, "/"); isPattern {
		value = "new RegExp(" + list(w.text(step.Value[1:end]), strings.TrimPrefix(quote(step.Value[end+1:]), "''")) + ")"
	}
	number, err := strconv.Atoi(step.Value)
	switch by {
	case "role":
		return w.byRole(step, value, isPattern)
	case "text", "label":
		return map[string]string{"text": "byText", "label": "byName"}[by] + "(page, " + value + ")"
	case "attribute":
		if method := map[string]string{"alt": "AltText", "placeholder": "Placeholder", "title": "Title", "data-testid": "TestId"}[step.Role]; method != "" {
			return ".getBy" + method + "(" + value + ")" + visible
		}
	case "css":
		return ".locator(" + w.text("css="+step.Value) + ")" + visible
	case "xpath":
		return ".locator(" + w.text("xpath="+step.Value) + ")" + visible
	case "testid":
		return ".getByTestId(" + value + ")" + visible
	case "has-text":
		return ".filter({ hasText: " + value + " })"
	case "has-not-text":
		return ".filter({ hasNotText: " + value + " })"
	case "nth":
		if err == nil {
			return fmt.Sprintf(".nth(%d)", number)
		}
	case "up":
		if err == nil && number >= 0 {
			return fmt.Sprintf(".locator('xpath=ancestor-or-self::*[%d]')", number+1)
		}
	case "is", "is-not":
		if selector := states[step.Value]; selector != "" {
			return ".locator(" + quote(":scope:"+strings.TrimPrefix(by, "is-")+"("+selector+")") + ")"
		}
	case "any":
		return w.byWords(step.Value, value, visible)
	}
	w.refuse("Name the element in another way.", "A Playwright locator has nothing for the %s step %.80q.", by, step.Value)
	return ""
}

func isRole(word string) bool {
	return slices.Contains(namedRoles, word) || slices.Contains(holderRoles, word) || word == "iframe"
}

func (w *writer) byRole(step browser.TargetStep, name string, isPattern bool) string {
	role := quote(step.Role)
	switch tag := tagRoles[step.Role]; {
	case tag != "" && step.Value == "":
		return ".locator(" + quote(tag) + ").visible()"
	case tag != "":
		return "page.locator(" + quote(tag) + ").and(byName(page, " + name + "))"
	case !isRole(step.Role):
		w.refuse("Name the element by its text or a selector.", "Playwright has no role %q.", step.Role)
	case step.Value == "":
		return ".getByRole(" + role + ")"
	case step.Role == "checkbox" || step.Role == "radio":
		return "byBox(page, " + role + ", " + name + ")"
	case !isPattern && slices.Contains(holderRoles, step.Role):
		return "byItem(page, " + role + ", " + name + ")"
	case !isPattern:
		name = "whole(" + name + ")"
	}
	return ".getByRole(" + role + ", { name: " + name + " })"
}

func (w *writer) byWords(words, value, visible string) string {
	named := "byWords(page, " + value + ")"
	switch {
	case isRole(words):
		return w.byRole(browser.TargetStep{Role: words}, "", false)
	case !maybeSelector.MatchString(words):
		return named
	case clearSelector.MatchString(words):
		return ".locator(" + value + ")" + visible
	}
	return "prefer(" + named + ", page.locator(" + value + ")" + visible + ")"
}
