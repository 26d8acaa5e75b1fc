package vendormock_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	mock "github.com/bridle/bridle/internal/vendormock"
)

// complaints stands in for the test that a mock would fail.
type complaints struct {
	testing.TB
	count int
}

func (c *complaints) Errorf(string, ...any) { c.count++ }

func picture(width, height int) string {
	var data bytes.Buffer
	_ = png.Encode(&data, image.NewGray(image.Rect(0, 0, width, height)))
	return base64.StdEncoding.EncodeToString(data.Bytes())
}

// breach sets a path of a good request to some JSON or, with none, deletes it.
type breach struct{ path, value, words string }

// api is two requests written from a vendor's documentation: one that opens a conversation, and
// one that answers the model's calls.
type api struct {
	vendor          mock.Vendor
	path            string
	header          map[string]string
	opening         string
	calls           []mock.Call
	answer          func(opening string, reply gjson.Result) string
	cached          string
	fresh, followUp []breach
}

func appendAll(document, list string, items ...string) string {
	for _, item := range items {
		document, _ = sjson.SetRaw(document, list+".-1", item)
	}
	return document
}

func anthropicAPI() api {
	imageOf := func(width, height int) string {
		return `{"type":"image","source":{"type":"base64","media_type":"image/png","data":"` + picture(width, height) + `"}}`
	}
	const marked = `{"type":"text","text":"a","cache_control":{"type":"ephemeral"}}`
	return api{
		vendor: mock.Anthropic{}, path: "/v1/messages", header: map[string]string{"X-Api-Key": mock.Key, "Anthropic-Version": "2023-06-01"},
		opening: `{"model":"claude-sonnet-5-6","max_tokens":99,"system":"Be brief.","cache_control":{"type":"ephemeral"},
			"tools":[{"name":"note","input_schema":{"type":"object"}},{"type":"browser_toolset_20260801"}],
			"messages":[{"role":"user","content":[{"type":"text","text":"Go."},` + imageOf(4, 3) + `]}]}`,
		calls: []mock.Call{mock.Native("new_tab", nil), mock.Native("left_click", nil), mock.Native("wait", nil)},
		answer: func(opening string, reply gjson.Result) string {
			return appendAll(opening, "messages", `{"role":"assistant","content":`+reply.Get("content").Raw+`}`, fmt.Sprintf(`{"role":"user","content":[
				{"type":"tool_result","tool_use_id":%q,"toolset_name":"browser","content":[{"type":"browser_state",
					"tabs":[{"tab_id":"a","title":"","url":"","active":true}],"state_changes":[{"type":"tab_opened","tab_id":"a"}]}]},
				{"type":"tool_result","tool_use_id":%q,"toolset_name":"browser","is_error":true,"content":"Missed."},
				{"type":"tool_result","tool_use_id":%q,"toolset_name":"browser","is_error":true,"content":"Not executed: an earlier action in this turn failed."}]}`,
				reply.Get("content.1.id"), reply.Get("content.2.id"), reply.Get("content.3.id")))
		},
		cached: "usage.cache_read_input_tokens",
		fresh: []breach{
			{"model", `"claude-sonnet-4-5"`, "not_found_error"}, {"colour", "1", "Extra inputs"}, {"max_tokens", "", "Field required"},
			{"temperature", "0", "not supported"}, {"tool_choice", `{"type":"any"}`, "force"}, {"thinking", `{"type":"disabled"}`, "adaptive"},
			{"messages.-1", `{"role":"assistant","content":"Sure"}`, "prefill"}, {"messages.0.content.0.text", `" "`, "non-whitespace"},
			{"tools.0.strict", "true", "additionalProperties"}, {"tools.0.input_schema.anyOf", "[{}]", "top level"},
			{"tools.0.input_schema.properties", `{"a b":{}}`, "Property keys"}, {"tools.0.input_schema.properties", `{"a":{"$ref":"#/x"}}`, "invalid"},
			{"tools.1.configs", `{"fly":{}}`, "fly"}, {"system", "[" + strings.Repeat(marked+",", 3) + marked + "]", "maximum of 4"},
			{"messages.0.content.1.source.media_type", `"image/jpeg"`, "labelled"}, {"messages.0.content.1.source.data", `"AAAA"`, "decoded"},
			{"messages.0.content.1", imageOf(2600, 1), "over the limits"},
			{"messages.0.content", "[" + strings.Repeat(imageOf(1, 1)+",", 20) + imageOf(2001, 1) + "]", "many images"},
		},
		followUp: []breach{
			{"system", `"Be long."`, "different conversation"}, {"messages.0.content.1", "", "different conversation"}, {"tools.0", "", "different conversation"},
			{"messages.1.content.0", "", "thinking block is missing"}, {"messages.1.content.1.input", `{"a":1}`, "as the model wrote"},
			{"messages.2.content.2", "", "No result"}, {"messages.2.content.1.tool_use_id", `"x"`, "does not answer"},
			{"messages.2.content.0", `{"type":"text","text":"First."}`, "No result"}, {"messages.2.content.1.toolset_name", "", "toolset_name"},
			{"messages.2.content.2.content", `"Skipped."`, "after a failed one"}, {"messages.2.content.0.content", `"Opened."`, "alone"},
			{"messages.2.content.0.content.0.tabs.0.active", "", "active"}, {"messages.2.content.0.content.0.tabs.0.title", `"a\nb"`, "control"},
			{"messages.2.content.0.content.0.state_changes", "[]", "may not be empty"}, {"messages.2.content.0.content.0.state_changes", "", "tab_opened"},
		},
	}
}

func openAIAPI() api {
	url := `"data:image/png;base64,` + picture(4, 3) + `"`
	part := `{"type":"input_image","detail":"auto","image_url":` + url + `}`
	return api{
		vendor: mock.OpenAI{}, path: "/responses", header: map[string]string{"Authorization": "Bearer " + mock.Key},
		opening: `{"model":"gpt-6.2-sol","instructions":"Be brief.","input":[{"role":"user","content":[` + part + `]}],
			"tools":[{"type":"function","name":"note","strict":false,"parameters":{"type":"object"}},{"type":"computer"}]}`,
		calls: []mock.Call{mock.Function("note", nil), {Name: "wait", Native: true, Safety: "Sure?"}},
		answer: func(opening string, reply gjson.Result) string {
			return appendAll(opening, "input", reply.Get("output.0").Raw, reply.Get("output.1").Raw, reply.Get("output.2").Raw,
				fmt.Sprintf(`{"type":"function_call_output","call_id":%q,"output":"Noted."}`, reply.Get("output.1.call_id")),
				fmt.Sprintf(`{"type":"computer_call_output","call_id":%q,"acknowledged_safety_checks":%s,"output":{"type":"computer_screenshot","image_url":%s}}`,
					reply.Get("output.2.call_id"), reply.Get("output.2.pending_safety_checks").Raw, url))
		},
		cached: "usage.input_tokens_details.cached_tokens",
		fresh: []breach{
			{"model", `"gpt-5"`, "model_not_found"}, {"colour", "1", "Extra inputs"}, {"temperature", "0", "Unsupported"},
			{"reasoning", `{"effort":"none"}`, "Unsupported"}, {"tools.0.strict", "", "additionalProperties"},
			{"tools.0.parameters.properties", `{"a":{"type":"array"}}`, "missing items"}, {"input.0.content.-1", part, "multiple image"},
			{"input.0.content.0.image_url", `"data:image/png;base64,AAAA"`, "decoded"},
		},
		followUp: []breach{
			{"instructions", `"Be long."`, "prefix_mismatch"}, {"reasoning", `{"effort":"low"}`, "prefix_mismatch"}, {"input.1", "", "reasoning item"},
			{"input.1.encrypted_content", "", "Field required"}, {"input.2", `{"role":"user","content":"Hi."}`, "following item"},
			{"input.2.arguments", `"[]"`, "as the model wrote"}, {"input.5", "", "No result"}, {"input.4.call_id", `"x"`, "does not answer"},
			{"input.5.acknowledged_safety_checks", "", "unacknowledged"}, {"input.5.output.image_url", "", "Field required"},
		},
	}
}

func geminiAPI() api {
	blob := `{"inlineData":{"mimeType":"image/png","data":"` + picture(4, 3) + `"}}`
	const function = "tools.0.functionDeclarations.0."
	return api{
		vendor: mock.Gemini{}, path: "/v1/models/gemini-3.8-flash:generateContent", header: map[string]string{"X-Goog-Api-Key": mock.Key},
		opening: `{"contents":[{"role":"user","parts":[{"text":"Go."},` + blob + `]}],"tools":[
			{"functionDeclarations":[{"name":"note","parametersJsonSchema":{"type":"object"}}]},{"computerUse":{"environment":"ENVIRONMENT_BROWSER"}}]}`,
		calls: []mock.Call{mock.Function("note", nil), {Name: "wait", Native: true, Safety: "Sure?"}},
		answer: func(opening string, reply gjson.Result) string {
			content := reply.Get("candidates.0.content")
			return appendAll(opening, "contents", content.Raw, fmt.Sprintf(`{"role":"user","parts":[
				{"functionResponse":{"id":%q,"name":"note","response":{"output":"Noted."}}},
				{"functionResponse":{"id":%q,"name":"wait","response":{"url":"about:blank","safety_acknowledgement":true},"parts":[%s]}}]}`,
				content.Get("parts.0.functionCall.id"), content.Get("parts.1.functionCall.id"), blob))
		},
		cached: "usageMetadata.cachedContentTokenCount",
		fresh: []breach{
			{"colour", "1", "Extra inputs"}, {"generationConfig", `{"presencePenalty":1}`, "presencePenalty"},
			{"generationConfig", `{"thinkingConfig":{"thinkingBudget":0}}`, "thinkingBudget"},
			{"contents.-1", `{"role":"model","parts":[{"text":"Sure"}]}`, "end with a user"}, {"contents.0.parts.0", "{}", "oneof"},
			{function + "name", `"click"`, "Duplicate"}, {function + "parametersJsonSchema.properties", `{"a":{"pattern":"a"}}`, "pattern"},
			{function + "parametersJsonSchema.required", `["a"]`, "not defined"}, {"contents.0.parts.1.inlineData.mimeType", `"image/jpeg"`, "labelled"},
			{"continuationToken", `"AAAA"`, "another request"},
		},
		followUp: []breach{
			{"contents.1.parts.0.thoughtSignature", "", "missing a thought_signature"}, {"contents.0.parts.1", "", "Corrupted"},
			{"contents.2.parts.1", "", "No result"}, {"contents.2.parts.0.functionResponse.id", `"x"`, "does not answer"},
			{"contents.2.parts.0.functionResponse.name", `"wait"`, "name of its call"}, {"contents.2.parts.1.functionResponse.parts", "", "PNG"},
			{"contents.2.parts.1.functionResponse.response.url", "", "URL"},
			{"contents.2.parts.1.functionResponse.response.safety_acknowledgement", "", "acknowledged"},
		},
	}
}

func post(t *testing.T, url string, header map[string]string, body string) (int, gjson.Result) {
	t.Helper()
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader(body))
	request.Header.Set("Content-Type", "application/json")
	for name, value := range header {
		request.Header.Set(name, value)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	data, _ := io.ReadAll(response.Body)
	return response.StatusCode, gjson.ParseBytes(data)
}

func TestRequestsThatBreakARuleAreRefused(t *testing.T) {
	for name, api := range map[string]api{"anthropic": anthropicAPI(), "openai": openAIAPI(), "gemini": geminiAPI()} {
		t.Run(name, func(t *testing.T) {
			failed := &complaints{TB: t}
			server := mock.Start(failed, api.vendor, mock.Sequence(mock.Calls(api.calls...)))
			url := server.URL + api.path
			firstStatus, first := post(t, url, api.header, api.opening)
			followUp := api.answer(api.opening, first)
			status, second := post(t, url, api.header, followUp)
			if firstStatus != http.StatusOK || status != http.StatusOK || failed.count > 0 {
				t.Fatalf("good requests got %s and %s", first, second)
			}
			if cold, warm := first.Get(api.cached).Int(), second.Get(api.cached).Int(); cold != 0 || int(warm) != server.Requests()[0].InputTokens {
				t.Errorf("%d and then %d tokens were cached", cold, warm)
			}

			for good, breaches := range map[string][]breach{api.opening: api.fresh, followUp: api.followUp} {
				for _, breach := range breaches {
					body, _ := sjson.SetRaw(good, breach.path, breach.value)
					if breach.value == "" {
						body, _ = sjson.Delete(good, breach.path)
					}
					before := failed.count
					status, reply := post(t, url, api.header, body)
					if status < 400 || !strings.Contains(reply.Get("error").Raw, breach.words) || breach.path != "model" && failed.count == before {
						t.Errorf("%s = %.50s: got %d %.200s, want a refusal with %q", breach.path, breach.value, status, reply, breach.words)
					}
				}
			}
			for header := range api.header {
				rest := map[string]string{}
				for name, value := range api.header {
					if name != header {
						rest[name] = value
					}
				}
				if status, _ := post(t, url, rest, api.opening); status < 400 {
					t.Errorf("a request without %s was taken", header)
				}
			}
			if status, _ := post(t, url+"s", api.header, api.opening); status < 400 {
				t.Error("a request to another path was taken")
			}
			if answered := len(server.Requests()); answered != 2 {
				t.Errorf("the script saw %d requests, want 2", answered)
			}
		})
	}
}
