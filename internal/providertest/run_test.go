package providertest

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/host"
	mock "github.com/bridle/bridle/internal/vendormock"
)

// counter is one large button over a canvas, for which the mode hybrid sends pictures.
const counter = `<body style="margin:0"><canvas width=400 height=200 style="position:fixed"></canvas>
<button style="position:fixed;inset:0;width:100%;height:100%" onclick="out.textContent='Count '+ ++count">Add</button>
<output id=out style="position:fixed">Count 0</output><script>var count = 0</script>`

func (v vendor) add(mode host.Mode) mock.Call {
	if mode == host.CUA {
		return v.click(150, 150)
	}
	return mock.Function("click", mock.Args{"target": "Add"})
}

// The mocks fail the test on any request that does not begin with the whole of the one before.
func TestSixtyStepsOutgrowTheContext(t *testing.T) {
	each(t, all, func(t *testing.T, v vendor) {
		b := newBench(t, v, host.WithViewport(400, 200))
		page := b.site.Page("/counter", counter)
		for _, mode := range v.modes() {
			t.Run(string(mode), func(t *testing.T) { sixtySteps(t, v, b, host.Task{StartURL: page, Mode: mode, MaxSteps: 60}) })
		}
	})
}

func sixtySteps(t *testing.T, v vendor, b *bench, task host.Task) {
	_, opening := b.succeed(t, task, mock.Sequence(mock.Done("Measured.")))
	task.ContextTokens = opening[0].InputTokens + 5000

	// The run passes the task's limit first. Then the vendor's own becomes the lower one.
	var steps, clicks, summaries, pictures int
	thought := strings.Repeat("Adding. ", 100)
	script := func(request mock.Request) mock.Reply {
		pictures += len(request.Images)
		if request.Turn > 0 {
			contains(t, request.Said(), fmt.Sprint("Count ", clicks))
		}
		if strings.Contains(request.Text, "replaced by your notes") {
			summaries++
			return mock.Reply{Text: "I have been adding."}
		}
		if steps++; steps == 60 {
			return mock.Done("Added.")
		}
		reply := mock.Reply{Text: thought, Calls: []mock.Call{v.add(task.Mode)}}
		if steps%10 == 0 {
			reply.Calls = append(reply.Calls, v.add(task.Mode), mock.Function("text", nil))
			clicks++
		}
		clicks++
		return reply
	}
	result, requests := b.succeed(t, task, func(request mock.Request) mock.Reply {
		if steps >= 35 && request.InputTokens > opening[0].InputTokens+2500 {
			return mock.Reply{Failure: mock.TooLong}
		}
		return script(request)
	})

	equal(t, "steps", result.Usage.Steps, 60)
	equal(t, "clicks", b.eval(t, "count"), "64")
	equal(t, "pictures were sent", pictures > 0, task.Mode != host.DOM)
	equal(t, "the vendor's tools were offered", requests[0].Computer, task.Mode == host.CUA)

	var spent actionabi.Usage
	var overflows int
	for index, request := range requests {
		if index > 0 && request.Turn > 0 && v.api != nil {
			equal(t, "cached tokens", request.CachedTokens, requests[index-1].InputTokens)
		}
		if index+1 < len(requests) && requests[index+1].Turn == 0 && !strings.Contains(request.Text, "replaced by your notes") {
			overflows++
			continue
		}
		spent = spent.Plus(v.cost(request))
	}
	equal(t, "usage", result.Usage.Usage, spent)
	if summaries == 0 || overflows == 0 {
		t.Errorf("there were %d summaries and %d overflows, want some of each", summaries, overflows)
	}
}

// cost is what the mock charges for its reply to a request.
func (v vendor) cost(request mock.Request) actionabi.Usage {
	usage := actionabi.Usage{InputTokens: request.InputTokens, CachedInputTokens: request.CachedTokens, OutputTokens: mock.OutputTokens}
	if v.api != nil {
		usage.ReasoningTokens = mock.ReasoningTokens
	}
	return usage
}

func TestRunsThroughTrouble(t *testing.T) {
	each(t, all, func(t *testing.T, v vendor) {
		b := newBench(t, v, host.WithViewport(400, 200))
		page := b.site.Page("/counter", counter)
		for _, mode := range v.modes() {
			task, add := host.Task{StartURL: page, Mode: mode}, v.add(mode)
			t.Run(string(mode)+"/bad replies run nothing", func(t *testing.T) {
				good, twice := mock.Calls(add), []mock.Call{add, add}
				_, requests := b.succeed(t, task, mock.Sequence(
					mock.Reply{}, mock.Reply{Ending: mock.CutOff}, good,
					mock.Reply{Ending: mock.CutOff, Calls: twice}, mock.Reply{Text: "Hmm."}, good,
					mock.Reply{Ending: mock.Broken, Calls: twice}, mock.Reply{Ending: mock.Unknown, Calls: twice}, good,
					mock.Reply{Body: `{"cut":`}, mock.Reply{Failure: mock.RateLimited, RetryAfter: "0"}, mock.Reply{Failure: mock.Overloaded, RetryAfter: "0"},
					good, mock.Done("Added."),
				))
				equal(t, "clicks", b.eval(t, "count"), "4")
				contains(t, requests[4].Said(), "cut short")
			})
			t.Run(string(mode)+"/a refusal ends it", func(t *testing.T) {
				result, requests := b.run(t, task, mock.Sequence(mock.Reply{Ending: mock.Refusal, Calls: []mock.Call{add}}))
				wantError(t, result.Error, actionabi.ModelFailed, "refused")
				equal(t, "usage", result.Usage.Usage, v.cost(requests[0]))
				equal(t, "clicks", b.eval(t, "count"), "0")
			})
			t.Run(string(mode)+"/a failure halts its turn", func(t *testing.T) {
				missing := mock.Function("text", mock.Args{"target": "Nothing"})
				_, requests := b.succeed(t, task, mock.Sequence(mock.Calls(add, missing, add), mock.Done("Added.")))
				equal(t, "clicks", b.eval(t, "count"), "1")
				contains(t, requests[1].Results[1].Text, "target_not_found")
				equal(t, "marked as failed", requests[1].Results[1].Failed, v.name == claude.name || v.name == google.name)
			})
			t.Run(string(mode)+"/output keeps to a schema", func(t *testing.T) {
				task := task
				task.OutputSchema = json.RawMessage(`{"$ref":"#/$defs/node","$defs":{"node":{"type":"object","required":["id"],
					"properties":{"id":{"type":"string","pattern":"^n"},"next":{"$ref":"#/$defs/node"}}}}}`)
				done := func(id string) mock.Reply {
					return mock.Calls(mock.Function("done", mock.Args{"success": true, "message": "Read.", "output": mock.Args{"id": id}}))
				}
				result, requests := b.succeed(t, task, mock.Sequence(done("x"), done("n1")))
				equal(t, "output", string(result.StructuredOutput), `{"id":"n1"}`)
				contains(t, string(requests[0].Tools["done"]), "^n")
			})
		}
	})
}
