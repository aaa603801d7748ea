package ingest

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/codec/network"
	"github.com/millrace/millrace/internal/codec/recordio"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/feeds"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/timeline/ranking"
)

// maxUnstoredHandles bounds what an import of users remembers between two waits for the store.
const maxUnstoredHandles = 10_000

// userImport is one import of users.
type userImport struct {
	*bulk
	records  network.Decoder
	rankings *ranking.Catalog
	// handles holds who took each handle since the store last caught up.
	handles map[string]string
	// hiding is set while hidings may be on their way to the log. protecting is likewise for accounts that go private, and
	// linking for identities on their way to the store.
	hiding, protecting, linking bool
}

// ImportUsers reads the lines of an export of users to the end of r, in constant memory, and returns once every list
// obeys them. Any error is an *Interrupted.
func (in *Intake) ImportUsers(ctx context.Context, r io.Reader, rankings *ranking.Catalog) (Result, error) {
	u := &userImport{
		bulk:     in.newBulk(Options{Import: true}),
		records:  network.Decoder{Format: network.Native},
		rankings: rankings,
		handles:  map[string]string{},
	}
	result, err := u.readAll(ctx, r, func(record recordio.Record) error {
		return u.count(ctx, record.Line, true, u.add(ctx, record))
	})
	if err != nil {
		return result, err
	}
	if err := in.stage.SyncAll(ctx); err != nil {
		return result, &Interrupted{Cause: err, NextLine: u.lastLine + 1}
	}
	return result, nil
}

func invalidLine(err error) error { return input.Refusal("invalid_request", err) }

func (u *userImport) add(ctx context.Context, record recordio.Record) error {
	if record.Err != nil {
		return invalidLine(record.Err)
	}
	line, err := native.DecodeUserLine(record.Data)
	if err != nil {
		return invalidLine(err)
	}
	switch line.Type {
	case native.ErasedUserLine:
		return u.addTombstone(ctx, record.Line, eventlog.UserErased, line.User)
	case native.DeletedPostLine:
		return u.addTombstone(ctx, record.Line, eventlog.PostDeleted, line.Post)
	case native.HiddenUserLine:
		return u.addHidden(ctx, record.Line, eventlog.UserHidden, line.User, line.Reasons)
	case native.HiddenPostLine:
		return u.addHidden(ctx, record.Line, eventlog.PostHidden, line.Post, line.Reasons)
	case native.AccountLabelsLine, native.GeoScrubLine, native.ReturnedUserLine:
		return u.addAnnotation(ctx, record.Line, &line)
	case native.RankingLine:
		return u.addRanking(ctx, &line)
	case native.AliasLine:
		return u.addAlias(ctx, &line)
	case native.WithheldLine:
		return u.addWithheld(ctx, recordio.Record{Line: record.Line, Data: line.Content})
	}
	for _, user := range [...]string{line.User, line.Target, line.Author} {
		if err := u.users.CheckNotErased(ctx, user); err != nil {
			return err
		}
	}
	events, err := u.eventsOf(ctx, &line)
	if err != nil {
		return err
	}
	if len(events) == 0 {
		u.filling.repeats++
		return nil
	}
	u.filling.add(events[0], record.Line, true)
	for _, e := range events[1:] {
		u.filling.addUncounted(e)
	}
	return nil
}

func (u *userImport) addRanking(ctx context.Context, line *native.UserLine) error {
	r, err := ranking.Compile(line.Ranking, line.Score)
	if err != nil {
		return err
	}
	r.DampsAuthors = line.DampAuthors
	if _, err := u.rankings.Put(ctx, r); err != nil {
		return err
	}
	u.filling.unlogged++
	return nil
}

func (u *userImport) eventsOf(ctx context.Context, line *native.UserLine) ([]*eventlog.Event, error) {
	var e *eventlog.Event
	switch line.Type {
	case native.PrivateFeedLine:
		if u.feeds.Get(line.Feed).Private {
			return nil, nil
		}
		e = feeds.Declaration(line.Feed, true)
	case native.WritableFeedLine:
		return feeds.Declarations(feeds.Feed{}, feeds.Feed{Name: line.Feed, Writable: true}), nil
	case native.FeedDisplayLine:
		before := u.feeds.Get(line.Feed)
		after := before
		after.Pinned = line.Pinned
		after.Bluesky = (*feeds.Generator)(line.Bluesky)
		return feeds.Declarations(before, after), u.feeds.Check(after)
	case native.FeedRemovalLine:
		e = feeds.Removal{Feed: line.Feed, Post: line.Post, Repost: line.Repost}.Event()
	case native.HandleLine:
		e = tenureOf(line, u.now()).Event()
	case native.IdentityLine:
		identity := graph.Identity{
			Author:   line.Author,
			User:     line.User,
			Provider: line.Provider,
			Subject:  line.Identity,
			Name:     line.Name,
		}
		if err := input.CheckID(`"name"`, line.Name); err != nil {
			identity.Name = "" // it is only a label, and the link matters to blocks
		}
		return u.identityEvents(ctx, &identity, line.HiddenWithOwner)
	case native.PrivateUserLine:
		return u.privacyEvents(ctx, line.User)
	case native.ProfileLine:
		return u.profileEvents(ctx, line)
	default:
		return relationEvents(line), nil
	}
	return []*eventlog.Event{e}, nil
}

// awaitStoreIf waits for the store if a flag is set, and clears it.
func (u *userImport) awaitStoreIf(ctx context.Context, flag *bool) error {
	if !*flag {
		return nil
	}
	*flag = false
	return u.awaitStore(ctx)
}

// privacyEvents makes an account private, with the identities that earlier lines have linked.
func (u *userImport) privacyEvents(ctx context.Context, user string) ([]*eventlog.Event, error) {
	if err := u.awaitStoreIf(ctx, &u.linking); err != nil {
		return nil, err
	}
	u.hiding = true
	u.protecting = true
	return u.users.PrivacyEvents(ctx, user, true)
}

// identityEvents links an identity, which is private if an earlier line has made its owner so.
func (u *userImport) identityEvents(ctx context.Context, i *graph.Identity, hiddenWithOwner bool) ([]*eventlog.Event, error) {
	if err := u.awaitStoreIf(ctx, &u.protecting); err != nil {
		return nil, err
	}
	u.linking = true
	events := i.ImportEvents(hiddenWithOwner)
	private, err := u.users.IsPrivate(ctx, i.User)
	if private {
		u.hiding = true
		events = append(events, poststore.Protection(i.Author, poststore.ProtectedWithOwner, true))
	}
	return events, err
}

func tenureOf(line *native.UserLine, now time.Time) graph.Tenure {
	// A later time would give the next holder's mentions to this one.
	keyAt := func(t time.Time) eventlog.SortKey {
		if latest := now.Add(time.Hour); t.After(latest) {
			t = latest
		}
		return eventlog.KeyAt(t)
	}
	t := graph.Tenure{Handle: graph.HandleKey(line.Handle), User: line.User, Since: keyAt(line.Since), Until: eventlog.MaxKey}
	if !line.Until.IsZero() {
		t.Until = max(keyAt(line.Until), t.Since+1)
	}
	return t
}

// relationEvents puts the suspended follows first, since a block refuses later ones. All go into one frame, so those
// follows are never in force.
func relationEvents(line *native.UserLine) (events []*eventlog.Event) {
	for _, suspended := range line.Suspends {
		followed := line.Target
		if suspended.Follower == line.Target {
			followed = line.User
		}
		follow := graph.Change{
			Owner:   suspended.Follower,
			Kind:    graph.Follow,
			Target:  poststore.UserFeed(followed),
			Options: graph.OptionsOf(suspended.Reposts, suspended.Replies),
		}
		events = append(events, follow.Event())
	}
	change := graph.Change{Owner: line.User, Kind: graph.Mute, Target: poststore.UserFeed(line.Target)}
	if line.Type == native.BlockLine {
		change.Kind = graph.Block
	}
	return append(events, change.Event())
}

func (u *userImport) profileEvents(ctx context.Context, line *native.UserLine) ([]*eventlog.Event, error) {
	patch, err := native.ParseProfilePatch(line.Profile)
	if err != nil {
		return nil, invalidLine(err)
	}
	profile, err := native.PatchProfile(line.User, nil, patch)
	if err != nil {
		return nil, invalidLine(err)
	}
	if _, err := native.IgnoredInProfile(line.Profile); err != nil {
		return nil, invalidLine(err)
	}
	if err := u.takeHandle(ctx, line.User, graph.HandleIn(profile)); err != nil {
		return nil, err
	}
	events := []*eventlog.Event{graph.ProfileEvent(line.User, line.Profile, true)}
	if patch.Hidden != nil && *patch.Hidden {
		u.hiding = true
		events = append(events, &eventlog.Event{Kind: eventlog.UserHidden, ID: []byte(line.User)})
	}
	if patch.Private == nil || !*patch.Private {
		return events, nil
	}
	privacy, err := u.privacyEvents(ctx, line.User)
	return append(events, privacy...), err
}

// takeHandle refuses a handle that another user has, in the store or earlier in the import.
func (u *userImport) takeHandle(ctx context.Context, user, handle string) error {
	if handle == "" {
		return nil
	}
	err := u.users.CheckHandle(ctx, user, handle)
	_, taken := errors.AsType[*fault.Error](err)
	if other := u.handles[handle]; taken || other != "" && other != user || len(u.handles) == maxUnstoredHandles {
		// The holder may have given it up in a line that is not stored yet.
		if err := u.awaitStore(ctx); err != nil {
			return err
		}
		clear(u.handles)
		err = u.users.CheckHandle(ctx, user, handle)
	}
	if err == nil {
		u.handles[handle] = user
	}
	return err
}

// addHidden hides for networks' reasons or, without any, as a moderator does, so that no network can undo it.
func (u *userImport) addHidden(ctx context.Context, line int, kind eventlog.Kind, id string, reasons []string) error {
	restriction, err := u.restrictionFor(ctx, kind, id)
	if err != nil {
		return err
	}
	if restriction&poststore.Deleted == 0 {
		if err := u.addReasons(ctx, kind, id, reasons, restriction&poststore.Hidden != 0); err != nil {
			return err
		}
	}
	u.hiding = true
	needed := restriction&(poststore.Hidden|poststore.Deleted) == 0
	u.note(ctx, needed, line, kind, id)
	if needed {
		return nil
	}
	return u.confirm(ctx, kind, id)
}

// addWithheld adds a hidden post, but not without its hiding, which a file that was cut or filtered may lack.
func (u *userImport) addWithheld(ctx context.Context, record recordio.Record) error {
	if err := u.awaitStoreIf(ctx, &u.hiding); err != nil {
		return err
	}
	events, notes := u.decodeImported(&u.records, record)
	if len(events) != 1 || !events[0].HasPost() {
		return invalidLine(errors.Join(errors.New(`"content" is not a post`), events[0].Err))
	}
	p := events[0].Post
	own, err := u.store.RestrictionOf(ctx, []byte(p.ID))
	if err != nil {
		return err
	}
	author, err := u.store.RestrictionOfUser(ctx, p.Author.ID)
	if err != nil {
		return err
	}
	if (own|author)&(poststore.Hidden|poststore.Deleted|poststore.Protected) == 0 {
		return invalidLine(errors.New(
			"neither the post nor its author is hidden or private; keep the line that makes it so before this one"))
	}
	return u.addPost(ctx, record.Line, &events[0], notes)
}
