package api

import (
	"context"
	"errors"
	"time"

	"github.com/millrace/millrace/internal/api/wire"
	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/relay"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/reactions"
)

type exportedHandle struct {
	Handle string    `json:"handle"`
	Since  time.Time `json:"since,omitzero"`
	Until  time.Time `json:"until,omitzero"`
}

// exportedRelation is from User to the user or the feed that it names.
type exportedRelation struct {
	User    string    `json:"user"`
	Target  string    `json:"target,omitempty"`
	Feed    string    `json:"feed,omitempty"`
	Since   time.Time `json:"since"`
	Reposts *bool     `json:"reposts,omitempty"`
	Replies *bool     `json:"replies,omitempty"`
}

func (s *Server) exportProfiles(ctx context.Context, authors []string, out *UserLines) error {
	for _, author := range authors {
		user, err := s.Users.User(ctx, author)
		if err != nil {
			return err
		}
		if err := WriteUserLine(out, "profile", wire.User(user)); err != nil {
			return err
		}
		if err := s.exportHandles(ctx, author, out); err != nil {
			return err
		}
	}
	identities, err := s.Users.Identities(ctx, authors[0])
	for _, identity := range identities {
		if err := WriteUserLine(out, "identity", wire.IdentityOf(identity)); err != nil {
			return err
		}
	}
	return err
}

func (s *Server) exportHandles(ctx context.Context, user string, out *UserLines) error {
	tenures, err := s.Users.TenuresOfUser(ctx, user)
	for _, tenure := range tenures {
		handle := exportedHandle{Handle: tenure.Handle}
		if tenure.Since != 0 {
			handle.Since = tenure.Since.Time()
		}
		if tenure.Until != eventlog.MaxKey {
			handle.Until = tenure.Until.Time()
		}
		if err := WriteUserLine(out, "handle", handle); err != nil {
			return err
		}
	}
	return err
}

// exportRelations leaves out who mutes or blocks the user, which is those others' secret.
func (s *Server) exportRelations(ctx context.Context, authors []string, out *UserLines) error {
	names := map[graph.Kind]string{graph.Follow: "follow", graph.Request: "follow_request", graph.Mute: "mute",
		graph.Block: "block"}
	for _, author := range authors {
		err := s.Users.ExportRelationsFrom(ctx, author, func(r graph.Relation) error {
			described := s.describeRelation(r)
			line := exportedRelation{User: author, Since: described.Since, Reposts: described.Reposts, Replies: described.Replies}
			if r.Other.Kind() == poststore.Named {
				line.Feed = r.Other.Name()
			} else {
				line.Target = r.Other.Name()
			}
			return WriteUserLine(out, names[r.Kind], line)
		})
		if err != nil {
			return err
		}
		err = s.Users.ExportFollowers(ctx, author, func(r graph.Relation) error {
			return WriteUserLine(out, "follower", exportedRelation{
				User:   r.Other.Name(),
				Target: author,
				Since:  r.Since.Time(),
			})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Server) exportOwnPosts(ctx context.Context, authors []string, out *UserLines) error {
	return s.Posts.ExportBy(ctx, authors, func(p *poststore.Stored, hidden bool) error {
		if hidden {
			return out.WriteJSON("hidden_post", p.Body)
		}
		return out.WriteJSON("post", p.Body)
	})
}

func (s *Server) exportOwnReactions(ctx context.Context, authors []string, out *UserLines) error {
	if err := s.Reactions.Stage.SyncAll(ctx); err != nil {
		return err
	}
	return s.Reactions.ExportBy(ctx, authors, func(r *reactions.Reaction) error {
		return out.WriteJSON("reaction", appendReactionLine(nil, r))
	})
}

func (s *Server) exportMembership(ctx context.Context, authors []string, out *UserLines) error {
	for _, author := range authors {
		member, err := s.Spotlight.Member(ctx, author)
		if err == nil {
			err = WriteUserLine(out, "spotlight_member", wire.MemberOf(member))
		}
		if refusal, refused := errors.AsType[*fault.Error](err); err != nil && (!refused || refusal.Kind != fault.NotFound) {
			return err
		}
		if err := s.exportEntries(ctx, author, out); err != nil {
			return err
		}
	}
	return nil
}

func (s *Server) exportEntries(ctx context.Context, user string, out *UserLines) error {
	for after := ""; ; {
		entries, err := s.Spotlight.Entries(ctx, user, after, exportStep)
		for _, entry := range entries {
			if err := WriteUserLine(out, "spotlight_entry", wire.Entry(entry)); err != nil {
				return err
			}
			after = entry.ID
		}
		if len(entries) < exportStep {
			return err
		}
	}
}

type exportedReport struct {
	Comment string `json:"comment"`
}

type exportedRelayAccount struct {
	DisabledAt time.Time `json:"disabled_at,omitzero"`
	// Terms are those that the user accepted, for the developer's key with the id Key.
	Terms string `json:"terms,omitempty"`
	Key   string `json:"key_id,omitempty"`
}

func (s *Server) exportRelayAccount(ctx context.Context, authors []string, out *UserLines) error {
	disabled, err := s.Relay.Disabled(ctx, authors[0])
	if err != nil {
		return err
	}
	account := exportedRelayAccount{DisabledAt: disabled[authors[0]]}
	if key := s.Keys.OfDeveloper(authors...); key != nil {
		account.Terms = key.Terms
		account.Key = key.ID
	}
	if account != (exportedRelayAccount{}) {
		if err := WriteUserLine(out, "relay_account", account); err != nil {
			return err
		}
	}
	for _, author := range authors {
		reported, err := s.Relay.ReportsBy(ctx, author)
		if err != nil {
			return err
		}
		for _, id := range reported {
			if err := WriteUserLine(out, "report", exportedReport{id}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Server) exportComments(ctx context.Context, authors []string, out *UserLines) error {
	for below := ""; ; {
		comments, err := s.Relay.List(ctx, relay.States(), authors[0], below, exportStep)
		for _, c := range comments {
			if err := WriteUserLine(out, "comment", describeComment(c)); err != nil {
				return err
			}
			below = c.ID
		}
		if len(comments) < exportStep {
			return err
		}
	}
}
