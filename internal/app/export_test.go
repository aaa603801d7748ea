package app

import (
	"context"
	"net"

	"github.com/millrace/millrace/internal/database"
	"github.com/millrace/millrace/internal/eventlog"
)

// ServeOn is Serve on a database and a NATS server that the test provides.
func ServeOn(ctx context.Context, c Config, db *database.DB, js eventlog.Streams, ready func(url string)) error {
	c.fillDefaults()
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", c.Listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	c.PublicURL = "http://" + listener.Addr().String()
	e, err := openEngine(ctx, &c, db, js, c.AdminKey)
	if err != nil {
		return err
	}
	return e.serve(ctx, listener, ready)
}
