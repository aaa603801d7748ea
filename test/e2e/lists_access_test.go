package e2e_test

var listAccess = map[string]string{
	"GET /v1/lists":                          "streams",
	"GET /v1/lists/{list}":                   "streams",
	"PUT /v1/lists/{list}":                   "streams",
	"PATCH /v1/lists/{list}":                 "streams",
	"DELETE /v1/lists/{list}":                "streams",
	"GET /v1/streams/{name}/lists":           "streams",
	"GET /v1/streams/{name}/lists/{list}":    "streams",
	"PUT /v1/streams/{name}/lists/{list}":    "streams",
	"PATCH /v1/streams/{name}/lists/{list}":  "streams",
	"DELETE /v1/streams/{name}/lists/{list}": "streams",
}
