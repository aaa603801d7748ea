package api

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"

	"github.com/millrace/millrace/post"
)

const schemaPrefix = "#/components/schemas/"

func humaConfig(version string) huma.Config {
	config := huma.DefaultConfig("Millrace", version)
	config.Info.Description = "A self-hosted engine for real-time social feeds. Ignore fields and event types that you do not know."
	config.OpenAPIPath = ""
	config.DocsPath = ""
	config.SchemasPath = ""
	config.CreateHooks = nil
	format := huma.Format{Marshal: marshal, Unmarshal: json.Unmarshal}
	config.Formats = map[string]huma.Format{"application/json": format, "json": format}
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{
		"bearer": {Type: "http", Scheme: "bearer"},
		"basic":  {Type: "http", Scheme: "basic", Description: "The key is the password; the user name is ignored."},
		"token":  {Type: "apiKey", In: "query", Name: "token", Description: "A user token, here or as a bearer token."},
	}
	config.Components.Schemas.RegisterTypeAlias(reflect.TypeFor[post.Ref](), reflect.TypeFor[refSchema]())
	return config
}

// refSchema describes post.Ref, whose JSON is not its fields.
type refSchema struct{}

func (refSchema) Schema(huma.Registry) *huma.Schema {
	return idOr(&huma.Schema{Ref: schemaPrefix + "Post"})
}

func idOr(object *huma.Schema) *huma.Schema {
	return &huma.Schema{OneOf: []*huma.Schema{{Type: huma.TypeString, Description: "The id alone."}, object}}
}

func schemaOf[T any](s *Server) *huma.Schema {
	return s.huma.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[T](), true, "")
}

// sentPostSchema describes a post on its way in, where less is required.
func (s *Server) sentPostSchema(required ...string) *huma.Schema {
	stored := s.huma.OpenAPI().Components.Schemas.SchemaFromRef(schemaOf[post.Post](s).Ref)
	sent := &huma.Schema{Type: huma.TypeObject, Required: required, Properties: maps.Clone(stored.Properties)}
	sent.Properties["author"] = idOr(schemaOf[post.Author](s))
	return sent
}

func content(mediaType string, schema *huma.Schema) map[string]*huma.MediaType {
	return map[string]*huma.MediaType{mediaType: {Schema: schema}}
}

func jsonReply(description string, schema *huma.Schema) *huma.Response {
	return &huma.Response{Description: description, Content: content("application/json", schema)}
}

func param(in, name, kind, description string) *huma.Param {
	return &huma.Param{In: in, Name: name, Required: in == "path", Description: description, Schema: &huma.Schema{Type: kind}}
}

// document adds an operation that huma does not handle.
func (s *Server) document(op *huma.Operation) {
	op.Responses["default"] = &huma.Response{Description: "Error", Content: content(problemType, schemaOf[problem](s))}
	s.huma.OpenAPI().AddOperation(op)
}

func (s *Server) addOpenAPIRoute() {
	op := operation("get-openapi", "GET /openapi.json", "Describe this API")
	op.Responses = map[string]*huma.Response{"200": jsonReply("This document.", &huma.Schema{Type: huma.TypeObject})}
	document := sync.OnceValues(func() ([]byte, error) {
		// Replies may gain fields. The schemas are copied, as huma checks requests against the originals.
		spec := *s.huma.OpenAPI()
		open := huma.NewMapRegistry(schemaPrefix, huma.DefaultSchemaNamer)
		for name, schema := range spec.Components.Schemas.Map() {
			copied := *schema
			if !strings.HasSuffix(name, "Request") {
				copied.AdditionalProperties = nil
			}
			open.Map()[name] = &copied
		}
		spec.Components = &huma.Components{Schemas: open, SecuritySchemes: spec.Components.SecuritySchemes}
		return spec.MarshalJSON()
	})
	s.handleRaw(route{Operation: op, open: true}, func(w http.ResponseWriter, _ *http.Request) error {
		data, err := document()
		if err != nil {
			return fmt.Errorf("writing the OpenAPI document: %w", err)
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(data) // the client has gone
		return nil
	})
}
