package host

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/actions/steps"
	"github.com/bridle/bridle/builtin/providers/flow"
	"github.com/bridle/bridle/internal/answerschema"
	"github.com/bridle/bridle/internal/secrets"
)

// prepare refuses a task that could not be carried out, before anything is done, and
// chooses its provider, tools and limits.
func (r *run) prepare() (err error) {
	task := &r.task
	task.Mode, task.Condition = cmp.Or(Mode(strings.ToLower(strings.TrimSpace(string(task.Mode)))), Hybrid), strings.TrimSpace(task.Condition)
	switch {
	case task.MaxSteps < 0 || task.MaxTokens < 0 || task.ContextTokens < 0 || !(task.MaxSeconds >= 0 && task.MaxSeconds <= 1e9):
		return invalidSettings("A limit of the task is negative or out of range.").WithFix("Give a positive number, or leave it out.")
	case !slices.Contains([]Mode{DOM, Hybrid, CUA}, task.Mode):
		return invalidSettings("There is no mode %.40q.", task.Mode).WithFix("Use dom, hybrid or cua.")
	case task.UseSearch && r.session.host.actions.byName[searchAction] == nil:
		return invalidSettings("The task uses search, and no search service is set.").WithFix("Set BRAVE_API_KEY, or give --searxng-url.")
	}
	task.MaxSeconds, task.ContextTokens = cmp.Or(task.MaxSeconds, DefaultMaxSeconds), cmp.Or(task.ContextTokens, DefaultContextTokens)
	if answerschema.Given(task.OutputSchema) {
		if r.outputSchema, err = answerschema.Compile(task.OutputSchema); err != nil {
			failure := actionabi.AsError(err, actionabi.InvalidSettings)
			return invalidSettings("In outputSchema: %s", failure.Message).WithFix("%s", failure.Fix)
		}
	}
	if err := cmp.Or(r.checkVariables(), r.chooseDriver()); err != nil {
		return err
	}
	r.exclude()
	r.request = actionabi.ModelRequest{System: r.systemPrompt(), Tools: r.tools()}
	if r.scripted {
		return r.checkFlow()
	}
	if strings.TrimSpace(task.Task) == "" {
		return invalidSettings("The task is empty.").WithFix("Say what to do.")
	}
	task.MaxSteps = cmp.Or(task.MaxSteps, DefaultMaxSteps)
	return r.prepareComputer()
}

// chooseDriver settles who decides the steps, and which model a flow's steps may ask.
func (r *run) chooseDriver() (err error) {
	task := r.task
	switch {
	case r.driver != nil:
	case task.Flow == nil:
		if r.driver, err = r.session.chooseModel(task); err != nil {
			return err
		}
	default:
		r.driver = &model{Provider: task.Flow, spec: task.Flow.Spec()}
		if task.Provider != "" || task.Model != "" {
			if r.model, err = r.session.chooseModel(task); err != nil {
				return err
			}
		}
	}
	if r.scripted = r.driver.spec.Scripted; !r.scripted {
		r.model = r.driver
	}
	r.flow, _ = r.driver.Provider.(*flow.Flow)
	return nil
}

func (r *run) prepareComputer() error {
	if r.task.Mode != CUA {
		return nil
	}
	if !r.driver.spec.ComputerUse || r.excluded["screenshot"] {
		return invalidSettings("The mode cua needs screenshots and a provider with computer-use tools, which this run with %s lacks.", r.driver.spec.Name).
			WithFix("Use the mode hybrid, or a model of Anthropic, OpenAI or Gemini, and do not exclude screenshot.")
	}
	r.request.Computer = &actionabi.Computer{}
	r.request.Computer.Excluded = slices.DeleteFunc(slices.Sorted(maps.Keys(r.excluded)), func(name string) bool {
		return !r.excluded[name] || r.session.host.actions.byName[name] == nil
	})
	return nil
}

// checkFlow finds what would stop a flow half-way: a mistake, or the lack of a value, a tool or a model.
func (r *run) checkFlow() error {
	if r.flow == nil {
		r.task.Mend = false
		return nil
	}
	names, err := r.flow.Actions(r.request.Tools)
	if err != nil {
		return err
	}
	for _, name := range r.flow.Variables {
		if !r.session.hasValueFor(r.task, name) {
			return invalidSettings("The flow needs a value for %.60q.", name).WithFix("Give --var %.60s=VALUE, or a secret of that name.", name)
		}
	}
	if at := slices.IndexFunc(names, func(name string) bool { return r.excluded[name] }); at >= 0 {
		return invalidSettings("Step %d of the flow is %s, which the task does not allow.", at+1, names[at]).WithFix("Take it out of excludeTools; search needs useSearch.")
	}
	if r.outputSchema != nil && !slices.Contains(names, steps.Query) && !slices.Contains(names, "done") {
		return invalidSettings("The task has an output schema, and the flow reads no output.").WithFix("End the flow with a query step.")
	}
	asker := ""
	if at := slices.IndexFunc(names, steps.NeedsModel); at >= 0 {
		asker = "The flow's step " + names[at]
	} else if r.task.Mend {
		asker = "Mending"
	} else if r.task.Condition != "" {
		asker = "The task's condition"
	}
	if _, err := r.session.model(context.Background(), asker); asker != "" && r.model == nil && err != nil {
		failure := actionabi.AsError(err, actionabi.InvalidSettings)
		return invalidSettings("%s", failure.Message).WithFix("%s", failure.Fix)
	}
	return nil
}

func (r *run) checkVariables() error {
	for name := range r.task.Variables {
		if !secrets.ValidName(name) || len(r.session.host.secrets.Uses("%"+name+"%")) > 0 {
			return invalidSettings("%.60q cannot be the name of a variable.", name).WithFix("Use letters, digits, hyphens and underscores, and no secret's name.")
		}
	}
	return nil
}

// hasValueFor reports whether a name is that of a task's variable, or of a secret.
func (s *Session) hasValueFor(task Task, name string) bool {
	_, given := task.Variables[name]
	return given || len(s.host.secrets.Uses("%"+name+"%")) > 0
}
