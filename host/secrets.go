package host

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/actions"
	"github.com/bridle/bridle/builtin/actions/steps"
	"github.com/bridle/bridle/internal/browser"
	"github.com/bridle/bridle/internal/secrets"
)

// Secret is a Name, a Value, and the Origins whose frames may be given it. Without any, it
// may go to the origin of a task's start URL, and elsewhere a person is asked.
type Secret = secrets.Secret

// withoutSecrets is a question as policies may see it. A form can put a secret in an address.
func (h *Host) withoutSecrets(question actionabi.Question) actionabi.Question {
	if h.secrets == nil {
		return question
	}
	var clean actionabi.Question
	encoded, _ := json.Marshal(question) // it is plain data
	_ = json.Unmarshal(encoded, &clean)
	var addresses []*actionabi.URL
	switch {
	case clean.Action != nil:
		addresses = append(addresses, &clean.Action.Page)
		for _, target := range clean.Action.Targets {
			if target.Element != nil {
				addresses, target.Element.Name = append(addresses, &target.Element.Frame), h.secrets.Redact(target.Element.Name)
			}
		}
	case clean.Navigation != nil:
		addresses = append(addresses, &clean.Navigation.URL)
	case clean.File != nil:
		addresses = append(addresses, &clean.File.URL)
	case clean.Output != nil:
		addresses = append(addresses, &clean.Output.Page)
	}
	for _, address := range addresses {
		address.Href, address.Path = h.secrets.Redact(address.Href), h.secrets.Redact(address.Path)
	}
	return clean
}

// reveal returns a text with its secrets filled in, if each may go to a frame.
func (s *Session) reveal(text string, frame actionabi.URL) (string, error) {
	for _, name := range s.host.secrets.Uses(text) {
		allowed, bound := s.host.secrets.Allows(name, frame)
		ruling := Ruling{Policy: "secrets", Verdict: actionabi.Allow}
		if start := s.startOrigin; !allowed && (bound || start.Host == "" || start.Scheme != frame.Scheme || start.Host != frame.Host || start.Port != frame.Port) {
			ruling.Verdict, ruling.Reason = actionabi.Deny, fmt.Sprintf("The secret %s is not for %.200s.", name, frame.Href)
			ruling.Fix = fmt.Sprintf("If it is meant to go there, have the operator add that origin to %s_ORIGINS.", strings.ToUpper(name))
			if !bound && frame.Host != "" {
				ruling.Verdict = actionabi.Ask
			}
		}
		args, _ := json.Marshal(map[string]string{"secret": name})
		question := actionabi.Question{Kind: actionabi.AboutAction, Action: &actionabi.ActionQuestion{Call: actionabi.Call{Action: "entry of a secret", Args: args}, Page: frame}}
		if err := s.conclude(question, []Ruling{ruling}); err != nil {
			return "", err
		}
	}
	return s.host.secrets.Reveal(text, time.Now())
}

// eachString returns a JSON value with its strings changed.
func eachString(value any, key string, change func(key, text string) string) any {
	switch typed := value.(type) {
	case string:
		return change(key, typed)
	case []any:
		list := make([]any, len(typed))
		for index, item := range typed {
			list[index] = eachString(item, key, change)
		}
		return list
	case map[string]any:
		object := make(map[string]any, len(typed))
		for name, part := range typed {
			object[name] = eachString(part, name, change)
		}
		return object
	}
	return value
}

// fillVariables puts the running task's variables into a built-in action's arguments. An
// added action sees only their names, and hands those on. Secrets stay as names until they are typed.
func (s *Session) fillVariables(entry *registered, args map[string]any) (_ map[string]any, err error) {
	var variables map[string]string
	if s.running != nil {
		variables = s.running.task.Variables
	}
	if !entry.builtIn || (len(variables) == 0 && s.host.secrets == nil) {
		return args, nil
	}
	name := entry.spec.Name
	filled := eachString(args, "", func(key, text string) string {
		// Code gets its variables where it passes them to an action, as text.
		// So does the value that an input step hands on.
		if (entry.spec.RunsScript && (key == "code" || key == "expression")) || (entry.step && key == "value") {
			return text
		}
		used, after := s.host.secrets.Uses(text), secrets.FillVariables(text, variables)
		if slices.Contains(entry.spec.Targets, key) {
			after = fillTarget(text, variables)
		}
		switch types := (name == "fill" || name == "type") && key == "value"; {
		case len(s.host.secrets.Uses(after)) > len(used):
			err = actionabi.Errorf(actionabi.Denied, "A variable's value names a secret.").WithFix("Write the secret's name in the action itself.")
		case len(used) > 0 && !types && !entry.spec.ReadOnly && key != "target":
			err = actionabi.Errorf(actionabi.Denied, "The secret %s can only be typed into a field, not given to %s.", used[0], name).WithFix("Use fill or type.")
		}
		return after
	})
	return filled.(map[string]any), err
}

// fillTarget keeps a value that goes between quotes from ending them.
func fillTarget(target string, variables map[string]string) string {
	escaped := map[string]string{}
	for name, value := range variables {
		quoted := browser.Quote(value)
		escaped[name] = quoted[1 : len(quoted)-1]
	}
	var filled strings.Builder
	from := 0
	for _, span := range quotedText.FindAllStringIndex(target, -1) {
		filled.WriteString(secrets.FillVariables(target[from:span[0]], variables) + secrets.FillVariables(target[span[0]:span[1]], escaped))
		from = span[1]
	}
	return filled.String() + secrets.FillVariables(target[from:], variables)
}

// placeholderNotice tells a model which names it may use.
func (r *run) placeholderNotice() string {
	var notice string
	if names := slices.Sorted(maps.Keys(r.task.Variables)); len(names) > 0 {
		notice += "Variables: " + spell(names) + ". Write one as it stands in an action's arguments, and its value is filled in.\n"
		for _, name := range names {
			if description := r.task.VariableDescriptions[name]; description != "" {
				notice += "- %" + name + "%: " + r.session.host.secrets.Redact(description) + "\n"
			}
		}
	}
	return notice + r.session.host.SecretsNotice()
}

// SecretsNotice tells a model the names of the secrets and how to use them. It is empty if there are none.
func (h *Host) SecretsNotice() string {
	names := h.secrets.Names()
	if len(names) == 0 {
		return ""
	}
	return "Secrets: " + spell(names) + ". Write one as it stands in the value of fill or type; you never see it. %NAME:totp% is the one-time code of a seed.\n"
}

func spell(names []string) string { return "%" + strings.Join(names, "%, %") + "%" }

// masked is a call without what it may type into a password field: its value if its target
// is one, if it does not say what its target is, or if a person is typing.
func masked(asked actionabi.ActionQuestion) actionabi.Call {
	call, target := asked.Call, asked.Element("target")
	if asked.Parent == Person {
		target = nil
	}
	var args any
	if (target != nil && target.InputType != "password") || call.Action == actions.Done || call.Action == steps.Query || !strings.Contains(string(call.Args), `"value"`) || json.Unmarshal(call.Args, &args) != nil {
		return call
	}
	call.Args, _ = json.Marshal(eachString(args, "", func(key, text string) string {
		if key == "value" && !isPlaceholder(text) {
			return "••••••"
		}
		return text
	}))
	return call
}
