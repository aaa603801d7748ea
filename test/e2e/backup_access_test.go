package e2e_test

var backupAccess = map[string]string{
	"GET /v1/backup": "admin", "GET /v1/export/posts": "admin", "GET /v1/export/follows": "admin", "GET /v1/export/rules": "admin",
}
