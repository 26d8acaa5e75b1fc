package toolschema_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/bridle/bridle/actionabi"
	"github.com/bridle/bridle/builtin/providers/internal/toolschema"
)

func portable(t *testing.T, schema string) string {
	t.Helper()
	adapted, err := toolschema.Portable(actionabi.Tool{Name: "note", Schema: json.RawMessage(schema)})
	if err != nil {
		t.Fatal(err)
	}
	encoded, _ := json.Marshal(adapted)
	return string(encoded)
}

func TestRewriting(t *testing.T) {
	for schema, want := range map[string]string{
		`{"type":"object","properties":{"a":{"type":"integer","minimum":1}},"required":["a"],"additionalProperties":false}`: `{"additionalProperties":false,"properties":{"a":{"minimum":1,"type":"integer"}},"required":["a"],"type":"object"}`,
		`{"properties":{"a":{"description":"A code.","pattern":"^x"}}}`:                                                     `{"properties":{"a":{"description":"A code. Also: {\"pattern\":\"^x\"}"}},"type":"object"}`,
		`{"properties":{"a":{"$ref":"#/$defs/n"},"b":{"$ref":"#/$defs/n"}},"$defs":{"n":{"type":"array"}}}`:                 `{"properties":{"a":{"items":{},"type":"array"},"b":{"items":{},"type":"array"}},"type":"object"}`,
		`{"allOf":[{"$ref":"#"}],"required":["a"]}`:                                                                         `{"description":"Also: {\"required\":[\"a\"],\"sameSchemaAs\":\"#\"}","properties":{},"type":"object"}`,
	} {
		if got := portable(t, schema); got != want {
			t.Errorf("%s\n got %s\nwant %s", schema, got, want)
		}
	}
}

func TestReferencesThatDoubleAtEachLevelStaySmall(t *testing.T) {
	for _, level := range []string{`{"properties":{"a":NEXT,"b":NEXT}}`, `{"allOf":[NEXT,NEXT]}`} {
		var definitions []string
		for depth := range 60 {
			definitions = append(definitions, fmt.Sprintf(`"d%d":%s`, depth, strings.ReplaceAll(level, "NEXT", fmt.Sprintf(`{"$ref":"#/$defs/d%d"}`, depth+1))))
		}
		if size := len(portable(t, `{"$ref":"#/$defs/d0","$defs":{`+strings.Join(definitions, ",")+`,"d60":{}}}`)); size > 100_000 {
			t.Errorf("%s grew to %d bytes", level, size)
		}
	}
}
