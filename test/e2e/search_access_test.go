package e2e_test

var searchAccess = map[string]string{
	"GET /v1/search":              "streams timelines token user:viewer",
	"GET /v1/search/counts":       "streams timelines",
	"GET /2/tweets/search/recent": "streams timelines",
	"GET /2/tweets/search/all":    "streams timelines",
	"GET /2/tweets/counts/recent": "streams timelines",
	"GET /2/tweets/counts/all":    "streams timelines",
}
