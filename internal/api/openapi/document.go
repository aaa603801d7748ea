// Package openapi completes the OpenAPI document that huma makes from the routes.
//
// A type that is declared for the API describes its fields in tags. The domain's types carry no such tags, so
// fields.yaml describes theirs (notes.go). Bodies that no Go type has, such as a merge patch, are derived from those
// that one has (derived.go). The examples are recorded from a real server (examples.go).
package openapi

import (
	"fmt"
	"maps"
	"strings"

	"github.com/danielgtaylor/huma/v2"
)

// SchemaPrefix starts each reference to a named schema.
const SchemaPrefix = "#/components/schemas/"

// Named refers to a schema. It need not exist until the document is written.
func Named(name string) *huma.Schema { return &huma.Schema{Ref: SchemaPrefix + name} }

// IDOr describes a field that holds an object, or only its id.
func IDOr(object *huma.Schema) *huma.Schema {
	return &huma.Schema{OneOf: []*huma.Schema{{Type: huma.TypeString, Description: "The id alone."}, object}}
}

// schemas are the document's named schemas.
type schemas map[string]*huma.Schema

// Write returns the document as JSON. It may be called only once, as it adds the examples to the operations.
func Write(declared *huma.OpenAPI, ownEventTypes []string) ([]byte, error) {
	// The schemas are copied, as huma checks requests against the originals.
	registry := huma.NewMapRegistry(SchemaPrefix, huma.DefaultSchemaNamer)
	all := schemas(registry.Map())
	for name, schema := range declared.Components.Schemas.Map() {
		all[name] = copyOf(schema)
		if !strings.HasSuffix(name, "Request") {
			all[name].AdditionalProperties = nil // replies may gain fields
		}
	}
	if err := all.addNotes(declared.Components.Schemas); err != nil {
		return nil, fmt.Errorf("describing the fields: %w", err)
	}
	all.addDerived(ownEventTypes)
	if err := addExamples(declared); err != nil {
		return nil, fmt.Errorf("adding the examples: %w", err)
	}
	document := *declared
	document.Components = &huma.Components{Schemas: registry, SecuritySchemes: declared.Components.SecuritySchemes}
	document.Webhooks = map[string]*huma.PathItem{"events": {Post: webhookRequest()}}
	return document.MarshalJSON()
}

// webhookRequest describes the request that the server itself makes.
func webhookRequest() *huma.Operation {
	return &huma.Operation{
		OperationID: "receive-events",
		Summary:     "Receive a batch of events",
		Description: "It is signed as Standard Webhooks describes.",
		RequestBody: &huma.RequestBody{
			Required: true,
			Content:  map[string]*huma.MediaType{"application/json": {Schema: Named("WebhookBatch")}},
		},
		Responses: map[string]*huma.Response{"2XX": {Description: "The batch is accepted, and the next may follow."}},
	}
}

// copyOf copies an object's schema and those of its fields.
func copyOf(object *huma.Schema) *huma.Schema {
	copied := *object
	copied.Properties = maps.Clone(object.Properties)
	for name, field := range object.Properties {
		copied.Properties[name] = new(*field)
	}
	return &copied
}
