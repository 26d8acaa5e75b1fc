package answerschema_test

import (
	"testing"

	"github.com/bridle/bridle/internal/answerschema"
)

func TestASchemaThatAnythingOrNothingWouldFitIsRefused(t *testing.T) {
	for _, schema := range []string{
		`{"price": 5}`,
		`{"title": "string", "description": "string"}`,
		`{"$ref": "#/$defs/price", "$defs": {"price": {"type": "float"}}}`,
	} {
		if _, err := answerschema.Compile([]byte(schema)); err == nil {
			t.Errorf("%s is accepted", schema)
		}
	}
}

func TestPropertiesDemandAnObject(t *testing.T) {
	schema, err := answerschema.Compile([]byte(`{"properties": {"price": {"type": "number"}}, "required": ["price"]}`))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := schema.Check([]byte(`"I could not find it"`)); err == nil {
		t.Error("a string is accepted")
	}
	if got, err := schema.Check([]byte(`"{\"price\": 5}"`)); string(got) != `{"price": 5}` {
		t.Errorf("got %s and %v", got, err)
	}
}
