package actionabi

import (
	"fmt"
	"strings"
)

// Reply is the dispatcher's answer to a call: the action's outcome or error, and what the
// browser shows afterwards.
type Reply struct {
	Outcome
	Error *Error `json:"error,omitempty"`
	// Page is nil when the browser was not involved.
	Page *PageState `json:"page,omitempty"`
}

// PageState is the current tab, and everything that happened since the previous reply.
type PageState struct {
	URL   string `json:"url"`
	Title string `json:"title,omitempty"`
	// Navigated is set when the previous reply showed another page or tab.
	Navigated bool `json:"navigated,omitempty"`
	// Snapshot is the whole view. It stands in place of Changes, which lists new, changed
	// and removed lines or says that there are none. A dialog or a load in progress can
	// leave both empty.
	Snapshot string `json:"snapshot,omitempty"`
	Changes  string `json:"changes,omitempty"`
	// Passing are messages that came and went.
	Passing []string `json:"passing,omitempty"`
	// Tabs lists every tab, when one has opened or closed or another has become current.
	Tabs   []Tab   `json:"tabs,omitempty"`
	Dialog *Dialog `json:"dialog,omitempty"`
	// FileChooser is set when the page has just asked for a file.
	FileChooser bool `json:"fileChooser,omitempty"`
	// Downloads are the paths of files that have finished.
	Downloads []string `json:"downloads,omitempty"`
	// Blocked explains each request that a policy stopped.
	Blocked []string `json:"blocked,omitempty"`
	// Pending is work that the action set off and that had not finished when waiting ended.
	Pending []string `json:"pending,omitempty"`
	// Warnings are other things to know, such as an HTTP error status or a failed download.
	Warnings []string `json:"warnings,omitempty"`
}

// Tab is one open tab. Index counts from 0 in the order of opening.
type Tab struct {
	Index   int    `json:"index"`
	URL     string `json:"url"`
	Title   string `json:"title,omitempty"`
	Current bool   `json:"current,omitempty"`
}

func (t Tab) String() string {
	line := fmt.Sprintf("%d: %q %s", t.Index, t.Title, t.URL)
	if t.Current {
		line += " (current)"
	}
	return line
}

// Dialog is an open alert, confirm, prompt or beforeunload dialog.
type Dialog struct {
	Type    string `json:"type"`
	Message string `json:"message"`
	// Default is what a prompt is filled with.
	Default string `json:"default,omitempty"`
}

func (d Dialog) String() string {
	if d.Default != "" {
		return fmt.Sprintf("%s %q (filled with %q)", d.Type, d.Message, d.Default)
	}
	return fmt.Sprintf("%s %q", d.Type, d.Message)
}

// String is the reply as a model reads it.
func (r Reply) String() string {
	var parts []string
	if r.Error != nil {
		parts = append(parts, r.Error.Error())
	}
	if r.Text != "" {
		parts = append(parts, r.Text)
	}
	if r.Page != nil {
		parts = append(parts, r.Page.String())
	}
	return strings.TrimSuffix(strings.Join(parts, "\n"), "\n")
}

// String is the page's state as a model reads it.
func (p PageState) String() string {
	var lines []string
	if p.URL != "" {
		lines = append(lines, "URL: "+p.URL)
	}
	if p.Title != "" {
		lines = append(lines, "Title: "+p.Title)
	}
	if p.Dialog != nil {
		lines = append(lines, fmt.Sprintf("Dialog: %s. The page waits until it is accepted or dismissed.", p.Dialog))
	}
	if p.FileChooser {
		lines = append(lines, "File chooser: open. Upload a file, with no target, to answer it.")
	}
	if len(p.Tabs) > 0 {
		lines = append(lines, "Tabs:")
		for _, tab := range p.Tabs {
			lines = append(lines, "  "+tab.String())
		}
	}
	for _, group := range []struct {
		label string
		items []string
	}{
		{"Warning", p.Warnings}, {"Blocked", p.Blocked}, {"Downloaded", p.Downloads},
		{"Still pending", p.Pending}, {"Came and went", p.Passing},
	} {
		for _, item := range group.items {
			lines = append(lines, group.label+": "+item)
		}
	}
	if p.Snapshot != "" {
		lines = append(lines, "Snapshot:", p.Snapshot)
	}
	if p.Changes != "" {
		lines = append(lines, p.Changes)
	}
	return strings.Join(lines, "\n")
}
