package vendormock

import (
	"net/http"
	"slices"
	"strings"
)

// OpenAI is the Responses API, as gpt-6.2-sol serves it. Where that drops reasoning after an
// edit and carries on, this refuses the request.
type OpenAI struct{}

const gptModels = "gpt-6.2-sol gpt-6.3-astra gpt-6.1-terra"

func (OpenAI) basePath() string { return "/v1" }

// responsesReader reads one request to the Responses API.
type responsesReader struct {
	*exchange
	// inModelTurn is set while the items are the model's, and reasoned once one of those was reasoning.
	inModelTurn, reasoned bool
	messageImages         int
}

func (OpenAI) read(x *exchange, r *http.Request, body object) {
	require(r.RequestURI == "/v1/responses", "There is no route %s.", r.RequestURI)
	refuseUnless(r.Header.Get("Authorization") == "Bearer "+Key, BadKey, r.Header.Get("Authorization"))
	require(x.bodySize <= 50<<20, "The request exceeds 50 MB.")
	for _, field := range []string{"temperature", "top_p"} {
		require(body[field] == nil, "Unsupported parameter: %s is not supported with this model.", field)
	}
	body.only("model! input! instructions tools tool_choice parallel_tool_calls reasoning store include prompt_cache_key max_output_tokens text")
	x.Model, x.System, x.Effort = body.text("model"), body.text("instructions"), body.child("reasoning").only("effort summary").text("effort")
	refuseUnless(isOneOf(x.Model, gptModels), NoSuchModel, x.Model)
	require(x.Effort == "" || isOneOf(x.Effort, "low medium high xhigh max"), "Unsupported value: reasoning.effort does not support %q with this model.", x.Effort)
	require(len(body.text("prompt_cache_key")) <= 64, "prompt_cache_key is longer than 64 characters.")

	reader := &responsesReader{exchange: x}
	for _, tool := range body.children("tools") {
		reader.readTool(tool)
	}
	x.extend([]any{x.Model, x.System, x.Effort, body["tools"], body["text"], body["prompt_cache_key"]})
	items := body.children("input")
	require(len(items) > 0, "input may not be empty.")
	for index, item := range items {
		require(item["type"] != "reasoning" || index+1 < len(items) && isModels(items[index+1]), "An item of type reasoning was provided without its required following item.")
		reader.readItem(item)
		x.extend(item)
		x.hitCache(x.prefix)
	}
	x.cacheHere()
	require(!x.Computer || reader.messageImages <= 1, "Computer tool cannot use multiple image inputs.")
	require(len(x.allImages) <= 1500, "A request may hold 1,500 images.")
}

func (o *responsesReader) readTool(tool object) {
	if tool["type"] == "computer" {
		o.Computer = tool.only("type") != nil
		return
	}
	name, schema := tool.only("type! name! parameters! strict description").text("name"), tool.child("parameters")
	require(tool["type"] == "function" && toolName.MatchString(name), "The tool %q is not a function with a valid name.", name)
	checkToolSchema(schema, func(part object) {
		require(part["type"] != "array" || part["items"] != nil, "Invalid schema for function %s: array schema missing items.", name)
		// A tool that does not say is strict.
		if tool["strict"] != false {
			checkStrict(part, "allOf not if")
			require(len(part.list("required")) == len(part.child("properties")), "A strict schema must require every property.")
		}
	})
	o.addTool(name, schema)
}

func isModels(item object) bool {
	return item["role"] == "assistant" || isOneOf(item.text("type"), "reasoning function_call computer_call")
}

func (o *responsesReader) readItem(item object) {
	if isModels(item) && !o.inModelTurn {
		o.beginModelTurn()
		o.reasoned = false
	}
	o.inModelTurn = isModels(item)
	switch item["type"] {
	case "reasoning":
		o.reasoned = true
		require(item.only("type id! summary! encrypted_content!")["encrypted_content"] == o.signature(), "Reasoning would be dropped: prefix_mismatch.")
	case "function_call", "computer_call":
		require(o.reasoned, "A call was provided without its required reasoning item.")
		o.await(item)
	case "function_call_output":
		require(o.answer("call_id", item.only("type call_id! output!").text("call_id"))["type"] == "function_call", "A function's output answers another kind of call.")
		o.Results = append(o.Results, Result{Text: o.readContent(item, "output")})
	case "computer_call_output":
		o.readScreenshot(item.only("type call_id! output! acknowledged_safety_checks"))
	default:
		o.readMessage(item.only("type id status phase role! content!"))
	}
}

func (o *responsesReader) readMessage(item object) {
	if item["role"] == "assistant" {
		require(item["id"] == nil || o.issued[encode(item)], "A message is not as the model wrote it.")
		return
	}
	require(isOneOf(item.text("role"), "user developer system"), "The role is not known.")
	o.requireAllAnswered()
	before := len(o.allImages)
	o.hear(o.readContent(item, "content"))
	o.messageImages += len(o.allImages) - before
}

func (o *responsesReader) readContent(holder object, field string) string {
	if text, is := holder[field].(string); is {
		return text
	}
	require(len(holder.list(field)) > 0, "%s may not be empty.", field)
	var texts []string
	for _, part := range holder.children(field) {
		if part["type"] == "input_image" {
			// The other levels shrink an image, and so move every point in it.
			require(isOneOf(part.only("type image_url! detail!").text("detail"), "auto original"), "The image would be shrunk.")
			o.readDataURL(part)
			continue
		}
		require(part.only("type! text!")["type"] == "input_text", "The part's type is not known.")
		texts = append(texts, part.text("text"))
	}
	return strings.Join(texts, "\n")
}

func (o *responsesReader) readDataURL(holder object) {
	label, data, _ := strings.Cut(holder.text("image_url"), ";base64,")
	mediaType, isData := strings.CutPrefix(label, "data:")
	require(isData, "image_url is not a data URL.")
	holder["image_url"] = data
	count := patches(o.readImage(holder, "image_url", mediaType), 32)
	require(count <= 30_000, "An image has over 30,000 patches.")
	o.InputTokens += count * 12 / 10
}

func (o *responsesReader) readScreenshot(item object) {
	call, output := o.answer("call_id", item.text("call_id")), item.child("output").only("type! image_url!")
	require(call["type"] == "computer_call" && output["type"] == "computer_screenshot", "A computer_call needs a computer_screenshot.")
	o.readDataURL(output)
	acknowledged := item.children("acknowledged_safety_checks")
	require(slices.EqualFunc(call.children("pending_safety_checks"), acknowledged, func(pending, given object) bool {
		return pending["id"] == given.only("id! code message")["id"]
	}), "The computer tool has unacknowledged safety checks.")
	o.Results = append(o.Results, Result{Acknowledged: len(acknowledged) > 0})
}
