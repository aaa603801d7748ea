package api

import (
	"maps"

	"github.com/danielgtaylor/huma/v2"

	"github.com/millrace/millrace/internal/api/router"
	"github.com/millrace/millrace/post"
)

// sentPostSchema describes a post on its way in, where less is required.
func (s *Server) sentPostSchema(required ...string) *huma.Schema {
	stored := s.OpenAPI().Components.Schemas.SchemaFromRef(router.SchemaOf[post.Post](s.Router).Ref)
	sent := &huma.Schema{Type: huma.TypeObject, Required: required, Properties: maps.Clone(stored.Properties)}
	sent.Properties["author"] = router.IDOr(router.SchemaOf[post.Author](s.Router))
	return sent
}
