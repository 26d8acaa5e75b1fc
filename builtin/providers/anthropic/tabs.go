package anthropic

import (
	"encoding/json"
	"strconv"
	"strings"
	"unicode"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/providers/internal/computer"
	"github.com/bridle/bridle/builtin/providers/internal/turn"
)

const longestTabText = 1000

// tabMembers each end with tab-list, because their result must be the list of tabs.
func (b *browser) tabMembers() computer.Members {
	thenList := func(action string, read func(*plan) args) computer.Member {
		return computer.Member{Needs: action, Plan: func(p *plan) {
			p.Do(action, read(p))
			p.Do("tab-list", nil)
		}}
	}
	return computer.Members{
		"list_tabs":  computer.Plain("tab-list"),
		"new_tab":    thenList("tab-new", func(*plan) args { return nil }),
		"switch_tab": thenList("tab-select", b.tab),
		"close_tab": thenList("tab-close", func(p *plan) args {
			tab := b.tab(p)
			b.closedTab = true
			return tab
		}),
	}
}

func reportsTabs(member string) bool {
	_, is := new(browser).tabMembers()[member]
	return is
}

// tab reads a tab's id, which is its index.
func (b *browser) tab(p *plan) args {
	id := p.Input.Get("tab_id").String()
	index, err := strconv.Atoi(id)
	if err != nil || index < 0 {
		p.Refuse("%.50q is not a tab_id from list_tabs.", id)
	}
	if b.closedTab {
		p.Refuse("Closing a tab gave the others new ids, which its result lists.")
	}
	return args{"index": index}
}

// browserState is the whole result of a tab member that succeeded.
func browserState(answer turn.Answer) object {
	var open []actionabi.Tab
	_ = json.Unmarshal(answer.Data, &open) // a policy may withhold it, and the list may be empty
	state, tabs := object{"type": "browser_state"}, []object{}
	for _, tab := range open {
		id := strconv.Itoa(tab.Index)
		tabs = append(tabs, object{"tab_id": id, "title": oneLine(tab.Title), "url": oneLine(tab.URL), "active": tab.Current})
		if tab.Current && answer.Name == "new_tab" {
			state["state_changes"] = []object{{"type": "tab_opened", "tab_id": id}}
		}
	}
	state["tabs"] = tabs
	return state
}

// oneLine keeps a page from ending the run with a title that the API refuses.
func oneLine(text string) string {
	characters := []rune(strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsControl(r) || unicode.IsSpace(r) }), " "))
	return string(characters[:min(len(characters), longestTabText)])
}
