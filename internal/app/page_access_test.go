package app_test

// pageAccess has the routes that are not in the OpenAPI document.
var pageAccess = map[string]string{
	"GET /comments/{id}": "anyone", "GET /account": "anyone", "GET /account/enter": "anyone", "POST /account/sign-out": "anyone",
	"POST /account/start/{provider}": "anyone", "GET /account/callback/{provider}": "anyone",
	"POST /account/unlink": "session", "POST /account/key": "session",
}
