package wire

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/millrace/millrace/internal/codec/rulefile"
)

// jsonFields lists the JSON tags of a type, at any depth.
func jsonFields(t reflect.Type) (tags []string) {
	for t.Kind() == reflect.Slice || t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct {
		return []string{t.Kind().String()}
	}
	for field := range t.Fields() {
		if field.Tag.Get("json") == "-" {
			continue
		}
		tags = append(tags, field.Tag.Get("json"))
		tags = append(tags, jsonFields(field.Type)...)
	}
	return tags
}

func TestSchemasHaveTheFieldsOfWhatTheyDescribe(t *testing.T) {
	schemas := Aliases()
	schemas[reflect.TypeFor[rulefile.RuleChange]()] = reflect.TypeFor[RuleChange]()
	schemas[reflect.TypeFor[rulefile.XRuleChange]()] = reflect.TypeFor[XRuleChange]()
	for described, schema := range schemas {
		assert.Equal(t, jsonFields(described), jsonFields(schema), described)
	}
}
