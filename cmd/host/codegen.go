package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/providers/flow"
	"github.com/bridle/bridle/host"
)

// codegenTargets are a flow, and then the languages of Playwright's recorder.
var codegenTargets = strings.Fields("flow playwright-test javascript python python-async python-pytest java java-junit csharp csharp-mstest csharp-nunit csharp-xunit")

func (a *app) codegenCommand() *cobra.Command {
	var output, target string
	command := a.withSettings(cobra.Command{
		Use: "codegen URL", Short: "Record what you do in a browser's window as a flow", Args: cobra.ExactArgs(1),
		Example: "  bridle codegen localhost:3000 --output sign-in.yaml --var email=ada@example.com",
	}, func(ctx context.Context, args []string) error {
		// Closing the terminal must not lose the recording either.
		ctx, stop := signal.NotifyContext(ctx, syscall.SIGHUP)
		defer stop()
		return a.codegen(ctx, strings.TrimSpace(args[0]), cmp.Or(target, "flow"), output)
	}, a.settings.flags.plugins)
	flags := command.Flags()
	flags.AddFlag(a.settings.flags.run.Lookup("var"))
	flags.FuncP("output", "o", "write to this `FILE` (default: standard output)", into(&output, text))
	flags.Func("target", "write `LANGUAGE`, such as python, with Playwright's own recorder, to which no policy applies (default flow)", into(&target, oneOf(codegenTargets...)))
	return command
}

func (a *app) codegen(ctx context.Context, address, target, output string) error {
	s := a.settings
	recording := job{task: host.Task{Variables: s.task.Variables}}
	plugins, err := s.choosePlugins()
	if err = cmp.Or(err, recording.startAt(address, a.settings.baseURL), s.checkCodegen(target, output)); err != nil {
		return err
	}
	recording.options = []host.Option{plugins.option(), host.WithWindow()}
	bridle, err := a.hostFor(recording)
	if err != nil {
		return err
	}
	defer bridle.Close()

	var result string
	if target == "flow" {
		session := bridle.NewSession(a.console.showRecording)
		session.SetClient("cli")
		result, err = session.Codegen(ctx, recording.task)
	} else {
		result, err = bridle.PlaywrightCodegen(ctx, target, recording.named.Href)
	}
	if actionabi.IsType(err, actionabi.BrowserUnavailable) && !host.HasDisplay() {
		err = actionabi.AsError(err, "").WithFix("Recording needs a display for its window. Without one, use bridle run --record, or write the flow by hand.")
	}
	if result == "" {
		return err
	}
	err = errors.Join(a.saveOrPrint(output, result), err)
	if written, unread := flow.Parse(output, []byte(result)); unread == nil && written.Variables != nil {
		fmt.Fprintf(a.console, "To replay it, give --var or a secret for each of %q.\n", written.Variables)
	}
	return err
}

// checkCodegen finds what would spoil a recording before a person has made it.
func (s *settings) checkCodegen(target, output string) error {
	foreign := s.firstOnCommandLine(s.flags.common, "config", "browser", "executable-path", "headed", "no-sandbox", "log-level", "allow-private")
	if s.onCommandLine("var") {
		foreign = "var"
	}
	switch {
	case s.onCommandLine("headless") && *s.headless:
		return badUsage("Recording needs a window, and --headless shows none.").WithFix("Drop it.")
	case target != "flow" && foreign != "":
		return badUsage("--%s cannot apply to --target %s: that is Playwright's own recorder, whose browser is outside bridle's policy and settings.", foreign, target).
			WithFix("Record a flow, and make a Playwright test of it with bridle export.")
	case target == "flow" && output != "":
		return checkRecordFile(output)
	}
	return nil
}

// showRecording says when the window is ready, and what the policies keep from the person.
func (c *console) showRecording(event host.Event) error {
	switch {
	case event.Kind == host.ActionEnded && event.Reply.Error == nil:
		c.line(span{plain, "Recording. Close the window or press Ctrl-C to finish."})
	case event.Kind == host.Decided && !event.Decision.Approved:
		c.line(span{yellow, "Blocked: "}, span{plain, oneLine(event.Decision.Reason + " " + event.Decision.Fix)})
	}
	return nil
}
