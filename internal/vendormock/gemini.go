package vendormock

import (
	"net/http"
	"regexp"
	"strings"
)

// Gemini is generateContent, with the refusals of Gemini 4.
type Gemini struct{}

const (
	geminiModels        = "gemini-3.8-flash gemini-4-hydrogen gemini-helium"
	tokensPerImage      = 1120
	predefinedFunctions = `click double_click triple_click middle_click right_click mouse_down mouse_up move type drag_and_drop scroll
		press_key key_down key_up hotkey wait take_screenshot navigate go_back go_forward`
	schemaKeywords = `$id $defs $ref $anchor type format title description enum items prefixItems minItems maxItems minimum maximum
		anyOf oneOf properties additionalProperties required propertyOrdering`
)

var (
	geminiRoute  = regexp.MustCompile(`^/(?:v1|v1beta)/models/([^/:]+):generateContent$`)
	functionName = regexp.MustCompile(`^[a-zA-Z_][a-zA-Z0-9_.:-]{0,127}$`)
)

func (Gemini) basePath() string { return "" }

// contentsReader reads one request to generateContent.
type contentsReader struct{ *exchange }

func (Gemini) read(x *exchange, r *http.Request, body object) {
	route := geminiRoute.FindStringSubmatch(r.RequestURI)
	require(route != nil, "There is no route %s.", r.RequestURI)
	refuseUnless(r.Header.Get("X-Goog-Api-Key") == Key, BadKey, r.Header.Get("X-Goog-Api-Key"))
	refuseUnless(isOneOf(route[1], geminiModels), NoSuchModel, route[1])
	require(x.bodySize <= 100<<20, "The request exceeds 100 MB.")
	body.only("contents! systemInstruction tools toolConfig generationConfig continuationToken")
	// Penalties and a thinking budget are refused.
	config := body.child("generationConfig").only("thinkingConfig maxOutputTokens temperature topP topK")
	x.Model, x.Effort = route[1], config.child("thinkingConfig").only("thinkingLevel includeThoughts").text("thinkingLevel")
	require(x.Effort == "" || isOneOf(x.Effort, "MINIMAL LOW MEDIUM HIGH XHIGH"), "thinkingLevel is not a known level.")
	x.Effort = strings.ToLower(x.Effort)

	g := contentsReader{x}
	for _, part := range body.child("systemInstruction").only("role parts").children("parts") {
		x.System += part.only("text!").text("text")
	}
	for _, tool := range body.children("tools") {
		g.readTool(tool.only("functionDeclarations computerUse"))
	}
	for name := range x.Tools {
		require(!g.isPredefined(name), "Duplicate function declaration found: %s.", name)
	}
	x.extend([]any{x.Model, x.System, body["tools"]})

	contents := body.children("contents")
	require(len(contents)%2 == 1, "Requests must end with a user turn.")
	for index, content := range contents {
		role, parts := content.only("role! parts!").text("role"), content.children("parts")
		require(role == []string{"user", "model"}[index%2], "Turns must alternate, starting with user.")
		require(len(parts) > 0, "contents.parts must not be empty.")
		if role == "model" {
			g.readModel(parts)
		} else {
			g.readUser(parts)
		}
		x.extend(content)
		x.hitCache(x.prefix)
	}
	x.cacheHere()
	require(body["continuationToken"] == nil || body["continuationToken"] == continuationToken(x), "The continuation token is for another request.")
	require(body["continuationToken"] != nil || !x.issued["paused at "+x.prefix], "A paused reply was asked for afresh.")
}

func continuationToken(x *exchange) string { return digest("go on from " + x.prefix) }

func (g contentsReader) isPredefined(name string) bool {
	return g.Computer && isOneOf(name, predefinedFunctions) && !isOneOf(name, strings.Join(g.Disabled, " "))
}

func (g contentsReader) readTool(tool object) {
	require(len(tool) == 1, "A tool must have exactly one kind.")
	if use := tool.child("computerUse"); use != nil {
		require(use.only("environment! excludedPredefinedFunctions enablePromptInjectionDetection")["environment"] == "ENVIRONMENT_BROWSER", "The environment is not known.")
		g.Computer = true
		for _, excluded := range use.list("excludedPredefinedFunctions") {
			name, _ := excluded.(string)
			require(isOneOf(name, predefinedFunctions), "%v is not a predefined function.", excluded)
			g.Disabled = append(g.Disabled, name)
		}
	}
	for _, function := range tool.children("functionDeclarations") {
		name, schema := function.only("name! description parametersJsonSchema!").text("name"), function.child("parametersJsonSchema")
		require(functionName.MatchString(name), "Invalid function name %q.", name)
		checkToolSchema(schema, func(part object) {
			for keyword := range part.only(schemaKeywords) {
				require(part["$ref"] == nil || keyword[0] == '$', "A schema with $ref may not have %s.", keyword)
			}
			for _, name := range part.list("required") {
				require(part.child("properties")[name.(string)] != nil, "The required property %v is not defined.", name)
			}
			for _, value := range part.list("enum") {
				_, isNumber := value.(float64)
				text, _ := value.(string)
				require(isNumber || text != "", "An enum may hold only numbers, and strings that are not empty.")
			}
		})
		g.addTool(name, schema)
	}
}

func (g contentsReader) readModel(parts []object) {
	g.beginModelTurn()
	for _, part := range parts {
		call := part.only("text thought thoughtSignature functionCall").child("functionCall")
		require((part["text"] == nil) != (call == nil), "A part's required oneof field data must have one initialized field.")
		require(part["thoughtSignature"] == nil || part["thoughtSignature"] == g.signature(), "Corrupted thought signature.")
		if call != nil {
			require(part["thoughtSignature"] != nil || len(g.awaited) > 0, "Function call is missing a thought_signature in functionCall parts.")
			g.await(call)
		}
	}
}

func (g contentsReader) readUser(parts []object) {
	for _, part := range parts {
		require(len(part.only("text inlineData functionResponse")) == 1, "A part's required oneof field data must have one initialized field.")
		if response := part.child("functionResponse"); response != nil {
			g.readResponse(response.only("id name! response! parts"))
			continue
		}
		g.requireAllAnswered()
		if part["inlineData"] != nil {
			g.readBlob(part)
		} else {
			require(part["text"] != "", "A text part may not be empty.")
			g.hear(part.text("text"))
		}
	}
}

func (g contentsReader) readBlob(part object) (mediaType string) {
	blob := part.child("inlineData").only("mimeType! data!")
	g.readImage(blob, "data", blob.text("mimeType"))
	g.InputTokens += tokensPerImage
	return blob.text("mimeType")
}

func (g contentsReader) readResponse(response object) {
	call, fields, hasPNG := g.answer("id", response.text("id")), response.child("response"), false
	require(call["name"] == response["name"], "A function response must have the name of its call.")
	for _, part := range response.children("parts") {
		hasPNG = g.readBlob(part.only("inlineData!")) == "image/png" || hasPNG
	}
	require(!g.isPredefined(call.text("name")) || fields.text("url") != "" && hasPNG, "Computer use requires a function response to contain the URL and a PNG.")
	acknowledged := fields["safety_acknowledgement"] == true || fields["safety_acknowledgement"] == "true"
	require(acknowledged == (call.child("args")["safety_decision"] != nil), "A safety decision, and nothing else, must be acknowledged.")
	g.Results = append(g.Results, Result{Text: fields.text("output") + fields.text("error"), Failed: fields["error"] != nil, Acknowledged: acknowledged})
}
