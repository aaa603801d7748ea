package e2e_test

var backupAccess = map[string]string{
	"GET /v1/backup": "admin", "GET /v1/export/posts": "admin", "GET /v1/export/follows": "admin", "GET /v1/export/rules": "admin",
	"GET /v1/export/users": "admin", "POST /v1/import/users": "admin",
}
