package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/actions"
)

// A manifest is a stranger's text, so all of it passes through word or quoted. Neither lets
// it start a line, pass for bridle's own words or steer the terminal.

var plainWord = regexp.MustCompile(`^[A-Za-z0-9*._:/@+\[\]-]{1,300}$`)

// word never clips, since the end of a host says whose it is.
func word(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return strconv.QuoteToASCII(text)
}

func quoted(text string) string { return strconv.Quote(clip(text, sentenceWidth)) }

func described(subject, description string) string {
	if description == "" {
		return subject
	}
	return subject + ": " + quoted(description)
}

// section is a heading and its indented lines.
func section(heading string, lines []string) string {
	if len(lines) == 0 {
		lines = []string{"nothing"}
	}
	return heading + ":\n  " + strings.Join(lines, "\n  ") + "\n"
}

func describeManifest(manifest actionabi.Manifest, digest string) string {
	return described(word(manifest.Name)+" "+word(manifest.Version), manifest.Description) +
		fmt.Sprintf("\nABI: %d\nSHA-256: %s\n", manifest.ABI, digest) +
		section("Provides", describeParts(manifest)) +
		section("Can be configured with", describeSchema(manifest.Settings)) +
		section("Asks for", describeCapabilities(manifest.Capabilities))
}

func describeParts(manifest actionabi.Manifest) (lines []string) {
	for _, action := range manifest.Actions {
		lines = append(lines, described("action "+word(action.Name), action.Description))
	}
	for _, provider := range manifest.Providers {
		when := "when --model names it"
		for _, prefix := range provider.ModelPrefixes {
			when += " or begins " + word(prefix)
		}
		lines = append(lines, "provider "+word(provider.Name)+": "+when+", sees the task and every page that is read, and chooses every action")
	}
	for _, policy := range manifest.Policies {
		for _, kind := range policy.Questions {
			lines = append(lines, "policy "+word(policy.Name)+": "+policySees(kind))
		}
	}
	return lines
}

func policySees(kind actionabi.QuestionKind) string {
	switch kind {
	case actionabi.AboutAction:
		return "sees and may refuse every action, with all that is typed, passwords too"
	case actionabi.AboutNavigation:
		return "sees and may refuse every address that is opened"
	case actionabi.AboutConnection:
		return "sees and may refuse every host that is connected to"
	case actionabi.AboutFile:
		return "sees and may refuse the path of every upload and download"
	case actionabi.AboutOutput:
		return "sees and may rewrite every reply, with the text and pictures of pages"
	}
	return "answers questions about " + word(string(kind))
}

func describeCapabilities(asked actionabi.Capabilities) []string {
	lines := describeReach(asked.Actions, asked.HTTP, "whichever hosts you name with --grant http=HOST", asked.Model, asked.Store)
	for _, credential := range asked.Credentials {
		lines = append(lines, described("credential "+word(credential.Name), credential.Description))
	}
	return lines
}

func describeGrant(grant actionabi.Grant) []string {
	lines := describeReach(grant.Actions, grant.HTTP, "may send what it sees to any public host", grant.Model, grant.Store)
	if grant.CAFile != "" {
		lines = append(lines, "ca "+word(grant.CAFile)+": its requests also trust these certificates")
	}
	for _, name := range slices.Sorted(maps.Keys(grant.Credentials)) {
		credential := grant.Credentials[name]
		lines = append(lines, fmt.Sprintf("credential %s: the key in %s is added to its requests to %s", word(name), word(credential.Variable), word(credential.Origin)))
	}
	return lines
}

func describeReach(actionNames, hosts []string, everyHost string, model, store bool) (lines []string) {
	builtIn := map[string]actionabi.ActionSpec{}
	for _, action := range actions.All() {
		builtIn[action.Spec().Name] = action.Spec()
	}
	for _, name := range actionNames {
		meaning := "may call it, and see its reply"
		switch {
		case name == "*":
			meaning = "may call every action, scripts included, and so read and do anything on the sites that are open, as whoever is signed in"
		case builtIn[name].RunsScript:
			meaning = "may run its own scripts in pages, and so read and do anything there, as whoever is signed in"
		case builtIn[name].Name == "":
			meaning = "may call this action, which is not built in, and so do whatever that does"
		}
		lines = append(lines, "actions "+word(name)+": "+meaning)
	}
	for _, rule := range hosts {
		meaning := "may send what it sees there, even if that is on your own network"
		switch {
		case isEveryHost(rule):
			meaning = everyHost
		case strings.Contains(rule, "*."):
			meaning = "may send what it sees to that domain and any host under it"
		}
		lines = append(lines, "http "+word(rule)+": "+meaning)
	}
	if model {
		lines = append(lines, "model: may ask the session's model, at your cost")
	}
	if store {
		lines = append(lines, "store: may keep what it sees from one session to the next")
	}
	return lines
}

// describeSchema has a line for each property of an object's schema, the required ones first.
func describeSchema(raw json.RawMessage) []string {
	var schema struct {
		Required   []string
		Properties map[string]struct {
			Type        any
			Description string
			Enum        []any
		}
	}
	_ = json.Unmarshal(raw, &schema) // what has another form is shown by its name alone
	var required, optional []string
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		property := schema.Properties[name]
		var forms []string
		for _, choice := range property.Enum {
			forms = append(forms, word(fmt.Sprint(choice)))
		}
		if forms == nil {
			switch kind := property.Type.(type) {
			case nil:
				forms = []string{"any"}
			case []any:
				for _, one := range kind {
					forms = append(forms, word(fmt.Sprint(one)))
				}
			default:
				forms = []string{word(fmt.Sprint(kind))}
			}
		}
		line := word(name) + " (" + strings.Join(forms, " | ")
		if slices.Contains(schema.Required, name) {
			required = append(required, described(line+", required)", property.Description))
		} else {
			optional = append(optional, described(line+")", property.Description))
		}
	}
	return append(required, optional...)
}

func describeSettings(raw json.RawMessage) (lines []string) {
	var settings map[string]any
	_ = json.Unmarshal(raw, &settings) // there may be none
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		value, _ := json.Marshal(settings[key]) // it was JSON
		lines = append(lines, word(key)+" = "+string(value))
	}
	return lines
}
