package main

import (
	"cmp"
	"context"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/internal/cli"
	"github.com/millrace/millrace/internal/server"
)

// connection holds the flags of every command that calls a server.
type connection struct {
	URL    string    `default:"http://127.0.0.1:8750" help:"The server."`
	Key    string    `help:"A key for it. For a server on this machine, the default is the admin.key in its data folder."`
	CACert trustFile `name:"ca-cert" placeholder:"FILE" help:"For a server with a private certificate: that, or its authority's, in PEM."`
}

// thisMachine matches the only URLs to which the admin key is sent by default.
var thisMachine = regexp.MustCompile(`^(https?://)?(127\.0\.0\.1|localhost|\[::1\])(:\d+)?/?$`)

func (s connection) client() client.Client {
	if s.Key == "" && thisMachine.MatchString(s.URL) {
		data := cmp.Or(os.Getenv("MILLRACE_DATA"), defaultData)
		saved, _ := os.ReadFile(filepath.Join(data, server.AdminKeyFile)) // without it, the server asks for a key
		s.Key = cmp.Or(os.Getenv("MILLRACE_ADMIN_KEY"), string(saved))
	}
	return client.Client{URL: s.URL, Key: strings.TrimSpace(s.Key), HTTP: s.CACert.client}
}

type statsCmd struct{ connection }

func (s *statsCmd) Run(ctx context.Context, t cli.Terminal) error {
	return cli.Request(ctx, t, s.client(), http.MethodGet, client.Path("stats"), cli.NoBody)
}
