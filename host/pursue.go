package host

import (
	"cmp"
	"context"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/actions/steps"
	"github.com/bridle/bridle/internal/locatecache"
)

const (
	// stepsForGoal is the limit of an act, or of the mending of one step.
	stepsForGoal = 40
	// deepestRun bounds goals within goals, which an added action can bring about.
	deepestRun = 3
)

var _ steps.Session = dispatcher{}

// Model implements [steps.Session].
func (d dispatcher) Model() steps.Model {
	s, tokens := d.session, DefaultContextTokens
	if s.running != nil {
		tokens = s.running.task.ContextTokens
	}
	described := steps.Model{Room: max(2000, tokens*bytesPerToken/2)}
	if asked, err := s.model(context.Background(), ""); err == nil {
		described.Sees, described.Coordinates = s.sees(asked), asked.spec.Coordinates
	}
	return described
}

// Fence implements [steps.Session].
func (d dispatcher) Fence(reply actionabi.Reply) string { return d.session.Fence(reply) }

// LocateCache implements [steps.Session].
func (d dispatcher) LocateCache() *locatecache.Cache { return d.session.locateCache.Load() }

// MayKeep implements [steps.Session].
func (d dispatcher) MayKeep(ctx context.Context, text string) bool {
	return d.session.mayKeep(ctx, text)
}

// Pursue implements [steps.Session].
func (d dispatcher) Pursue(ctx context.Context, goal string) (string, error) {
	result, err := d.pursue(ctx, goal, d.unrecorded)
	return result.AgentResult.Message, err
}

// pursue runs the loop on a goal within whatever is running, under its mode, variables and budgets.
func (d dispatcher) pursue(ctx context.Context, goal string, unrecorded bool) (Result, error) {
	s, parent := d.session, d.session.running
	asked, err := s.model(ctx, d.parent)
	if err != nil {
		return Result{}, err
	}
	child := s.newRun(Task{Task: s.host.secrets.Redact(goal), MaxSteps: stepsForGoal})
	child.model, child.driver, child.parent, child.unrecorded = asked, asked, parent, unrecorded
	if parent != nil {
		given, task := parent.task, &child.task
		task.Mode, task.SystemPrompt, task.ExcludeTools, task.UseSearch = given.Mode, given.SystemPrompt, given.ExcludeTools, given.UseSearch
		task.Variables, task.VariableDescriptions, task.ContextTokens = given.Variables, given.VariableDescriptions, given.ContextTokens
		if child.nesting = parent.nesting + 1; child.nesting > deepestRun {
			return Result{}, actionabi.Errorf(actionabi.LimitReached, "Goals are nested %d deep.", deepestRun).WithFix("Check %s for a call to itself.", d.parent)
		}
		if _, limit := parent.limitReached(); limit != nil && (!parent.scripted || given.MaxTokens > 0 && parent.result.Usage.Total() >= given.MaxTokens) {
			return Result{}, limit
		}
		if given.MaxTokens > 0 {
			task.MaxTokens = given.MaxTokens - parent.result.Usage.Total()
		}
		if !parent.scripted {
			task.MaxSteps = min(task.MaxSteps, given.MaxSteps-parent.result.Usage.Steps)
		}
	}

	innerCalls := s.innerCalls
	s.running = child
	defer func() { s.running, s.innerCalls = parent, innerCalls }()
	if err = child.prepare(); err == nil {
		err = child.open(ctx)
	}
	if err == nil {
		err = child.loop(ctx)
	}
	if parent != nil {
		spent := child.result.Usage
		if parent.scripted {
			spent.Steps = 0
		}
		parent.result.Usage.add(spent)
	}
	child.result.Error = cmp.Or(child.result.Error, child.lastDenial())
	return child.result, cmp.Or(err, child.result.failure())
}
