package openapi

import (
	_ "embed"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"go.yaml.in/yaml/v3"
)

//go:embed fields.yaml
var fieldsFile []byte

// note says of a Go type what its tags do not. Fields go by their names in JSON.
type note struct {
	// Fields has their descriptions.
	Fields map[string]string
	// Required are the fields that the server always writes, though their tags would let it leave them out.
	Required []string
	// Enums has the values of a field, or of its items, separated by spaces.
	Enums map[string]string
	// Objects are the fields of raw JSON that hold an object.
	Objects []string
	// Variants has the further fields that are required with some values of "type", which are separated by spaces.
	Variants map[string][]string
}

// addNotes applies each note to the schema of its type, and to those of the types that embed it.
func (all schemas) addNotes(declared huma.Registry) error {
	var notes map[string]note
	if err := yaml.Unmarshal(fieldsFile, &notes); err != nil {
		return err
	}
	unused := maps.Clone(notes)
	for name, schema := range all {
		for _, t := range withEmbedded(declared.TypeFromRef(SchemaPrefix + name)) {
			delete(unused, t.String())
			if err := notes[t.String()].apply(schema); err != nil {
				return fmt.Errorf("%s: %w", t, err)
			}
		}
	}
	if len(unused) > 0 {
		return fmt.Errorf("no route has the types %q", slices.Sorted(maps.Keys(unused)))
	}
	return nil
}

func withEmbedded(t reflect.Type) []reflect.Type {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	types := []reflect.Type{t}
	if t.Kind() != reflect.Struct {
		return types
	}
	for field := range t.Fields() {
		if field.Anonymous {
			types = append(types, withEmbedded(field.Type)...)
		}
	}
	return types
}

func (n note) apply(object *huma.Schema) error {
	named := slices.Concat(slices.Collect(maps.Keys(n.Fields)), slices.Collect(maps.Keys(n.Enums)), n.Required, n.Objects)
	for _, name := range named {
		if object.Properties[name] == nil {
			return fmt.Errorf("it has no field %q", name)
		}
	}
	for name, description := range n.Fields {
		object.Properties[name].Description = description
	}
	for name, values := range n.Enums {
		field := object.Properties[name]
		if field.Items != nil {
			field.Items = new(*field.Items)
			field = field.Items
		}
		field.Enum = enumOf(strings.Fields(values)...)
	}
	for _, name := range n.Objects {
		object.Properties[name].Type = huma.TypeObject
		object.Properties[name].AdditionalProperties = true
	}
	object.Required = slices.Concat(object.Required, n.Required)
	for _, types := range slices.Sorted(maps.Keys(n.Variants)) {
		object.OneOf = append(object.OneOf, variantOf(object, strings.Fields(types), n.Variants[types]))
	}
	return nil
}

// variantOf describes an object when it is of some types. Generated code can then tell its fields from its type.
func variantOf(object *huma.Schema, types, required []string) *huma.Schema {
	variant := &huma.Schema{
		Type:       huma.TypeObject,
		Required:   append([]string{"type"}, required...),
		Properties: map[string]*huma.Schema{"type": typeField(types...)},
	}
	for _, name := range required {
		variant.Properties[name] = object.Properties[name]
	}
	return variant
}

func typeField(types ...string) *huma.Schema {
	return &huma.Schema{Type: huma.TypeString, Enum: enumOf(types...), Description: "The kind of event."}
}

func enumOf(values ...string) []any {
	enum := make([]any, len(values))
	for i, value := range values {
		enum[i] = value
	}
	return enum
}
