package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/providers/flow"
	"github.com/bridle/bridle/host"
	"github.com/bridle/bridle/host/report"
	"github.com/bridle/bridle/internal/secrets"
	"github.com/bridle/bridle/internal/weburl"
)

// job is a task and what its host needs.
type job struct {
	task    host.Task
	options []host.Option
	// named is the start URL, if the operator gave it.
	named actionabi.URL
	// verify may turn a claimed success into a failure before the result is printed.
	verify func(*host.Result)
}

func (a *app) run(ctx context.Context, args []string) error {
	s := a.settings
	if len(args) > 1 {
		return badUsage("run takes one task, and was given %d arguments.", len(args)).
			WithFix("Put the task in quotes, and join --allow-private to its host with an equals sign.")
	}
	text := strings.TrimSpace(strings.Join(args, ""))
	// A flow needs no task, so "--allow-private HOST" would pass for one and open every private host.
	if s.flowFile != "" && len(strings.Fields(text)) == 1 && s.onCommandLine("allow-private") && slices.Contains(s.allowPrivate, "*") {
		return badUsage("%q could be the task or a host for --allow-private.", text).
			WithFix("Write --allow-private=%s, or leave the task out: a flow needs none.", text)
	}

	if err := s.readTaskInputs(); err != nil {
		return err
	}
	text = cmp.Or(text, s.task.Task)
	plugins, err := s.choosePlugins()
	if err != nil {
		return err
	}
	var job job
	switch {
	case s.onCommandLine("flow") || s.flowFile != "" && !s.onCommandLine("model"):
		job, err = s.flowFileJob(text, plugins)
	case text == "":
		err = badUsage("There is no task to run.").WithFix(`Give one in quotes, as in bridle run "Find the price of the kettle", or give --file FILE or --flow FILE.`)
	default:
		job, err = s.modelJob(text, plugins)
	}
	if err == nil && s.url != "" {
		err = job.startAt(s.url, s.baseURL)
	}
	if err != nil {
		return actionabi.AsError(err, actionabi.InvalidSettings)
	}
	return a.perform(ctx, job)
}

// readTaskInputs reads the files that a task's flags name.
func (s *settings) readTaskInputs() (err error) {
	if err = s.useTaskFile(); err == nil && s.schemaFile != "" {
		s.task.OutputSchema, err = readSchemaFile(s.schemaFile)
	}
	if s.task.Record = s.recordFile != ""; err == nil && s.task.Record {
		err = checkRecordFile(s.recordFile)
	}
	return err
}

// searchOption prefers the service that was named to the one whose key is set.
func (s *settings) searchOption() host.Option {
	if s.searxngURL != "" {
		return host.WithSearch(host.SearchService{URL: s.searxngURL})
	}
	if key := strings.TrimSpace(os.Getenv("BRAVE_API_KEY")); key != "" {
		return host.WithSearch(host.SearchService{BraveKey: key, URL: os.Getenv("BRAVE_BASE_URL")})
	}
	return host.WithSearch(host.SearchService{})
}

func (s *settings) flowFileJob(text string, plugins pluginSet) (job, error) {
	script, err := flow.Load(s.flowFile)
	if err != nil {
		return job{}, err
	}
	model, named, err := s.modelForActions(plugins)
	replay := s.flowJob(script, plugins)
	// A key that happens to be set is no request to mend.
	replay.task.Task, replay.task.Mend, replay.options = text, s.mend && named, append(replay.options, model...)
	return replay, err
}

func (s *settings) flowJob(script *flow.Flow, plugins pluginSet) job {
	task := s.task
	task.Task, task.Flow, task.Model = script.Task, script, ""
	return job{task: task, options: []host.Option{plugins.option()}}
}

func (s *settings) modelJob(text string, plugins pluginSet) (job, error) {
	model, err := s.modelOptions(plugins)
	task := s.task
	task.Task = text
	return job{task: task, options: append(model, plugins.option())}, err
}

func (j *job) startAt(address, baseURL string) error {
	filled := weburl.FromBase(baseURL, secrets.FillVariables(address, j.task.Variables))
	parsed, err := parseAddress(filled)
	if j.task.StartURL, j.named = parsed.Href, parsed; filled != address {
		j.task.StartURL = address
	}
	return err
}

// parseAddress takes an address from the operator, who may leave out its scheme.
func parseAddress(address string) (actionabi.URL, error) {
	parsed, err := weburl.Parse(weburl.MissingScheme(address) + address)
	if err != nil {
		return parsed, badUsage("%.200q is not a web address.", address).WithFix("Give one such as https://example.com or localhost:3000.")
	}
	return parsed, nil
}

// hostFor returns the host that a job needs.
func (a *app) hostFor(job job) (*host.Host, error) {
	options, err := a.hostOptions()
	if err != nil {
		return nil, err
	}
	options = slices.Concat(options, job.options, []host.Option{a.settings.searchOption()})
	// With an allow list, that list alone says where the browser may go.
	if job.named.Host != "" && job.named.Port != 0 && len(a.settings.allow) == 0 {
		options = append(options, host.WithPrivateHosts(net.JoinHostPort(job.named.Host, strconv.Itoa(job.named.Port))))
	}
	if a.keyboard != nil && terminalOf(a.console.out) != nil {
		options = append(options, host.WithAsker(a.ask))
	}
	return host.New(options...)
}

// perform runs a job and prints its result. Its error, if any, sets the exit status.
func (a *app) perform(ctx context.Context, job job) error {
	if err := a.settings.checkReportFile(); err != nil {
		return err
	}
	job.options = append(job.options, host.WithEarlyStart())
	bridle, err := a.hostFor(job)
	if err != nil {
		return err
	}
	defer func() {
		if err := bridle.Close(); err != nil {
			fmt.Fprintln(a.console, "The browser did not close cleanly:", err)
		}
	}()

	var recorder report.Recorder
	listeners := []host.Listener{a.console.showProgress, recorder.Note}
	if path := a.settings.traceFile; path != "" {
		file, err := openTrace(path)
		if err != nil {
			return err
		}
		defer file.Close()
		listeners = append(listeners, host.Trace(file))
	}
	session, err := bridle.OpenSession(host.SessionOptions{Listeners: listeners, Frames: a.settings.reportFile != noReport})
	if err != nil {
		return err
	}
	session.SetClient("cli")
	if path := a.settings.locateCache; path != "" {
		if err := session.UseLocateCache(path, false); err != nil {
			return err
		}
	}
	result, _ := session.Run(ctx, job.task) // the result holds the error
	if job.verify != nil {
		job.verify(&result)
	}
	unsaved := a.keepFlow(job, result)
	a.console.showSummary(result)
	a.keepReport(&recorder, result, bridle.OutputDir())
	if err := a.printResult(result); err != nil {
		return actionabi.Errorf(actionabi.ActionFailed, "The result could not be written: %w.", err)
	}
	switch {
	case result.Error != nil:
		return result.Error
	case !result.AgentResult.Success:
		return errUnsuccessful
	}
	return unsaved
}

func (a *app) printResult(result host.Result) error {
	a.printedResult = true
	if a.settings.json {
		return a.printJSON(result)
	}
	lines := append([]string{result.AgentResult.Message}, result.Files...)
	// With a schema, standard output is the output alone, for the next program to read.
	if result.AgentResult.Success && a.settings.task.OutputSchema != nil {
		a.console.line(span{plain, strings.Join(lines, "\n")})
		return a.printJSON(result.StructuredOutput)
	}
	for _, line := range lines {
		if line == "" {
			continue
		}
		if _, err := fmt.Fprintln(a.stdout, printable(line)); err != nil {
			return err
		}
	}
	return nil
}

func (a *app) printJSON(value any) error {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	return a.print(out.String())
}

func (a *app) print(text string) error {
	_, err := fmt.Fprint(a.stdout, printable(text))
	return err
}
