package plugin

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bridle/bridle/actionabi"
)

// The names that no plugin may take. They are part of ABI version 1 and never grow: a
// built-in that is not listed here gives way to a plugin's action or provider of its name.
var (
	reservedActions = strings.Fields(`goto go-back go-forward reload wait click dblclick hover drag scroll mousemove mousedown mouseup
		fill select check uncheck upload type press keydown keyup snapshot find text extract screenshot eval
		tab-new tab-select tab-close tab-list resize dialog-accept dialog-dismiss done
		act tap right-click double-click hover-over input keyboard-press scroll-by locate query assert check-that expect answer
		run-code search ask-user emulate submit-text fill-form
		navigate navigate-back close tabs wait-for handle-dialog press-key select-option file-upload take-screenshot evaluate run-code-unsafe`)
	reservedProviders = strings.Fields("anthropic caller chat flow gemini google ollama openai openrouter")
	// vendorPrefixes begin the bare ids of the built-in providers' models.
	vendorPrefixes = strings.Fields("claude- gemini- gemma- gpt- chatgpt- codex- computer-use- o1 o2 o3 o4 o5 o6 o7 o8 o9")
)

func checkReserved(manifest actionabi.Manifest) error {
	for _, action := range manifest.Actions {
		if slices.Contains(reservedActions, action.Name) {
			return fmt.Errorf("its action %q has the name of a built-in one", action.Name)
		}
	}
	for _, provider := range manifest.Providers {
		if slices.Contains(reservedProviders, provider.Name) {
			return fmt.Errorf("its provider %q has the name of a built-in one", provider.Name)
		}
		// A provider's name alone is a model too: its default one.
		if isVendorsModel(provider.Name) {
			return fmt.Errorf("its provider %q is named like a model of a built-in one", provider.Name)
		}
		for _, prefix := range provider.ModelPrefixes {
			begins := func(taken string) bool { return strings.HasPrefix(taken, prefix) }
			if isVendorsModel(prefix) || slices.ContainsFunc(slices.Concat(vendorPrefixes, reservedProviders), begins) {
				return fmt.Errorf("its model prefix %q would take models of a built-in provider", prefix)
			}
		}
	}
	return nil
}

func isVendorsModel(id string) bool {
	return slices.ContainsFunc(vendorPrefixes, func(prefix string) bool { return strings.HasPrefix(id, prefix) })
}
