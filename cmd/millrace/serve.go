package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net/netip"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/language"

	"github.com/millrace/millrace/internal/base/outbound"
	"github.com/millrace/millrace/internal/cli"
	"github.com/millrace/millrace/internal/server"
	"github.com/millrace/millrace/internal/timeline"
)

type serveCmd struct {
	Data            string        `default:"${data}" placeholder:"DIR" help:"Folder for all that the server keeps (default: ${default})."`
	Listen          string        `default:"127.0.0.1:8750" placeholder:"HOST:PORT" help:"Address to serve HTTP on (default: ${default})."`
	TLSCert         string        `name:"tls-cert" placeholder:"FILE" help:"A certificate with its chain, in PEM, to serve HTTPS with. A renewed one is picked up without a restart."`
	TLSKey          string        `name:"tls-key" placeholder:"FILE" help:"The certificate's private key, in PEM."`
	PublicURL       string        `placeholder:"URL" help:"Where others reach this server, for sign-in and comments' pages (default: the address that it listens on)."`
	TrustedProxy    []string      `placeholder:"CIDR" help:"A proxy whose X-Forwarded-For header gives the client's address. May be repeated."`
	AdminKey        string        `placeholder:"KEY" help:"The key that may do everything. Without one, the first start makes one and keeps it in DIR/admin.key."`
	Retention       time.Duration `default:"24h" help:"How long streams can be replayed."`
	RetentionSize   byteSize      `default:"10GiB" help:"The most disk that the log may take. Past it, the oldest events go early."`
	DiskReserve     byteSize      `default:"512MiB" help:"Refuse writes while less of the disk than this is free."`
	Archive         string        `placeholder:"URL" help:"Where old posts go: a folder, or s3://BUCKET/PREFIX?endpoint=URL (default: DIR/archive)."`
	ArchiveAfter    time.Duration `default:"720h" help:"The age at which posts move to the archive. 0 means never."`
	Rebuild         bool          `help:"Once, after the database is lost and if there is no backup: fill a new one from what is left of the log."`
	QueueMemory     byteSize      `default:"1GiB" help:"The most memory for the queues of home timelines."`
	CacheMemory     byteSize      `default:"512MiB" help:"The most memory for cached posts and follows."`
	QueueEntries    int           `default:"800" help:"The most keys in one home's queue. Older pages come from the store."`
	QueueAge        time.Duration `default:"168h" help:"How long keys, and queues that nobody reads, stay in memory."`
	FanoutLimit     int           `default:"10000" help:"Users and feeds with more followers than this are merged in when a home is read."`
	UserWrites      int           `default:"300" help:"How many posts, reactions and other changes one user's tokens may make in a minute."`
	OutboundAllow   []string      `placeholder:"CIDR" help:"A private, loopback or link-local range that the server may make requests to. May be repeated."`
	ReaderCountries []string      `placeholder:"CODE" help:"All the countries that readers are in, such as US,CA. What X withholds only elsewhere is then shown."`
	LogLevel        slog.Level    `default:"info" help:"debug, info, warn or error."`
	LogFormat       string        `default:"auto" enum:"auto,text,json" help:"text, json, or auto: text at a terminal."`
	clusterFlags
	linkFlags
	demoFlags
}

type byteSize uint64

func (b *byteSize) UnmarshalText(text []byte) error {
	size, err := humanize.ParseBytes(string(text))
	*b = byteSize(size)
	if err != nil {
		return errors.New("write a size such as 500MB or 10GiB")
	}
	return nil
}

func (s *serveCmd) Validate() error {
	if s.Retention < time.Second || s.RetentionSize < 1<<20 {
		return errors.New("--retention must be at least 1s, and --retention-size at least 1MiB")
	}
	badMemory := min(s.QueueMemory, s.CacheMemory) == 0 || max(s.QueueMemory, s.CacheMemory) > math.MaxInt
	badLimits := s.QueueEntries < 1 || s.FanoutLimit < 1 || s.QueueAge <= 0
	if s.ArchiveAfter < 0 || badMemory || badLimits {
		return errors.New("--archive-after cannot be negative, " +
			"and the limits of queues, the cache and the fan-out must be above zero")
	}
	if s.UserWrites < 1 {
		return errors.New("--user-writes must be at least 1")
	}
	for i, code := range s.ReaderCountries {
		region, err := language.ParseRegion(strings.TrimSpace(code))
		if err != nil || !region.Canonicalize().IsCountry() {
			return fmt.Errorf("--reader-countries: %q is not a country's code; write one like US or DE", code)
		}
		s.ReaderCountries[i] = region.Canonicalize().String()
	}
	return errors.Join(s.checkLinks(), s.checkCluster())
}

func parseRanges(flag string, texts []string) ([]netip.Prefix, error) {
	var ranges []netip.Prefix
	for _, text := range texts {
		prefix, err := outbound.ParseRange(text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", flag, err)
		}
		ranges = append(ranges, prefix)
	}
	return ranges, nil
}

func (s *serveCmd) Run(ctx context.Context, t cli.Terminal) error {
	options := &slog.HandlerOptions{Level: s.LogLevel}
	logger := slog.New(slog.NewJSONHandler(t.Err, options))
	if s.LogFormat == "text" || s.LogFormat == "auto" && cli.IsTerminal(t.Err) {
		logger = slog.New(slog.NewTextHandler(t.Err, options))
	}
	allowed, err := parseRanges("--outbound-allow", s.OutboundAllow)
	if err != nil {
		return err
	}
	proxies, err := parseRanges("--trusted-proxy", s.TrustedProxy)
	if err != nil {
		return err
	}
	ctx = untilSignal(ctx)
	go steerCollector(ctx)
	return s.serve(ctx, t, server.Config{
		Databases:       s.Database,
		Cluster:         s.cluster(),
		DataDir:         s.Data,
		Listen:          s.Listen,
		PublicURL:       s.PublicURL,
		TrustedProxies:  proxies,
		TLSCert:         s.TLSCert,
		TLSKey:          s.TLSKey,
		AdminKey:        s.AdminKey,
		Retention:       s.Retention,
		RetentionBytes:  uint64(s.RetentionSize),
		DiskReserve:     uint64(s.DiskReserve),
		Version:         version(),
		Logger:          logger,
		Console:         t.Out,
		Links:           s.links(),
		OutboundAllow:   allowed,
		ReaderCountries: s.ReaderCountries,
		UserWrites:      s.UserWrites,
		Archive:         s.Archive,
		Rebuild:         s.Rebuild,
		ArchiveAfter:    s.ArchiveAfter,
		Timelines: server.TimelineConfig{
			Config:        timeline.Config{CacheBytes: int(s.CacheMemory)},
			QueueEntries:  s.QueueEntries,
			QueueBytes:    int(s.QueueMemory),
			QueueAge:      s.QueueAge,
			MostFollowers: s.FanoutLimit,
		},
	})
}
