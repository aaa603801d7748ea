package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/internal/codec/atproto"
)

// BlueskyAccount says how to log in to Bluesky.
type BlueskyAccount struct {
	PDS, Handle string
	// Password is asked for if it is empty.
	Password string
}

// Publication is a feed as Bluesky is to show it. What is left empty stays as it is, or takes its default.
type Publication struct {
	Feed, Name, Rank, DisplayName, Description string
	// Avatar is the path of a picture.
	Avatar string
}

// PublishFeed has the server generate a feed, and writes the record that tells Bluesky of it.
func PublishFeed(ctx context.Context, t Terminal, server client.Client, account BlueskyAccount, p Publication) error {
	before, err := server.ChangeFeed(ctx, p.Feed, client.FeedChange{})
	if err != nil {
		return err
	}
	settings := *cmp.Or(before.Bluesky, new(client.BlueskyFeed))
	settings.Name = cmp.Or(p.Name, settings.Name, p.Feed)
	settings.Rank = cmp.Or(p.Rank, settings.Rank)
	if p.Rank == "none" {
		settings.Rank = ""
	}
	if !atproto.IsRecordKey(settings.Name) {
		return fmt.Errorf("%.40q cannot be part of a feed's address on Bluesky. Give a --name of letters, digits and hyphens",
			settings.Name)
	}
	if err := (&atproto.Generator{
		DisplayName: cmp.Or(p.DisplayName, "-"),
		Description: p.Description,
	}).CheckTexts(); err != nil {
		return err
	}
	avatar, avatarType, err := readAvatar(p.Avatar)
	if err != nil {
		return err
	}
	pds, err := parsePDS(account.PDS)
	if err != nil {
		return err
	}
	session, err := account.logIn(ctx, t, pds)
	if err != nil {
		return err
	}
	record, err := session.generator(ctx, settings.Name)
	if err != nil {
		return fmt.Errorf("reading the feed's record at %s: %w", pds.Host, err)
	}
	if err := p.fill(&record, settings.Name); err != nil {
		return err
	}

	settings.Publisher = session.DID
	after, err := server.ChangeFeed(ctx, p.Feed, client.FeedChange{Bluesky: &settings})
	if err != nil {
		return err
	}
	record.Service = after.Bluesky.Service
	if !isLoopback(pds.Hostname()) {
		err = checkReachable(after.Bluesky.Endpoint)
	}
	if err == nil && avatar != nil {
		record.Avatar, err = session.upload(ctx, avatarType, avatar)
	}
	if err == nil {
		err = session.putGenerator(ctx, settings.Name, &record)
	}
	if err != nil {
		_, undoErr := server.ChangeFeed(ctx, p.Feed,
			client.FeedChange{Bluesky: before.Bluesky, Unpublish: before.Bluesky == nil})
		return errors.Join(fmt.Errorf("publishing at %s: %w", pds.Host, err), undoErr)
	}
	t.notef("Published. Open https://bsky.app/profile/%s/feed/%s", session.DID, settings.Name)
	_, err = fmt.Fprintln(t.Out, after.Bluesky.URI)
	return err
}

// fill lays the publication over a record, which may be new.
func (p *Publication) fill(record *atproto.Generator, name string) error {
	record.Type = atproto.Generators
	record.CreatedAt = cmp.Or(record.CreatedAt, time.Now().UTC().Format(time.RFC3339))
	record.DisplayName = cmp.Or(p.DisplayName, record.DisplayName, name)
	if p.Description != "" && p.Description != record.Description {
		record.Description = p.Description
		record.Facets = nil
	}
	if err := record.CheckTexts(); err != nil {
		return fmt.Errorf("%w. Give a shorter --display-name", err)
	}
	return nil
}

func readAvatar(path string) (picture []byte, mediaType string, err error) {
	if path == "" {
		return nil, "", nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, "", err
	}
	defer file.Close()
	if picture, err = io.ReadAll(io.LimitReader(file, atproto.MaxAvatarBytes+1)); err != nil {
		return nil, "", err
	}
	mediaType, err = atproto.AvatarType(picture)
	return picture, mediaType, err
}

// checkReachable refuses a server's address from which Bluesky would never get a feed.
func checkReachable(endpoint string) error {
	u, err := url.Parse(endpoint)
	if err != nil {
		return err
	}
	_, notAnIP := netip.ParseAddr(u.Hostname())
	hasName := notAnIP != nil && strings.Contains(u.Hostname(), ".")
	if u.Scheme != "https" || cmp.Or(u.Port(), "443") != "443" || u.Path != "" || !hasName {
		return fmt.Errorf("the server's public address is %s, and Bluesky needs HTTPS at a domain name, with no port or path. "+
			"Start the server with --public-url https://feeds.example.com", endpoint)
	}
	return nil
}

// UnpublishFeed deletes a feed's record on Bluesky, and has the server stop generating it.
func UnpublishFeed(ctx context.Context, t Terminal, server client.Client, account BlueskyAccount, feed string) error {
	settings, err := server.ChangeFeed(ctx, feed, client.FeedChange{})
	if err != nil {
		return err
	}
	if settings.Bluesky == nil {
		return fmt.Errorf("the feed %.40q is not published", feed)
	}
	pds, err := parsePDS(account.PDS)
	if err != nil {
		return err
	}
	session, err := account.logIn(ctx, t, pds)
	if err != nil {
		return err
	}
	if session.DID != settings.Bluesky.Publisher {
		return fmt.Errorf("the feed was published by %s, and that account is %s", settings.Bluesky.Publisher, session.DID)
	}
	if err := session.deleteGenerator(ctx, settings.Bluesky.Name); err != nil {
		return fmt.Errorf("deleting the feed's record at %s: %w", pds.Host, err)
	}
	_, err = server.ChangeFeed(ctx, feed, client.FeedChange{Unpublish: true})
	return err
}

func (a BlueskyAccount) logIn(ctx context.Context, t Terminal, pds *url.URL) (*pdsSession, error) {
	if a.Password != "" {
		return logIn(ctx, pds, a.Handle, a.Password)
	}
	keyboard, ok := t.In.(*os.File)
	if !ok || !IsTerminal(keyboard) {
		return nil, errors.New("set MILLRACE_PASSWORD to an app password of that account")
	}
	t.notef("Type an app password of %s. It is not shown or saved.", a.Handle)
	typed, err := term.ReadPassword(int(keyboard.Fd()))
	if err != nil {
		return nil, err
	}
	return logIn(ctx, pds, a.Handle, string(typed))
}
