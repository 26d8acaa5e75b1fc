package main

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/go-hclog"
	"github.com/spf13/pflag"

	"github.com/bridle/bridle/host"
	"github.com/bridle/bridle/internal/secrets"
)

// settings are filled in through their flags, whether a value comes from the command line,
// a variable or the file, so each is parsed in one place.
type settings struct {
	flags struct{ common, plugins, model, search, task, run, port, listen, serve, demo, mcp, all *pflag.FlagSet }
	browserSettings
	mcpSettings
	listenSettings
	serveSettings

	configFile   string
	allow        []string
	allowPrivate []string
	policyFiles  []string
	secretsFile  string
	logLevel     hclog.Level
	// options holds what the command only passes on, and only if given, so the defaults stay the host's.
	options []host.Option

	pluginFiles, grants, pluginConfig []string

	// reportFile is empty for the default place.
	reportFile string

	task     host.Task
	modelURL string
	// modelKey comes from a task file.
	modelKey                                                 string
	searxngURL                                               string
	taskFile, schemaFile, recordFile, traceFile, locateCache string
	mend                                                     bool
	json                                                     bool
	url                                                      string
	flowFile                                                 string
	port                                                     int
	buy                                                      bool
}

// noPort is the port until one is given.
const noPort = -1

func newSettings() *settings {
	s := &settings{logLevel: hclog.Info, port: noPort}
	s.flags.all = pflag.NewFlagSet("", pflag.ContinueOnError)
	define := func(addFlags func(*pflag.FlagSet)) *pflag.FlagSet {
		set := pflag.NewFlagSet("", pflag.ContinueOnError)
		addFlags(set)
		s.flags.all.AddFlagSet(set)
		return set
	}
	s.flags.common = define(s.commonFlags)
	s.flags.plugins = define(s.pluginFlags)
	s.flags.model = define(s.modelFlags)
	s.flags.task = define(s.taskFlags)
	s.flags.run = define(func(f *pflag.FlagSet) {
		f.Func("url", "the `URL` to start at, whose host may be a private one", into(&s.url, text))
		f.Func("flow", "replay this flow `FILE`, which needs no model", into(&s.flowFile, text))
		f.Func("var", "fill in %KEY% in actions from this `KEY=VALUE`; repeat it for more", s.addVariable)
		f.Func("file", "read the task and its fields from this YAML or JSON `FILE`", into(&s.taskFile, text))
		f.Func("schema", "demand an output that fits the JSON Schema in this `FILE`", into(&s.schemaFile, text))
		f.Func("condition", "succeed only if this `TEXT` is true of the final page", into(&s.task.Condition, text))
		f.Func("record", "write a flow that replays the run to this `FILE`", into(&s.recordFile, text))
		f.BoolVar(&s.mend, "mend", true, "have the model, if one is set, mend a flow whose target is gone")
		f.Func("locate-cache", "remember in this `FILE` what a flow's plain-language steps find", into(&s.locateCache, text))
	})
	s.flags.search = define(func(f *pflag.FlagSet) {
		f.Func("searxng-url", "the `URL` of a SearXNG server, for tasks that search", into(&s.searxngURL, text))
	})
	s.flags.port = define(func(f *pflag.FlagSet) {
		f.Func("port", "listen on this `PORT`; 0 is any free one", into(&s.port, wholeNumber(0, math.MaxUint16)))
	})
	s.flags.listen = define(s.listenFlags)
	s.flags.serve = define(s.serveFlags)
	s.flags.mcp = define(s.mcpFlags)
	s.flags.demo = define(func(f *pflag.FlagSet) {
		f.BoolVar(&s.buy, "buy", false, "buy something, with the bundled flow or --model, and exit")
	})
	return s
}

func (s *settings) commonFlags(f *pflag.FlagSet) {
	f.Func("config", "read settings from this `FILE` (default: bridle/config.yaml in your config folder)", into(&s.configFile, text))
	f.Func("allow", "reach only this `HOST`, which may be private; repeat it, or join hosts with commas", appendHosts(&s.allow))
	// The empty backquotes keep the help from showing a value after a space, which would not be read as one.
	f.Func("allow-private", "``also reach private and loopback hosts: all of them, or those in --allow-private=HOST", s.addPrivateHosts)
	f.Lookup("allow-private").NoOptDefVal = "*"
	f.Func("policy", "obey this policy `FILE`, besides those of BRIDLE_POLICY and the settings; repeat it for more", appendText(&s.policyFiles))
	f.Func("secrets", "read secrets, which pages can be given and models never see, from this dotenv `FILE`", into(&s.secretsFile, text))
	f.Func("audit-log", "record every decision in this `FILE`", option(s, text, host.WithAuditLog))
	f.Func("proxy-server", "connect through the proxy at this `URL` (default: HTTPS_PROXY and HTTP_PROXY)", option(s, text, host.WithProxyServer))
	s.browserFlags(f)
	f.Func("output-dir", "the `FOLDER` for downloads and screenshots (default bridle-output)", option(s, text, host.WithOutputDir))
	f.Func("reply-budget", "show at most `N` characters of a page in one reply (default 12000)", option(s, wholeNumber(1, math.MaxInt32), host.WithReplyBudget))
	f.Func("log-level", "the `LEVEL` of logs: debug, info, warn, error or off (default info)", into(&s.logLevel, logLevel))
}

func (s *settings) pluginFlags(f *pflag.FlagSet) {
	f.Func("plugin", "load the plugin in this `FILE`, granting only the actions that it asks for; repeat it for more", appendText(&s.pluginFiles))
	f.Func("grant", "give a plugin this `[PLUGIN:]GRANT`: store, model, http=HOST, actions=NAME, ca=FILE or credential=NAME:ENV_VAR[@ORIGIN]", appendText(&s.grants))
	f.Func("plugin-config", "give a plugin this `[PLUGIN:]SETTING`: KEY=VALUE or a JSON object", appendText(&s.pluginConfig))
}

func (s *settings) modelFlags(f *pflag.FlagSet) {
	f.Func("model", "the model, as `PROVIDER/ID`: anthropic, openai, gemini, chat, ollama, openrouter or a plugin's (default: by the key that is set)", into(&s.task.Model, text))
	f.Func("model-url", "the base `URL` of a Chat Completions server, for chat/ and ollama/", into(&s.modelURL, text))
}

func (s *settings) taskFlags(f *pflag.FlagSet) {
	count := wholeNumber(1, math.MaxInt32)
	f.StringVar((*string)(&s.task.Mode), "mode", "", "how the model sees pages, a `MODE` of dom, hybrid or cua (default hybrid)")
	f.Func("exclude-tools", "keep these tools from the model, as `NAMES` joined by commas", func(names string) error {
		s.task.ExcludeTools = append(s.task.ExcludeTools, strings.Split(names, ",")...)
		return nil
	})
	f.BoolVar(&s.task.UseSearch, "use-search", false, "let the model search the web, with --searxng-url or BRAVE_API_KEY")
	f.Func("trace", "add every event of the run to this JSON Lines `FILE`", into(&s.traceFile, text))
	f.Func("report", "write the run's report to this HTML `FILE`, or none for off (default: a new one in the output folder)", into(&s.reportFile, reportChoice))
	f.StringVar(&s.task.SystemPrompt, "system-prompt", "", "add this `TEXT` to the system prompt")
	f.Func("max-steps", fmt.Sprintf("stop after `N` model turns (default %d)", host.DefaultMaxSteps), into(&s.task.MaxSteps, count))
	f.Func("max-seconds", fmt.Sprintf("stop after `N` seconds (default %d)", host.DefaultMaxSeconds), into(&s.task.MaxSeconds, positive))
	f.Func("max-tokens", "stop after `N` tokens, input plus output (default: no limit)", into(&s.task.MaxTokens, count))
	f.Func("context-tokens", fmt.Sprintf("start afresh from a summary when the history reaches `N` tokens (default %d)", host.DefaultContextTokens), into(&s.task.ContextTokens, count))
	f.BoolVar(&s.json, "json", false, "print the result as JSON")
}

// isList reports whether each of a flag's values adds to the others.
func isList(flag string) bool {
	return slices.Contains([]string{"allow", "allowed-origins", "blocked-origins", "allow-private", "policy", "var", "exclude-tools", "allowed-hosts", "tools", "caps", "plugin", "grant", "plugin-config"}, flag)
}

func into[T any](target *T, parse func(string) (T, error)) func(string) error {
	return func(value string) (err error) {
		*target, err = parse(value)
		return err
	}
}

func option[T any](s *settings, parse func(string) (T, error), with func(T) host.Option) func(string) error {
	return func(value string) error {
		parsed, err := parse(value)
		s.options = append(s.options, with(parsed))
		return err
	}
}

func appendText(list *[]string) func(string) error {
	return func(value string) error {
		item, err := text(value)
		*list = append(*list, item)
		return err
	}
}

// appendHosts refuses an empty entry, because to the host no rules means every public host.
func appendHosts(rules *[]string) func(string) error {
	return func(list string) error {
		for rule := range strings.SplitSeq(list, ",") {
			if rule = strings.TrimSpace(rule); rule == "" {
				return errors.New("it must name a host, and has an empty entry")
			}
			*rules = append(*rules, rule)
		}
		return nil
	}
}

// addPrivateHosts also takes a yes or no, which is how a file or a variable gives a bare flag.
func (s *settings) addPrivateHosts(list string) error {
	switch strings.ToLower(strings.TrimSpace(list)) {
	case "false", "no", "off", "0":
		return nil
	case "true", "yes", "on", "1":
		list = "*"
	}
	return appendHosts(&s.allowPrivate)(list)
}

func (s *settings) addVariable(pair string) error {
	key, value, isPair := strings.Cut(pair, "=")
	if key = strings.TrimSpace(key); !isPair || !secrets.ValidName(key) {
		return errors.New("it must be a name such as first_name, an equals sign and a value")
	}
	if _, given := s.task.Variables[key]; given {
		return fmt.Errorf("%s has a value already", key)
	}
	s.setVariable(key, value)
	return nil
}

func (s *settings) setVariable(name, value string) {
	if s.task.Variables == nil {
		s.task.Variables = map[string]string{}
	}
	s.task.Variables[name] = value
}

func text(value string) (string, error) {
	if strings.TrimSpace(value) == "" {
		return "", errors.New("it must not be empty")
	}
	return strings.TrimSpace(value), nil
}

func wholeNumber(least, most int) func(string) (int, error) {
	return func(value string) (int, error) {
		number, err := strconv.Atoi(strings.TrimSpace(value))
		if err != nil || number < least || number > most {
			return 0, fmt.Errorf("it must be a whole number from %d to %d", least, most)
		}
		return number, nil
	}
}

func positive(value string) (float64, error) {
	number, err := strconv.ParseFloat(strings.TrimSpace(value), 64)
	if err == nil && number > 0 && number <= math.MaxInt32 {
		return number, nil
	}
	return 0, fmt.Errorf("it must be a number above 0 and at most %d", math.MaxInt32)
}

func logLevel(value string) (hclog.Level, error) {
	level := hclog.LevelFromString(value)
	if level == hclog.NoLevel {
		return level, errors.New("it must be debug, info, warn, error or off")
	}
	return level, nil
}
