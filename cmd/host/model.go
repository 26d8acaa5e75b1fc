package main

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/providers/chat"
	"github.com/bridle/bridle/builtin/providers/vendors"
	"github.com/bridle/bridle/host"
	"github.com/bridle/bridle/internal/weburl"
)

var chatProviders = []string{"chat", "ollama", "openrouter"}

// providerName is what comes before a model's slash, or all of it.
func providerName(model string) string {
	name, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(model)), "/")
	return name
}

// vendorOf names the vendor that a model, or a provider's name, belongs to, if any.
func vendorOf(model string) string {
	if provider, known := vendors.New(providerName(model), "", "", os.Getenv); known {
		return provider.Spec().Name
	}
	for _, provider := range vendors.FromEnvironment(os.Getenv) {
		if spec := provider.Spec(); !strings.Contains(model, "/") && slices.ContainsFunc(spec.ModelPrefixes, func(prefix string) bool { return strings.HasPrefix(model, prefix) }) {
			return spec.Name
		}
	}
	return ""
}

// vendorWithKey is the first whose key is set, or "".
func vendorWithKey() string {
	if name := vendors.FromEnvironment(os.Getenv)[0].Spec().Name; vendors.HasKey(os.Getenv, name) {
		return name
	}
	return ""
}

// modelOptions make --model, or else the default of the vendor whose key is set, the host's model.
func (s *settings) modelOptions(plugins pluginSet) ([]host.Option, error) {
	model := cmp.Or(s.task.Model, vendorWithKey())
	name, _, _ := strings.Cut(model, "/")
	vendor := vendorOf(model)
	// A vendor's default is left for the host to choose, so that a policy on model hosts judges it only once it is used.
	options := []host.Option{host.WithModel(s.task.Model)}
	provides := func(p *chosenPlugin) bool {
		return slices.ContainsFunc(p.manifest.Providers, func(spec actionabi.ProviderSpec) bool {
			return spec.Name == name || name == model && slices.ContainsFunc(spec.ModelPrefixes, func(prefix string) bool { return strings.HasPrefix(model, prefix) })
		})
	}
	switch {
	case model == "":
		return nil, badUsage("No model is set.").WithFix("Set ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY, give --model PROVIDER/ID such as ollama/qwen3, or give --flow FILE.")
	case slices.Contains(chatProviders, name) || vendor == "" && !slices.ContainsFunc(plugins, provides):
		config, err := s.chatConfig()
		return append(options, host.WithProviders(chat.New(config))), err
	case s.onCommandLine("model-url") && vendor == "":
		return nil, badUsage("%s/ models come from a plugin, so --model-url does not apply.", name).WithFix("Drop it. bridle plugin inspect shows the plugin's settings.")
	case s.onCommandLine("model-url"):
		return nil, badUsage("--model-url is for chat/ and ollama/ models, and %s is %s's.", model, vendor).
			WithFix("Write chat/ID for a Chat Completions server, or set ANTHROPIC_BASE_URL, OPENAI_BASE_URL or GOOGLE_GEMINI_BASE_URL.")
	case vendor == "":
		return options, nil
	case s.modelKey == "" && !vendors.HasKey(os.Getenv, vendor):
		return nil, badUsage("The model %s needs a key.", model).WithFix("Set %s_API_KEY.", strings.ToUpper(vendor))
	}
	provider, _ := vendors.New(vendor, s.modelKey, "", os.Getenv)
	return append(options, host.WithProviders(provider)), nil
}

// modelForActions is for when no model decides the steps. A fault in one that is not on the
// command line then only means that there is none.
func (s *settings) modelForActions(plugins pluginSet) (options []host.Option, named bool, err error) {
	options, err = s.modelOptions(plugins)
	mayAsk := slices.ContainsFunc(plugins, func(p *chosenPlugin) bool { return p.Grant.Model })
	if err != nil && !s.onCommandLine("model") && (!mayAsk || s.task.Model == "") {
		return []host.Option{host.WithOnlyNamedModel()}, false, nil
	}
	return options, s.task.Model != "", err
}

// chatConfig says which server --model means. A vendor's own variable is read only when the
// requests go to that vendor.
func (s *settings) chatConfig() (chat.Config, error) {
	provider, id, _ := strings.Cut(s.task.Model, "/")
	key := cmp.Or(s.modelKey, strings.TrimSpace(os.Getenv("BRIDLE_MODEL_KEY")))
	orVendors := func(variable string) string { return cmp.Or(key, strings.TrimSpace(os.Getenv(variable))) }

	var config chat.Config
	switch {
	case id != "" && provider == "openrouter":
		if s.onCommandLine("model-url") {
			return config, badUsage("openrouter/ models have their own address, so --model-url does not apply.").
				WithFix("Drop --model-url, or use --model chat/%s.", id)
		}
		if config = chat.OpenRouter(orVendors("OPENROUTER_API_KEY")); config.APIKey == "" {
			return config, badUsage("OpenRouter needs a key.").WithFix("Set OPENROUTER_API_KEY or BRIDLE_MODEL_KEY.")
		}
		return config, nil
	case id != "" && provider == "ollama":
		config = chat.Ollama()
	case id != "" && provider == "chat":
		config.Name = provider
	default:
		return config, badUsage("The model %q is not a known provider and an ID.", s.task.Model).
			WithFix("Write anthropic/ID, openai/ID, gemini/ID, ollama/ID, openrouter/ID, chat/ID with --model-url, or PROVIDER/ID with a loaded plugin's provider.")
	}

	config.BaseURL, config.APIKey = cmp.Or(s.modelURL, config.BaseURL), key
	server, err := weburl.Parse(config.BaseURL)
	if err != nil || server.Scheme != "http" && server.Scheme != "https" {
		return config, badUsage("The model %s needs the http or https address of its server.", s.task.Model).
			WithFix("Give one such as --model-url http://localhost:8080/v1.")
	}
	if server.Scheme == "https" && server.Host == "api.openai.com" {
		config.APIKey = orVendors("OPENAI_API_KEY")
	}
	return config, nil
}
