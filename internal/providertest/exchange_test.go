package providertest

import (
	"bytes"
	"encoding/json"
	"image"
	"image/jpeg"
	"slices"
	"testing"

	"github.com/bridle/bridle/actionabi"
	mock "github.com/bridle/bridle/internal/vendormock"
)

func photograph(t *testing.T) actionabi.Image {
	var data bytes.Buffer
	if err := jpeg.Encode(&data, image.NewGray(image.Rect(0, 0, 64, 48)), nil); err != nil {
		t.Fatal(err)
	}
	return actionabi.Image{MediaType: "image/jpeg", Data: data.Bytes()}
}

var takeNote = mock.Function("note", mock.Args{"text": "<b>é</b>"})

func TestImagesReachTheModelFromResultsAndMessages(t *testing.T) {
	each(t, all, func(t *testing.T, v vendor) {
		provider, server := v.serve(t, mock.Sequence(mock.Calls(takeNote, takeNote)))
		c := converse(t, v, provider)
		message := answer(c.send(say("Go.")), "")
		message.Results[1].Images, message.Images = []actionabi.Image{photograph(t)}, []actionabi.Image{photograph(t)}
		c.send(message)
		equal(t, "images", len(server.Requests()[1].Images), 2)
	})
}

func TestATurnOfManyCallsStillHitsTheCache(t *testing.T) {
	each(t, official, func(t *testing.T, v vendor) {
		provider, _ := v.serve(t, mock.Sequence(mock.Calls(slices.Repeat([]mock.Call{takeNote}, 30)...)))
		c := converse(t, v, provider)
		first := c.send(say("Go."))
		second := c.send(answer(first, "Noted."))
		equal(t, "cached tokens", second.Usage.CachedInputTokens, first.Usage.InputTokens)
		ids := map[string]bool{}
		for _, call := range slices.Concat(first.Message.Calls, second.Message.Calls) {
			ids[call.ID] = true
		}
		equal(t, "distinct ids", len(ids), 60)
	})
}

func TestPausedTurnsGoOn(t *testing.T) {
	each(t, []vendor{claude, google}, func(t *testing.T, v vendor) {
		paused := mock.Reply{Text: "So ", Ending: mock.Paused}
		provider, server := v.serve(t, mock.Sequence(
			paused, paused, mock.Reply{Text: "then.", Calls: []mock.Call{takeNote}}, paused, mock.Reply{Failure: mock.QuotaSpent}, paused,
		))
		c := converse(t, v, provider)
		reply := c.send(say("Go."))
		equal(t, "text", reply.Message.Text, "So So then.")
		equal(t, "output tokens", reply.Usage.OutputTokens, 3*mock.OutputTokens)

		failed, err := c.try(answer(reply, "Noted."))
		wantError(t, err, actionabi.ModelFailed, "Add credit")
		equal(t, "usage beside the error", failed.Usage, v.cost(server.Requests()[3]))

		endless, err := converse(t, v, provider).try(say("Go on for ever."))
		wantError(t, err, actionabi.BadModelReply, "5")
		equal(t, "output tokens beside the error", endless.Usage.OutputTokens, 5*mock.OutputTokens)
	})
}

func TestAnotherProvidersTurnsAreToldAsText(t *testing.T) {
	each(t, official, func(t *testing.T, v vendor) {
		provider, server := v.serve(t, mock.Sequence(mock.Done("Done.")))
		c := converse(t, v, provider)
		c.send(say("Go."))
		foreign := actionabi.Message{Role: actionabi.Assistant, Opaque: `{"provider":"other"}`, Calls: []actionabi.ToolCall{{ID: "1", Name: "note", Arguments: "{"}}}
		c.request.Messages[1] = foreign
		c.send(answer(actionabi.ModelReply{Message: foreign}, "Noted."))
		equal(t, "text", server.Requests()[1].Text, "Noted.")
	})
}

func TestEffort(t *testing.T) {
	each(t, official, func(t *testing.T, v vendor) {
		provider, server := v.serve(t, mock.Sequence(mock.Reply{Text: "Hello."}))
		converse(t, v, provider).send(say("Go."))
		converse(t, v, v.connect(mock.Key, server.URL+"/", "Low")).send(say("Go."))
		equal(t, "effort by default", server.Requests()[0].Effort, "")
		equal(t, "effort", server.Requests()[1].Effort, "low")
		equal(t, "system prompt", server.Requests()[1].System, "Be brief.")
	})
}

func TestAnySchemaIsTaken(t *testing.T) {
	schemas := []struct{ schema, keeps string }{
		{`{}`, `"properties":{}`},
		{`{"$schema":"http://json-schema.org/draft-07/schema#","type":"object","properties":{"a":{"$ref":"#/definitions/a~1b","description":"Mine"}},
			"definitions":{"a/b":{"type":"array","items":[{"const":"x"},true]}}}`, `"prefixItems":[{"enum":["x"]},{}]`},
		{`{"oneOf":[{"properties":{"a":{"type":"string"}},"required":["a"]},{"required":["b"]}]}`, `anyOf`},
		{`{"allOf":[{"properties":{"a":{"type":"string"}},"required":["a"]},{"properties":{"b":{"type":"array"}},"required":["a","c"]}]}`, `"required":["a"]`},
		{`{"type":"object","properties":{"next":{"$ref":"#"},"far":{"$ref":"other.json"}},"required":["next"]}`, `sameSchemaAs`},
		{`{"type":"object","properties":{"a":{"$ref":"#name"}},"$defs":{"x":{"$anchor":"name","type":"integer","minimum":9007199254740991}}}`, `9007199254740991`},
		{`{"type":"object","properties":{"full name":{"type":"string"},"never":false},"required":["full name"],"additionalProperties":false}`, `full name`},
		{`{"type":"object","properties":{"pattern":{"enum":[null,true,""],"not":{"const":1},"x-own":1},"b":{"patternProperties":{"^x":{}},"additionalProperties":false}}}`, `[null,true,`},
	}
	each(t, official, func(t *testing.T, v vendor) {
		provider, server := v.serve(t, mock.Sequence(mock.Reply{Text: "Hello."}))
		for index, test := range schemas {
			c := converse(t, v, provider)
			c.request.Tools[0].Schema = json.RawMessage(test.schema)
			c.send(answer(c.send(say("Go.")), ""))
			contains(t, string(server.Requests()[2*index].Tools["note"]), test.keeps)
		}
		c := converse(t, v, provider)
		c.request.Tools[0].Schema = json.RawMessage(`[]`)
		_, err := c.try(say("Go."))
		wantError(t, err, actionabi.InvalidSettings, `"note"`)
	})
}
