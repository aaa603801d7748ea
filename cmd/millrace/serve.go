package main

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/millrace/millrace/internal/app"
	"github.com/millrace/millrace/internal/command"
)

type serveCmd struct {
	Data          string        `default:"${data}" placeholder:"DIR" help:"Folder for all that the server keeps (default: ${default})."`
	Listen        string        `default:"127.0.0.1:8750" placeholder:"HOST:PORT" help:"Address to serve HTTP on (default: ${default})."`
	AdminKey      string        `placeholder:"KEY" help:"The key that may do everything. Without one, the first start makes one and keeps it in DIR/admin.key."`
	Retention     time.Duration `default:"24h" help:"How long streams can be replayed."`
	RetentionSize byteSize      `default:"10GiB" help:"The most disk that the log may take. Past it, the oldest events go early."`
	DiskReserve   byteSize      `default:"512MiB" help:"Refuse writes while less of the disk than this is free."`
	LogLevel      slog.Level    `default:"info" help:"debug, info, warn or error."`
	LogFormat     string        `default:"auto" enum:"auto,text,json" help:"text, json, or auto: text at a terminal."`
}

type byteSize uint64

func (b *byteSize) UnmarshalText(text []byte) error {
	size, err := humanize.ParseBytes(string(text))
	if *b = byteSize(size); err != nil {
		return errors.New("write a size such as 500MB or 10GiB")
	}
	return nil
}

func (s *serveCmd) Validate() error {
	if s.Retention < time.Second || s.RetentionSize < 1<<20 {
		return errors.New("--retention must be at least 1s, and --retention-size at least 1MiB")
	}
	return nil
}

func (s *serveCmd) Run(ctx context.Context, t command.Terminal) error {
	options := &slog.HandlerOptions{Level: s.LogLevel}
	logger := slog.New(slog.NewJSONHandler(t.Err, options))
	if s.LogFormat == "text" || s.LogFormat == "auto" && command.IsTerminal(t.Err) {
		logger = slog.New(slog.NewTextHandler(t.Err, options))
	}
	return app.Serve(untilSignal(ctx), app.Config{
		DataDir: s.Data, Listen: s.Listen, AdminKey: s.AdminKey, Retention: s.Retention, RetentionBytes: uint64(s.RetentionSize),
		DiskReserve: uint64(s.DiskReserve), Version: version(), Logger: logger, Console: t.Out,
	}, func(string) {})
}
