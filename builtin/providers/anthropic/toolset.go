package anthropic

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/providers/internal/computer"
)

const (
	toolsetName    = "browser"
	pixelsPerNotch = 100
	mostPresses    = 40
)

type (
	plan = computer.Plan
	args = computer.Args
)

// browser turns one turn's uses of the browser toolset into calls.
type browser struct {
	history []actionabi.Message
	// closedTab is set once the turn has closed a tab, which renumbers those after it.
	closedTab bool
}

func toolset(screen *actionabi.Computer) object {
	configs := object{}
	for _, name := range new(browser).members().Unavailable(screen) {
		configs[name] = object{"enabled": false}
	}
	return object{"type": "browser_toolset_20260801", "configs": configs}
}

func (b *browser) plan(member string, input gjson.Result) ([]actionabi.ToolCall, *actionabi.Error) {
	p := &plan{Input: input}
	if p.Has("tab_id") && !reportsTabs(member) {
		p.Do("tab-select", b.tab(p))
	}
	p.Add(b.members(), member)
	return p.Calls()
}

// members are all that the toolset has on by default.
func (b *browser) members() computer.Members {
	members := computer.Members{
		"navigate":        {Needs: "goto", Plan: navigate},
		"screenshot":      computer.Plain("screenshot"),
		"zoom":            {Needs: "screenshot", Plan: zoom},
		"hover":           {Needs: "hover", Plan: func(p *plan) { p.Do("hover", args{"target": target(p)}) }},
		"mouse_move":      {Needs: "mousemove", Plan: func(p *plan) { p.Move(p.Point("target.")) }},
		"left_mouse_down": computer.AtPoint("target.", "mousedown"),
		"left_mouse_up":   computer.AtPoint("target.", "mouseup"),
		"left_click_drag": {Needs: "drag", Plan: func(p *plan) { p.Drag(p.Point("from."), p.Point("target.")) }},
		"scroll":          {Needs: "scroll", Plan: scroll},
		"scroll_to":       {Needs: "scroll", Plan: func(p *plan) { p.Do("scroll", args{"target": ref(p, "target.ref")}) }},
		"type":            {Needs: "type", Plan: func(p *plan) { p.Do("type", args{"value": p.Text("text")}) }},
		"key":             {Needs: "press", Plan: pressKeys},
		"hold_key":        {Needs: "keydown", Plan: func(p *plan) { p.Holding(keysOf(p.Text("text")), func() { p.Wait("duration") }) }},
		"wait":            {Needs: "wait", Plan: func(p *plan) { p.Wait("duration") }},
		"read_page":       {Needs: "snapshot", Plan: readPage},
		"get_page_text":   computer.Plain("text"),
		"find":            {Needs: "find", Plan: find},
		"form_input":      {Needs: "fill", Plan: b.formInput},
	}
	maps.Copy(members, b.tabMembers())
	maps.Copy(members, computer.Clicks("left_click", func(p *plan) (string, []string) {
		return target(p), keysOf(p.Input.Get("modifiers").String())
	}))
	return members
}

func target(p *plan) string {
	if p.Input.Get("target.type").Str == "ref" {
		return ref(p, "target.ref")
	}
	return p.Point("target.").String()
}

// ref takes a snapshot's e7, or ref_7 as the toolset's own description has it.
func ref(p *plan, path string) string {
	text := p.Text(path)
	number, _ := actionabi.ParseRef("e" + strings.TrimLeft(text, "[ref=_@"))
	if number == 0 {
		p.Refuse("%.50q is not a ref from read_page or find, such as e7.", text)
	}
	return "e" + strconv.Itoa(number)
}

func keysOf(chord string) []string {
	keys := strings.FieldsFunc(chord, func(r rune) bool { return r == '+' })
	if chord == "+" || strings.HasSuffix(chord, "++") {
		keys = append(keys, "+")
	}
	return keys
}

func navigate(p *plan) {
	address := p.Text("url")
	if action, inHistory := map[string]string{"back": "go-back", "forward": "go-forward", "reload": "reload"}[address]; inHistory {
		p.Do(action, nil)
	} else {
		p.Open(address)
	}
}

func zoom(p *plan) {
	region := make([]float64, 4)
	for index := range region {
		region[index] = p.Number("region."+strconv.Itoa(index), 0, computer.Farthest)
	}
	p.Do("screenshot", args{"region": region})
}

func scroll(p *plan) {
	dx, dy := p.Direction("scroll_direction")
	distance := pixelsPerNotch * p.NumberOr(3, "scroll_amount", 1, 100)
	p.Scroll(p.Point("target."), dx*distance, dy*distance)
}

func pressKeys(p *plan) {
	chords, repeat := strings.Fields(p.Text("text")), int(p.NumberOr(1, "repeat", 1, 100))
	switch {
	case len(chords) == 0:
		p.Refuse("text must name a key, such as Space.")
	case len(chords) == 1:
		p.Do("press", args{"key": chords[0], "repeat": repeat})
	case len(chords)*repeat > mostPresses:
		p.Refuse("A sequence may hold %d presses at most.", mostPresses)
	default:
		for _, chord := range slices.Repeat(chords, repeat) {
			p.Do("press", args{"key": chord})
		}
	}
}

func readPage(p *plan) {
	part := args{}
	if p.Input.Get("ref").String() != "" {
		part["target"] = ref(p, "ref")
	}
	p.Do("snapshot", part)
}

var fillerWords = strings.Fields("a an the to of for in on at with and or that button link field input box bar icon element")

// find searches for the telling words of a description, which is seldom the page's own text.
func find(p *plan) {
	query := p.Text("query")
	var words []string
	for word := range strings.FieldsSeq(strings.ToLower(query)) {
		if word = strings.Trim(word, `"'.,:;()`); word != "" && !slices.Contains(fillerWords, word) {
			words = append(words, regexp.QuoteMeta(word))
		}
	}
	if words == nil {
		p.Do("find", args{"text": query})
	} else {
		p.Do("find", args{"regex": "(?:" + strings.Join(words, "|") + ")"})
	}
}

func (b *browser) formInput(p *plan) {
	field := ref(p, "target.ref")
	switch value := p.Input.Get("value"); {
	case value.Type == gjson.True:
		p.Do("check", args{"target": field})
	case value.Type == gjson.False:
		p.Do("uncheck", args{"target": field})
	case value.Type != gjson.String && value.Type != gjson.Number:
		p.Refuse("value must be a string, a number or a boolean.")
	case b.isDropdown(field):
		p.Do("select", args{"target": field, "value": []string{value.String()}})
	default:
		p.Do("fill", args{"target": field, "value": value.String()})
	}
}

// isDropdown looks for the line of a snapshot from which the model has the ref.
func (b *browser) isDropdown(ref string) bool {
	line := regexp.MustCompile(`- (combobox|listbox)\b.*\[ref=` + ref + `\]`)
	return slices.ContainsFunc(b.history, func(message actionabi.Message) bool {
		return line.MatchString(message.Text) ||
			slices.ContainsFunc(message.Results, func(result actionabi.ToolResult) bool { return line.MatchString(result.Text) })
	})
}
