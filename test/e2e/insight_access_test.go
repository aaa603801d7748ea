package e2e_test

var insightAccess = map[string]string{
	"GET /v1/insight/nodes": "admin", "GET /v1/insight/history": "admin", "GET /v1/insight/authors": "admin",
	"POST /v1/insight/try": "admin", "GET /v1/insight/rules": "admin", "GET /v1/insight/tail/{name}": "admin",
	"GET /v1/insight/countries": "admin", "GET /v1/insight/countries/{code}/districts": "admin",
	"GET /v1/insight/countries/{code}/blocks": "admin", "GET /v1/insight/posts": "admin",
}
