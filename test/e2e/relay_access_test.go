package e2e_test

var relayAccess = map[string]string{
	"POST /api/sendcomment.{format}": "comments", "POST /api/sendcommentas.{format}": "partner",
	"GET /api/commentstatus.{format}": "comments partner", "POST /api/reportcomment.{format}": "comments partner",
	"GET /v1/comments": "admin", "GET /v1/comments/counts": "admin", "POST /v1/comments/{id}/retry": "admin",
	"GET /v1/comments/{id}": "admin", "PATCH /v1/comments/{id}": "admin", "DELETE /v1/comments/{id}": "admin",
	"POST /v1/comments/{id}/undo": "admin",
	"GET /v1/relay/accounts":      "admin", "PATCH /v1/relay/accounts/{user}": "admin", "GET /v1/keys/{id}": "admin", "PATCH /v1/keys/{id}": "admin",
	"GET /v1/relay/examples": "admin", "POST /v1/relay/examples": "admin", "GET /v1/relay/settings": "admin",
	"PUT /v1/relay/settings": "admin",
	"GET /v1/sites":          "admin", "PUT /v1/sites/{name}": "admin", "DELETE /v1/sites/{name}": "admin",
	"GET /v1/providers": "admin", "PUT /v1/providers/{name}": "admin", "DELETE /v1/providers/{name}": "admin",
	"GET /v1/users/{user}/identities": "timelines", "POST /v1/users/{user}/sign-in": "timelines",
	"PUT /v1/users/{user}/identities/{provider}/{identity}": "admin", "DELETE /v1/users/{user}/identities/{provider}/{identity}": "timelines",
}
