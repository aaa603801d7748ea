package router

import (
	"fmt"
	"net/http"
	"reflect"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	json "github.com/go-json-experiment/json/v1"

	"github.com/millrace/millrace/internal/api/openapi"
	"github.com/millrace/millrace/internal/api/respond"
	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/wire"
	"github.com/millrace/millrace/post"
)

func humaConfig(version string) huma.Config {
	config := huma.DefaultConfig("Millrace", version)
	config.Info.Description = "A self-hosted engine for real-time social feeds. " +
		"Ignore fields and event types that you do not know."
	config.OpenAPIPath = ""
	config.DocsPath = ""
	config.SchemasPath = ""
	config.CreateHooks = nil
	format := huma.Format{Marshal: respond.Marshal, Unmarshal: json.Unmarshal}
	config.Formats = map[string]huma.Format{"application/json": format, "json": format}
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{
		"bearer": {Type: "http", Scheme: "bearer"},
		"basic":  {Type: "http", Scheme: "basic", Description: "The key is the password; the user name is ignored."},
		"token":  {Type: "apiKey", In: "query", Name: "token", Description: "A user token, here or as a bearer token."},
	}
	config.Components.Schemas.RegisterTypeAlias(reflect.TypeFor[post.Ref](), reflect.TypeFor[refSchema]())
	for sent, schema := range wire.Aliases() {
		config.Components.Schemas.RegisterTypeAlias(sent, schema)
	}
	return config
}

// refSchema describes post.Ref, whose JSON is not its fields.
type refSchema struct{}

func (refSchema) Schema(huma.Registry) *huma.Schema {
	return openapi.IDOr(openapi.Named("CarriedPost"))
}

// SchemaOf adds a type to the OpenAPI document, and returns a reference to it.
func SchemaOf[T any](s *Router) *huma.Schema {
	return s.huma.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[T](), true, "")
}

// OpenAPI returns the document that the routes add themselves to.
func (s *Router) OpenAPI() *huma.OpenAPI { return s.huma.OpenAPI() }

// document adds an operation that huma does not handle.
func (s *Router) document(op *huma.Operation) {
	s.describeErrors(op)
	s.huma.OpenAPI().AddOperation(op)
}

func (s *Router) describeErrors(op *huma.Operation) {
	op.Responses["default"] = &huma.Response{
		Description: "Error",
		Content:     route.Content(respond.ProblemType, SchemaOf[respond.Problem](s)),
	}
}

func (s *Router) addOpenAPIRoute() {
	op := route.Operation("get-openapi", "GET /openapi.json", "Describe this API")
	op.Responses = map[string]*huma.Response{"200": route.JSONReply("This document.", &huma.Schema{Type: huma.TypeObject})}
	document := sync.OnceValues(func() ([]byte, error) { return openapi.Write(s.OpenAPI(), s.OwnEventTypes) })
	s.HandleRaw(route.Route{Operation: op, Open: true}, func(w http.ResponseWriter, _ *http.Request) error {
		data, err := document()
		if err != nil {
			return fmt.Errorf("writing the OpenAPI document: %w", err)
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(data) // the client has gone
		return nil
	})
}
