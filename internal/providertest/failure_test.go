package providertest

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/bridle/bridle/actionabi"
	mock "github.com/bridle/bridle/internal/vendormock"
)

func TestFailures(t *testing.T) {
	const failed, bad, full = actionabi.ModelFailed, actionabi.BadModelReply, actionabi.ContextFull
	each(t, all, func(t *testing.T, v vendor) {
		for name, test := range map[string]struct {
			reply    mock.Reply
			kind     actionabi.ErrorType
			words    string
			attempts int
		}{
			"rate limit":           {mock.Reply{Failure: mock.RateLimited, RetryAfter: "0"}, failed, "Wait", 3},
			"rate limit, no delay": {mock.Reply{Failure: mock.RateLimited}, failed, "Wait", 3},
			"long delay":           {mock.Reply{Failure: mock.RateLimited, RetryAfter: "3600"}, failed, "Wait", 1},
			"overloaded":           {mock.Reply{Failure: mock.Overloaded, RetryAfter: "0"}, failed, "Try again", 3},
			"quota":                {mock.Reply{Failure: mock.QuotaSpent, RetryAfter: "0"}, failed, "Add credit", 1},
			"overflow":             {mock.Reply{Failure: mock.TooLong}, full, "larger context", 1},
			"bad key":              {mock.Reply{Failure: mock.BadKey}, failed, "_KEY", 1},
			"unknown reason":       {mock.Reply{Ending: mock.Unknown}, bad, "unknown reason", 1},
			"html":                 {mock.Reply{Body: "<html>\x1b\n" + mock.Key}, bad, "not JSON", 1},
			"null":                 {mock.Reply{Body: "null"}, bad, "has no", 1},
			"a list":               {mock.Reply{Body: "[1]"}, bad, "reply has", 1},
			"wrong types":          {mock.Reply{Body: `{"content":1,"output":1,"choices":1,"candidates":1}`}, bad, "reply has", 1},
			"null items":           {mock.Reply{Body: `{"content":[null],"output":[null],"choices":[null],"candidates":[null]}`}, bad, "reply", 1},
		} {
			t.Run(name, func(t *testing.T) {
				provider, server := v.serve(t, mock.Sequence(test.reply))
				_, err := converse(t, v, provider).try(say("Go."))
				wantError(t, err, test.kind, test.words)
				equal(t, "attempts", len(server.Requests()), test.attempts)
			})
		}
	})
}

func TestRarerEndings(t *testing.T) {
	for _, test := range []struct {
		vendor vendor
		body   string
		ending actionabi.Ending
		kind   actionabi.ErrorType
	}{
		{claude, `{"content":[],"stop_reason":"stop_sequence"}`, actionabi.Finished, ""},
		{claude, `{"content":[],"stop_reason":"model_context_window_exceeded"}`, "", actionabi.ContextFull},
		{claude, `{"content":[{"type":"tool_use","name":"note","input":{}}],"stop_reason":"tool_use"}`, "", actionabi.BadModelReply},
		{claude, `{"content":[{"type":"thinking","thinking":"So","signature":""},{"type":"text","text":""}],"stop_reason":"max_tokens"}`, actionabi.CutShort, ""},
		{gpt, `{"output":[],"status":"incomplete","incomplete_details":{"reason":"content_filter"}}`, actionabi.Refused, ""},
		{gpt, `{"output":[],"status":"cancelled"}`, "", actionabi.BadModelReply},
		{gpt, `{"output":[{"type":"computer_call","call_id":"1"}],"status":"completed"}`, "", actionabi.BadModelReply},
		{gpt, `{"status":"failed","error":{"code":"context_length_exceeded","message":"No."}}`, "", actionabi.ContextFull},
		{gpt, `{"status":"failed","error":{"code":"invalid_prompt","message":"No."}}`, "", actionabi.ModelFailed},
		{google, `{"promptFeedback":{"blockReason":"PROHIBITED_CONTENT"}}`, actionabi.Refused, ""},
		{google, `{"candidates":[{"finishReason":"RECITATION"}]}`, actionabi.Refused, ""},
		{google, `{"candidates":[{"finishReason":"MISSING_THOUGHT_SIGNATURE"}]}`, "", actionabi.BadModelReply},
		{google, `{"candidates":[{"finishReason":"STOP","content":{"parts":[{"functionCall":{}}]}}]}`, "", actionabi.BadModelReply},
	} {
		provider, _ := test.vendor.serve(t, mock.Sequence(mock.Reply{Body: test.body}))
		reply, err := converse(t, test.vendor, provider).try(say("Go."))
		if reply.Ending != test.ending || (err != nil || test.kind != "") && !actionabi.IsType(err, test.kind) {
			t.Errorf("%s: got %q and %v", test.body, reply.Ending, err)
		}
	}
}

func TestUsageIsCountedBesideABrokenReply(t *testing.T) {
	each(t, official, func(t *testing.T, v vendor) {
		for _, ending := range []mock.Ending{mock.Broken, mock.Unknown} {
			provider, server := v.serve(t, mock.Sequence(mock.Reply{Ending: ending, Calls: []mock.Call{takeNote}}))
			reply, err := converse(t, v, provider).try(say("Go."))
			wantError(t, err, actionabi.BadModelReply, "The model's reply")
			equal(t, "usage", reply.Usage, v.cost(server.Requests()[0]))
			equal(t, "calls", len(reply.Message.Calls), 0)
		}
	})
}

func TestFaultySettings(t *testing.T) {
	each(t, official, func(t *testing.T, v vendor) {
		_, server := v.serve(t, mock.Sequence(mock.Reply{Text: "Hello."}))
		redirect := httptest.NewServer(http.RedirectHandler(server.URL, http.StatusTemporaryRedirect))
		defer redirect.Close()
		retired := map[string]string{claude.name: "claude-sonnet-4-5", gpt.name: "gpt-5", google.name: "gemini-2.0-flash"}[v.name]
		for _, test := range []struct {
			key, url, model string
			kind            actionabi.ErrorType
			words           string
		}{
			{mock.Key, server.URL, retired, actionabi.ModelFailed, v.name + "/" + v.model},
			{mock.Key + "-old", server.URL, v.model, actionabi.ModelFailed, "_API_KEY"},
			{" ", server.URL, v.model, actionabi.InvalidSettings, "_API_KEY"},
			{mock.Key + "\nmore", server.URL, v.model, actionabi.InvalidSettings, "line break"},
			{mock.Key, server.URL + "?key=" + mock.Key, v.model, actionabi.InvalidSettings, "query"},
			{mock.Key, server.URL, "", actionabi.InvalidSettings, "no model id"},
			{mock.Key, redirect.URL, v.model, actionabi.ModelFailed, "redirect"},
		} {
			c := converse(t, v, v.connect(test.key, test.url, ""))
			c.request.Model = test.model
			_, err := c.try(say("Go."))
			wantError(t, err, test.kind, test.words)
		}
		equal(t, "requests taken", len(server.Requests()), 0)
	})
}

func TestCancellationEndsTheWaitForARetry(t *testing.T) {
	each(t, all, func(t *testing.T, v vendor) {
		ctx, cancel := context.WithCancel(t.Context())
		provider, server := v.serve(t, func(mock.Request) mock.Reply {
			cancel()
			return mock.Reply{Failure: mock.RateLimited, RetryAfter: "100"}
		})
		_, err := provider.Generate(ctx, actionabi.ModelRequest{Model: v.model, Messages: []actionabi.Message{{Role: actionabi.User, Text: "Go."}}})
		wantError(t, err, actionabi.Cancelled, "cancelled")
		equal(t, "attempts", len(server.Requests()), 1)
	})
}

func TestTheSDKsVariablesAreNotRead(t *testing.T) {
	_, decoy := claude.serve(t, mock.Sequence(mock.Reply{}))
	for _, name := range []string{"ANTHROPIC_BASE_URL", "OPENAI_BASE_URL", "GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL"} {
		t.Setenv(name, decoy.URL)
	}
	for _, name := range []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_PROFILE", "OPENAI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GENAI_API_VERSION"} {
		t.Setenv(name, "other")
	}
	t.Setenv("GOOGLE_GENAI_USE_VERTEXAI", "true")
	for _, v := range official {
		provider, server := v.serve(t, mock.Sequence(mock.Reply{Text: "Hello."}))
		equal(t, "text", converse(t, v, provider).send(say("Go.")).Message.Text, "Hello.")
		_, err := converse(t, v, v.connect("", server.URL, "")).try(say("Go."))
		wantError(t, err, actionabi.InvalidSettings, "needs an API key")
	}
	equal(t, "requests elsewhere", len(decoy.Requests()), 0)
}
