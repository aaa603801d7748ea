package export

import (
	"context"

	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/ingest"
	"github.com/millrace/millrace/internal/store/feeds"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/timeline/ranking"
)

// WriteUsers exports profiles and rankings, and all but follows that decides who may see a post.
// A handle's past holders come before its present one, and a hiding before the posts that it withholds.
func (e *Exporter) WriteUsers(ctx context.Context, emit func([]byte) error) error {
	w := userWriter{Exporter: e, emit: emit}
	if err := w.writeRankings(ctx); err != nil {
		return err
	}
	if err := w.writeFeeds(ctx); err != nil {
		return err
	}
	if err := e.Users.ExportTenures(ctx, w.writeTenure); err != nil {
		return err
	}
	if err := w.writeProfiles(ctx); err != nil {
		return err
	}
	if err := e.Users.ExportIdentities(ctx, w.writeIdentity); err != nil {
		return err
	}
	if err := e.Users.ExportMutesAndBlocks(ctx, w.writeRelation); err != nil {
		return err
	}
	if err := e.Posts.EachAnnotation(ctx, w.writeAnnotation); err != nil {
		return err
	}
	if err := e.Intake.EachAlias(ctx, w.writeAlias); err != nil {
		return err
	}
	const withheld = poststore.Deleted | poststore.Hidden | poststore.ProtectedByChoice
	err := e.Posts.EachRestricted(ctx, withheld, func(page []poststore.Restricted) error {
		return w.writeRestricted(ctx, page)
	})
	if err != nil || !w.anyHidden {
		return err
	}
	_, err = e.writePosts(ctx, true, func(content []byte) error {
		return w.write(native.UserLine{Type: native.WithheldLine, Content: content})
	})
	return err
}

// userWriter is the state of one export of users.
type userWriter struct {
	*Exporter
	emit      func([]byte) error
	anyHidden bool
}

func (w *userWriter) write(line native.UserLine) error {
	encoded, err := line.Encode()
	if err != nil {
		return err
	}
	return w.emit(encoded)
}

func (w *userWriter) writeRankings(ctx context.Context) error {
	all, err := w.Rankings.List(ctx)
	for i := 0; i < len(all) && err == nil; i++ {
		if r := all[i]; r.Name != ranking.Top {
			err = w.write(native.UserLine{Type: native.RankingLine, Ranking: r.Name, Score: r.Score, DampAuthors: r.DampsAuthors})
		}
	}
	return err
}

func (w *userWriter) writeFeeds(ctx context.Context) error {
	for _, f := range w.Feeds.Declared() {
		if err := w.writeFeed(f); err != nil {
			return err
		}
	}
	return w.Feeds.ExportRemovals(ctx, func(r feeds.Removal) error {
		return w.write(native.UserLine{Type: native.FeedRemovalLine, Feed: r.Feed, Post: r.Post, Repost: r.Repost})
	})
}

func (w *userWriter) writeFeed(f feeds.Feed) error {
	line := native.UserLine{Type: native.FeedDisplayLine, Feed: f.Name, Pinned: f.Pinned}
	if f.Published() {
		line.Bluesky = (*native.BlueskyFeed)(f.Bluesky)
	}
	if f.Private {
		if err := w.write(native.UserLine{Type: native.PrivateFeedLine, Feed: f.Name}); err != nil {
			return err
		}
	}
	if f.Writable {
		if err := w.write(native.UserLine{Type: native.WritableFeedLine, Feed: f.Name}); err != nil {
			return err
		}
	}
	if len(line.Pinned) == 0 && line.Bluesky == nil {
		return nil
	}
	return w.write(line)
}

func (w *userWriter) writeTenure(t graph.Tenure) error {
	if t.Since.UnixMilli() == t.Until.UnixMilli() {
		return nil // no imported post can fall in it
	}
	line := native.UserLine{Type: native.HandleLine, Handle: t.Handle, User: t.User}
	if t.Since != 0 {
		line.Since = t.Since.Time()
	}
	if t.Until != eventlog.MaxKey {
		line.Until = t.Until.Time()
	}
	return w.write(line)
}

func (w *userWriter) writeProfiles(ctx context.Context) error {
	return w.Users.ExportProfiles(ctx, func(user string, profile []byte) error {
		return w.write(native.UserLine{Type: native.ProfileLine, User: user, Profile: profile})
	})
}

func (w *userWriter) writeIdentity(i graph.Identity, hiddenWithOwner bool) error {
	return w.write(native.UserLine{
		Type:            native.IdentityLine,
		User:            i.User,
		Author:          i.Author,
		Provider:        i.Provider,
		Identity:        i.Subject,
		Name:            i.Name,
		HiddenWithOwner: hiddenWithOwner,
	})
}

func (w *userWriter) writeRelation(c graph.Change, suspended []graph.Change) error {
	line := native.UserLine{Type: native.MuteLine, User: c.Owner, Target: c.Target.Name()}
	if c.Kind == graph.Block {
		line.Type = native.BlockLine
	}
	for _, follow := range suspended {
		line.Suspends = append(line.Suspends, native.SuspendedFollow{
			Follower: follow.Owner,
			Reposts:  follow.Options&graph.NoReposts == 0,
			Replies:  follow.Options&graph.NoReplies == 0,
		})
	}
	return w.write(line)
}

func (w *userWriter) writeAnnotation(m poststore.Annotation) error {
	switch m.Kind {
	case poststore.PostGeoScrubbed:
		return w.write(native.UserLine{Type: native.GeoScrubLine, Post: m.Subject})
	case poststore.UserGeoScrubbed:
		return w.write(native.UserLine{Type: native.GeoScrubLine, User: m.Subject, UpTo: m.Value})
	case poststore.UserLabels:
		labels := poststore.AccountLabels(m.Value).Names()
		return w.write(native.UserLine{Type: native.AccountLabelsLine, User: m.Subject, Labels: labels})
	default:
		return w.write(native.UserLine{Type: native.ReturnedUserLine, User: m.Subject})
	}
}

func (w *userWriter) writeAlias(a ingest.Alias) error {
	return w.write(native.UserLine{Type: native.AliasLine, Alias: a.Name, Value: a.Target})
}

func (w *userWriter) writeRestricted(ctx context.Context, page []poststore.Restricted) (err error) {
	for _, r := range page {
		if r.Restriction&poststore.ProtectedByChoice != 0 {
			w.anyHidden = true
			if err := w.write(native.UserLine{Type: native.PrivateUserLine, User: r.ID}); err != nil {
				return err
			}
		}
		if r.Restriction&(poststore.Deleted|poststore.Hidden) == 0 {
			continue
		}
		var line native.UserLine
		deleted := r.Restriction&poststore.Deleted != 0
		switch {
		case r.IsUser && deleted:
			line = native.UserLine{Type: native.ErasedUserLine, User: r.ID}
		case r.IsUser:
			line = native.UserLine{Type: native.HiddenUserLine, User: r.ID}
		case deleted:
			line = native.UserLine{Type: native.DeletedPostLine, Post: r.ID}
		default:
			line = native.UserLine{Type: native.HiddenPostLine, Post: r.ID}
		}
		if !deleted {
			w.anyHidden = true
			line.Reasons, err = w.Intake.ReasonsToHide(ctx, r.ID, r.IsUser)
			if err != nil {
				return err
			}
		}
		if err := w.write(line); err != nil {
			return err
		}
	}
	return nil
}
