// Package identity lets people prove who they are on another service, by OpenID Connect or OAuth 2.
// It keeps no token of theirs: a provider is asked once who signed in. Package graph records who owns an identity.
package identity

import (
	"regexp"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/base/outbound"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// Service manages providers, sign-ins and sessions. All of its state is in SQL.
type Service struct {
	DB       *sqldb.DB
	Users    *graph.Manager
	Outbound *outbound.Client
	// PublicURL is where providers send people back to.
	PublicURL string
	Now       func() time.Time
}

var providerName = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]{0,63}$`)

// ProviderName returns the canonical spelling of a provider's name.
func ProviderName(name string) (string, error) {
	lower := strings.ToLower(strings.TrimSpace(name))
	if !providerName.MatchString(lower) {
		return "", fault.New(fault.Invalid, "invalid_provider",
			"%s cannot name a provider; use up to 64 letters, digits, dots, hyphens and underscores", input.Quote(name))
	}
	if lower == "twitter" {
		return "x", nil
	}
	return lower, nil
}

// barePrefixes lists the providers whose ids are used as author ids unchanged, and how those must start. That keeps them
// from colliding with another provider's ids or the app's own.
var barePrefixes = map[string]string{"bluesky": "did:", "mastodon": "https://"}

// Of returns an identity with no owner yet. Its author's id is the one that the network's posts have when they are
// ingested.
func Of(provider, subject, name string) (i graph.Identity, err error) {
	if provider, err = ProviderName(provider); err != nil {
		return i, err
	}
	i = graph.Identity{Author: provider + ":" + subject, Provider: provider, Subject: subject}
	prefix, bare := barePrefixes[provider]
	switch {
	case subject == "":
		return i, fault.New(fault.Invalid, "invalid_identity", "the identity is empty")
	case bare && !strings.HasPrefix(subject, prefix):
		return i, fault.New(fault.Invalid, "invalid_identity", "an identity on %s starts with %s", provider, prefix)
	case bare:
		i.Author = subject
	case provider == "x":
		i.Author = "twitter:" + subject
	}
	if err := input.CheckID("the identity", i.Author); err != nil {
		return i, input.Refusal("invalid_identity", err)
	}
	letters := []rune(strings.Join(strings.Fields(strings.ReplaceAll(name, "\x00", "")), " "))
	i.Name = string(letters[:min(len(letters), 100)])
	return i, nil
}
