package host

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
)

// UnmarshalJSON refuses a field that a task does not have, and takes the looser forms that
// workflow tools send: excludeTools joined by commas, and variables as JSON in a string, as rows
// of a table, or with descriptions.
func (t *Task) UnmarshalJSON(data []byte) error {
	type strict Task
	loose := struct {
		*strict
		ExcludeTools json.RawMessage `json:"excludeTools"`
		Variables    json.RawMessage `json:"variables"`
	}{strict: (*strict)(t)}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&loose); err != nil {
		return err
	}
	var joined string
	if json.Unmarshal(loose.ExcludeTools, &joined) == nil {
		t.ExcludeTools = strings.FieldsFunc(joined, func(character rune) bool { return character == ',' || character == ' ' })
	} else if loose.ExcludeTools != nil && json.Unmarshal(loose.ExcludeTools, &t.ExcludeTools) != nil {
		return fmt.Errorf("excludeTools is neither a list of names nor names joined by commas")
	}
	return t.readVariables(loose.Variables)
}

func (t *Task) readVariables(raw json.RawMessage) error {
	var text string
	if json.Unmarshal(raw, &text) == nil {
		raw = json.RawMessage(strings.TrimSpace(text))
	}
	if len(raw) == 0 {
		return nil
	}
	values := map[string]json.RawMessage{}
	var rows []struct {
		Cells struct {
			Key   string
			Value json.RawMessage
		}
	}
	if json.Unmarshal(raw, &rows) != nil && json.Unmarshal(raw, &values) != nil {
		return fmt.Errorf("variables is not an object of names and values")
	}
	for _, row := range rows {
		if _, given := values[row.Cells.Key]; given {
			return fmt.Errorf("the variable %q is given twice", row.Cells.Key)
		} else if row.Cells.Key != "" {
			values[row.Cells.Key] = row.Cells.Value
		}
	}

	t.Variables = map[string]string{}
	for name, value := range values {
		var explained struct {
			Value       json.RawMessage
			Description string
		}
		if json.Unmarshal(value, &explained) == nil && explained.Value != nil {
			if value = explained.Value; t.VariableDescriptions == nil {
				t.VariableDescriptions = map[string]string{}
			}
			t.VariableDescriptions[name] = explained.Description
		}
		var text string
		if json.Unmarshal(value, &text) != nil {
			if text = string(value); strings.ContainsAny(cmp.Or(text, " ")[:1], "{[") {
				return fmt.Errorf("the value of the variable %q is not text, a number, true or false", name)
			}
		}
		t.Variables[name] = text
	}
	return nil
}
