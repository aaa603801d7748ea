package app

import (
	"github.com/nats-io/nats.go/jetstream"

	"github.com/millrace/millrace/internal/database"
)

func (e *engine) openBackups(*database.DB, jetstream.JetStream) {}
