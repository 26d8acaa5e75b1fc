package host

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/bridle/bridle/actionabi"
)

// Prompt is something that only a person can answer. Its text may quote a page or a model.
type Prompt struct {
	// Approval is set when a policy asks for a yes or no. Otherwise the ask-user action wants an answer.
	Approval bool `json:"approval,omitempty"`
	// Text says what will be done and why that needs approval, or is the question.
	Text string `json:"text"`
	// Choices, if any, are the answers to choose from.
	Choices []string `json:"choices,omitempty"`
}

// PromptAnswer is a person's answer. The zero value declines.
type PromptAnswer struct {
	Accepted bool   `json:"accepted"`
	Text     string `json:"text,omitempty"`
}

// Asker puts a prompt to a person, one at a time for each session. Its context is that of
// the call to [Session.Do] or [Session.Run] that is waiting. An error, such as
// [ErrNobodyToAsk], refuses what was asked.
type Asker func(context.Context, Prompt) (PromptAnswer, error)

// ErrNobodyToAsk is for an [Asker] that has no way to reach a person.
var ErrNobodyToAsk = errors.New("nobody can be asked")

const promptLimit = 10 * time.Minute

// prompt asks on behalf of the running call, whose own time limits wait meanwhile. The
// caller holds s.prompting.
func (s *Session) prompt(prompt Prompt) (PromptAnswer, error) {
	asker, call := s.host.settings.asker, s.callContext.Load()
	if asker == nil || call == nil {
		return PromptAnswer{}, ErrNobodyToAsk
	}
	s.prompts.Add(1)
	// A question keeps nothing of the page's waiting, and whoever takes over meanwhile must not wait for it.
	if prompt.Approval {
		defer s.window.Hold()()
	}
	ctx, cancel := context.WithTimeout(*call, promptLimit)
	defer cancel()
	prompt.Text = s.host.secrets.Redact(prompt.Text)
	prompt.Choices = slices.Clone(prompt.Choices)
	for index, choice := range prompt.Choices {
		prompt.Choices[index] = s.host.secrets.Redact(choice)
	}
	return survive("The asker", actionabi.Denied, func() (PromptAnswer, error) { return asker(ctx, prompt) })
}

// askUser is what the ask-user action calls.
func (s *Session) askUser(ctx context.Context, question string, choices []string) (string, error) {
	var answer PromptAnswer
	var err error
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		s.prompting.Lock()
		defer s.prompting.Unlock()
		answer, err = s.prompt(Prompt{Text: question, Choices: choices})
	}()
	// The answer may be to sign in, for which the person needs the browser.
	for waiting := true; waiting; {
		select {
		case c := <-s.handover:
			c.awaitRelease(ctx)
		case <-answered:
			waiting = false
		}
	}
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case err != nil:
		return "", actionabi.Errorf(actionabi.ActionFailed, "The user could not be asked: %s.", err.Error()).
			WithFix("Go on without the answer, or end with success false. To be asked, the user runs bridle at a terminal or with an MCP client that has elicitation.")
	case !answer.Accepted:
		return "", actionabi.Errorf(actionabi.ActionFailed, "The user declined to answer.").WithFix("Go on without the answer, or end with success false.")
	}
	return answer.Text, nil
}
