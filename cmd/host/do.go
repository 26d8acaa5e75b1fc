package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/actions"
	"github.com/bridle/bridle/builtin/actions/steps"
	"github.com/bridle/bridle/host/api"
	"github.com/bridle/bridle/internal/weburl"
)

// shell is one use of bridle do.
type shell struct {
	*app
	sessionName string
	json        bool
	// hostFlags name the flags that are settings of the host.
	hostFlags []string
}

func (a *app) doCommand() *cobra.Command {
	sh, flags := &shell{app: a}, a.settings.flags
	own := sh.ownFlags()
	command := &cobra.Command{
		Use: "do ACTION [ARG…]", Short: "Do one action in a browser that stays open", DisableFlagParsing: true,
		Example: "  bridle do goto example.com\n  bridle do fill e3 'green tea'\n  bridle do click 'button \"Search\"'\n  bridle do close",
	}
	for _, set := range []*pflag.FlagSet{own, flags.serve, flags.model, flags.search, flags.plugins} {
		command.Flags().AddFlagSet(set)
	}
	command.RunE = func(_ *cobra.Command, args []string) error {
		all := command.Flags()
		all.AddFlagSet(flags.common)
		own.AddFlag(all.Lookup("help"))
		sh.hostFlags = namesOf(a.settings.hostFlags())
		line, err := splitDoLine(args, all, own, builtInSpec)
		if err == nil && (all.Changed("help") || len(args) == 0) {
			if line.action != "" {
				return a.help(command.Root(), []string{line.action})
			}
			return command.Help()
		}
		var reply actionabi.Reply
		if err == nil {
			reply, err = sh.do(command.Context(), line)
		}
		return sh.show(reply, actionabi.AsError(err, actionabi.ActionFailed))
	}
	return command
}

func (sh *shell) ownFlags() *pflag.FlagSet {
	own := pflag.NewFlagSet("", pflag.ContinueOnError)
	own.StringVarP(&sh.sessionName, "session", "s", "", "use the browser of this `NAME` (default: BRIDLE_SESSION, or default)")
	own.BoolVar(&sh.json, "json", false, "print the reply as JSON")
	return own
}

// hostFlags are those of bridle do that are settings of its host.
func (s *settings) hostFlags() *pflag.FlagSet {
	all := pflag.NewFlagSet("", pflag.ContinueOnError)
	for _, set := range []*pflag.FlagSet{s.flags.common, s.flags.serve, s.flags.model, s.flags.search, s.flags.plugins} {
		all.AddFlagSet(set)
	}
	return all
}

func namesOf(flags *pflag.FlagSet) (names []string) {
	flags.VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	return names
}

var builtInSpecs = sync.OnceValue(func() map[string]actionabi.ActionSpec {
	specs := map[string]actionabi.ActionSpec{}
	for _, action := range append(actions.All(), steps.All()...) {
		specs[action.Spec().Name] = action.Spec()
	}
	return specs
})

func builtInSpec(name string) actionabi.ActionSpec { return builtInSpecs()[name] }

func (sh *shell) do(ctx context.Context, line doLine) (reply actionabi.Reply, err error) {
	session, err := findShellSession(cmp.Or(sh.sessionName, os.Getenv("BRIDLE_SESSION"), "default"))
	switch {
	case err != nil:
		return reply, err
	case line.action == "":
		return reply, badUsage("There is no action to do.").WithFix("Name one, as in bridle do goto example.com. bridle help lists them.")
	case line.action == "close":
		reply.Text, err = session.close(ctx)
		return reply, err
	case line.action == "open":
		line.action = "goto"
	}
	if err := sh.agree(ctx, session, line); err != nil {
		return reply, err
	}
	reply, err = sh.attempt(ctx, session, line)
	if !hasEnded(err) {
		return reply, err
	}
	// In a new browser, anything but an address would act on a page that is not the one meant.
	if session.Host != "" && line.action != "goto" && line.action != "tab-new" {
		return reply, actionabi.Errorf(actionabi.BrowserUnavailable, "The session %s has ended, as one does when it is idle.", session.name).
			WithFix("Open it again with bridle do goto URL. It keeps its settings, but not its pages or cookies.")
	}
	if err := session.open(ctx, sh.hostFlags); err != nil {
		return reply, err
	}
	return sh.attempt(ctx, session, line)
}

// agree gives a new session this call's settings. More for one that is open would go unheeded,
// and are refused unless it has no page to lose, as when its first address was denied.
func (sh *shell) agree(ctx context.Context, session *shellSession, line doLine) (err error) {
	isKnown := func(setting string) bool {
		return slices.Contains(slices.Concat(session.Flags, session.Variables), setting)
	}
	flags, variables := slices.DeleteFunc(line.settings, isKnown), slices.DeleteFunc(settingVariables(sh.hostFlags), isKnown)
	if more := slices.Concat(flags, variables); session.Host != "" {
		if len(more) == 0 {
			return nil
		}
		var info api.SessionInfo
		if session.call(ctx, http.MethodGet, "/v1/sessions/"+session.name, nil, &info) == nil && cmp.Or(info.URL, "about:blank") != "about:blank" {
			name, _, _ := strings.Cut(more[0], "=")
			return badUsage("The session %s was opened without this %s, and settings count only then.", session.name, name).
				WithFix("Run bridle do close --session %s first, or use another --session.", session.name)
		}
		if err := session.end(ctx); err != nil {
			return err
		}
	} else if session.Dir, err = os.Getwd(); err != nil {
		return err
	}
	session.Flags, session.Variables = append(session.Flags, flags...), append(session.Variables, variables...)
	return nil
}

func (sh *shell) attempt(ctx context.Context, session *shellSession, line doLine) (reply actionabi.Reply, err error) {
	spec := builtInSpec(line.action)
	if spec.Name == "" {
		var catalogue api.Catalogue
		if err := session.call(ctx, http.MethodGet, "/v1/actions", nil, &catalogue); err != nil {
			return reply, err
		}
		at := slices.IndexFunc(catalogue.Actions, func(each actionabi.ActionSpec) bool { return each.Name == line.action })
		if at < 0 {
			return reply, badUsage("There is no action %.60q.", line.action).WithFix("bridle help lists them.")
		}
		spec = catalogue.Actions[at]
	}
	args, err := line.arguments(spec)
	if err != nil {
		return reply, err
	}
	return sh.perform(ctx, session, spec, args)
}

func (sh *shell) perform(ctx context.Context, session *shellSession, spec actionabi.ActionSpec, args map[string]any) (reply actionabi.Reply, err error) {
	forShell(spec.Name, args)
	path := "/v1/sessions/" + session.name + "/actions/" + url.PathEscape(spec.Name)
	if sh.keyboard != nil && terminalOf(sh.console.out) != nil {
		defer sh.answerPrompts(ctx, session)()
		path += "?ask"
	}
	err = session.call(ctx, http.MethodPost, path, args, &reply)
	return reply, err
}

// forShell adapts arguments to what a person types, and to an output that cannot hold a picture.
func forShell(action string, args map[string]any) {
	inWorkingFolder(args)
	if address, _ := args["url"].(string); address != "" && !strings.HasPrefix(address, "/") && (action == "goto" || action == "tab-new") {
		args["url"] = weburl.MissingScheme(address) + address
	}
	if action == "screenshot" && args["filename"] == nil {
		args["filename"] = "screenshot"
	}
}

// answerPrompts puts the session's prompts to the person at the terminal, until stop is called.
func (sh *shell) answerPrompts(ctx context.Context, session *shellSession) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	base := "/v1/sessions/" + session.name
	stream, err := session.send(ctx, http.MethodGet, base+"/events?after=-1", nil) //nolint:bodyclose // closed below
	if err != nil {
		return cancel // the call itself meets the same fault
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer stream.Body.Close()
		for lines := bufio.NewReader(stream.Body); ; {
			text, err := lines.ReadString('\n')
			if err != nil {
				return
			}
			var event struct{ Prompt *api.Prompt }
			if json.Unmarshal([]byte(strings.TrimPrefix(text, "data: ")), &event) == nil && event.Prompt != nil {
				answer, _ := sh.ask(ctx, event.Prompt.Prompt) // no answer declines
				_ = session.call(ctx, http.MethodPost, base+"/prompts/"+event.Prompt.ID, answer, new(any))
			}
		}
	}()
	return func() {
		cancel()
		<-done
	}
}

// show prints the page's news on stdout even after a failure, which goes to stderr and sets the status.
func (sh *shell) show(reply actionabi.Reply, failure *actionabi.Error) error {
	var err error
	if reply.Error, reply.Images = failure, nil; sh.json {
		err = sh.printJSON(reply)
	} else if reply.Error = nil; reply.String() != "" {
		err = sh.print(reply.String() + "\n")
	}
	switch {
	case failure == nil:
		return err
	case failure.Type == actionabi.InvalidArguments:
		return badUsage("%s", failure.Message).WithFix("%s", failure.Fix)
	}
	return failure
}

func (s *shellSession) close(ctx context.Context) (string, error) {
	if s.Host == "" {
		return "The session " + s.name + " is not open.", nil
	}
	if err := s.end(ctx); err != nil {
		return "", err
	}
	_ = os.Remove(s.link()) // there is none where links cannot be made
	return "Closed the session " + s.name + ".", os.Remove(s.file())
}

// end closes the session's browser, if it still has one.
func (s *shellSession) end(ctx context.Context) error {
	if err := s.call(ctx, http.MethodDelete, "/v1/sessions/"+s.name, nil, new(any)); !hasEnded(err) {
		return err
	}
	return nil
}

func hasEnded(err error) bool {
	return errors.Is(err, errNoHost) || actionabi.IsType(err, api.NotFound)
}

func (a *app) sessionsCommand() *cobra.Command {
	var asJSON, closeAll bool
	command := &cobra.Command{Use: "sessions", Short: "List the browsers that bridle do has open", Args: cobra.NoArgs}
	command.Flags().BoolVar(&asJSON, "json", false, "print the list as JSON")
	command.Flags().BoolVar(&closeAll, "close-all", false, "close them all")
	command.RunE = func(*cobra.Command, []string) error {
		open, err := shellSessions(command.Context(), closeAll)
		if err != nil {
			return actionabi.AsError(err, actionabi.ActionFailed)
		}
		if asJSON {
			return a.printJSON(open)
		}
		var rows [][]string
		for _, each := range open {
			rows = append(rows, []string{each.ID, clip(each.URL, sentenceWidth), clip(each.Title, valueWidth)})
		}
		if closeAll || rows == nil {
			fmt.Fprintln(a.console, map[bool]string{true: "Closed", false: "There are"}[closeAll], counted(len(open), "session")+".")
			return nil
		}
		return a.print(columns("", rows))
	}
	return command
}

// shellSessions returns those that are open, or were until it closed them.
func shellSessions(ctx context.Context, closeAll bool) ([]api.SessionInfo, error) {
	folder, err := privateFolder()
	if err != nil {
		return nil, err
	}
	open := []api.SessionInfo{}
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != sessionSuffix {
			continue
		}
		session, err := findShellSession(strings.TrimSuffix(entry.Name(), sessionSuffix))
		if err != nil {
			return nil, err
		}
		var info api.SessionInfo
		if session.call(ctx, http.MethodGet, "/v1/sessions/"+session.name, nil, &info) == nil {
			open = append(open, info)
		}
		if closeAll {
			if _, err := session.close(ctx); err != nil {
				return nil, err
			}
		}
	}
	return open, err
}
