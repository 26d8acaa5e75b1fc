package gemini

import (
	"bytes"
	"image/jpeg"
	"image/png"
	"slices"

	"google.golang.org/genai"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/providers/internal/toolschema"
	"github.com/bridle/bridle/builtin/providers/internal/turn"
)

func newConfig(request actionabi.ModelRequest) (*genai.GenerateContentConfig, error) {
	contents := contentsOf(request.Messages)
	config := &genai.GenerateContentConfig{
		// The SDK would go on without a limit, and lose the usage of a turn that then fails.
		AutomaticContinuation: new(false),
		// The contents go round the SDK's types, which cannot hold a signed part whose text is empty.
		HTTPOptions: &genai.HTTPOptions{ExtrasRequestProvider: func(body map[string]any) map[string]any {
			body["contents"] = contents
			return body
		}},
	}
	if request.System != "" {
		config.SystemInstruction = &genai.Content{Parts: []*genai.Part{{Text: request.System}}}
	}
	if request.Computer != nil {
		config.Tools = append(config.Tools, &genai.Tool{ComputerUse: &genai.ComputerUse{
			Environment: genai.EnvironmentBrowser, ExcludedPredefinedFunctions: excludedFunctions(request), EnablePromptInjectionDetection: new(true),
		}})
	}
	var functions []*genai.FunctionDeclaration
	for _, tool := range request.Tools {
		schema, err := toolschema.Portable(tool)
		if err != nil {
			return nil, err
		}
		functions = append(functions, &genai.FunctionDeclaration{Name: tool.Name, Description: tool.Description, ParametersJsonSchema: schema})
	}
	if functions != nil {
		config.Tools = append(config.Tools, &genai.Tool{FunctionDeclarations: functions})
	}
	return config, nil
}

type content struct {
	Role  string `json:"role"`
	Parts any    `json:"parts"`
}

func contentsOf(messages []actionabi.Message) []content {
	var contents []content
	for _, next := range turn.History(Name, messages) {
		switch {
		case next.Role != actionabi.Assistant:
			contents = append(contents, content{genai.RoleUser, partsOf(next)})
		case next.Output != nil:
			contents = append(contents, content{genai.RoleModel, next.Output})
		default:
			contents = append(contents, content{genai.RoleModel, partsOf(next)})
		}
	}
	return contents
}

func partsOf(next turn.Turn) []*genai.Part {
	var parts []*genai.Part
	images := next.Images
	if slices.ContainsFunc(next.Answers, func(answer turn.Answer) bool { return answer.Native }) {
		// The screen goes in each answer of the computer's, and not beside them.
		next.Images, images = asPNG(images), nil
	}
	for _, answer := range next.Answers {
		parts = append(parts, &genai.Part{FunctionResponse: responseOf(answer, next)})
	}
	if next.Text != "" {
		parts = append(parts, genai.NewPartFromText(next.Text))
	}
	for _, image := range images {
		parts = append(parts, genai.NewPartFromBytes(image.Data, image.MediaType))
	}
	return parts
}

func responseOf(answer turn.Answer, in turn.Turn) *genai.FunctionResponse {
	fields := map[string]any{"output": answer.Text}
	if answer.Error != nil {
		fields = map[string]any{"error": answer.Text}
	}
	if answer.Native {
		fields["url"], answer.Images = in.URL, in.Images
	}
	if answer.Confirm != "" {
		fields["safety_acknowledgement"] = "true" // a string, as in Google's own sample
	}
	response := &genai.FunctionResponse{ID: answer.ID, Name: answer.Name, Response: fields}
	for _, image := range answer.Images {
		response.Parts = append(response.Parts, genai.NewFunctionResponsePartFromBytes(image.Data, image.MediaType))
	}
	return response
}

// asPNG converts any JPEG, because the computer-use tool asks for a PNG.
func asPNG(images []actionabi.Image) []actionabi.Image {
	images = slices.Clone(images)
	for index, image := range images {
		var converted bytes.Buffer
		if picture, err := jpeg.Decode(bytes.NewReader(image.Data)); err == nil && png.Encode(&converted, picture) == nil {
			images[index] = actionabi.Image{MediaType: "image/png", Data: converted.Bytes()}
		}
	}
	return images
}
