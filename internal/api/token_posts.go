package api

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/millrace/millrace/internal/api/middleware"
	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/auth"
	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/ingest"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/timeline"
)

// maxTokenPostBytes is far less than a key may send, since anyone who signs up gets a token.
const maxTokenPostBytes = 256 << 10

// The fields of a post that its author may edit, and those that they may set in a new one.
var (
	editableFields = []string{
		"text", "title", "content_warning", "labels", "url", "type", "lang", "langs", "hashtags", "mentions", "cashtags",
		"links", "media", "poll", "geo", "place", "feeds", "app", "meta",
	}
	referenceFields = []string{"reply_to", "repost_of", "quote_of"}
	newPostFields   = slices.Concat(editableFields, referenceFields, []string{"visibility", "author"})
)

// tokenAuthor checks what a user does to posts with their token.
type tokenAuthor struct {
	*Server
	token  *auth.Key
	viewer *timeline.Viewer
}

// tokenAuthorOf returns nil for a request that came with a key.
func (s *Server) tokenAuthorOf(ctx context.Context) (*tokenAuthor, error) {
	token := middleware.KeyOf(ctx)
	if token.User == "" {
		return nil, nil
	}
	viewer, err := s.Timelines.Viewer(ctx, token.User)
	return &tokenAuthor{s, token, viewer}, err
}

// newPostBody returns the post that a request is to make.
func (s *Server) newPostBody(r *http.Request) ([]byte, error) {
	ctx := r.Context()
	body := middleware.BodyOf(r)
	a, err := s.tokenAuthorOf(ctx)
	if a == nil || err != nil {
		return body, err
	}
	fields, err := parseTokenPost(body, newPostFields)
	if err != nil {
		return nil, err
	}
	// A typed client may send an empty id for none.
	if id, isText := fields.text("id"); id != "" || !isText && fields.has("id") {
		return nil, middleware.TokenForbidden(`With a token, the server makes a post's id. Leave out "id"; ` +
			`to be safe to repeat, send an Idempotency-Key header.`)
	}
	delete(fields, "id")
	if err := a.checkAuthor(fields); err != nil {
		return nil, err
	}
	for _, name := range referenceFields {
		if err := a.checkReference(ctx, fields, name); err != nil {
			return nil, err
		}
	}
	if err := a.checkFeeds(fields, nil); err != nil {
		return nil, err
	}
	fields.setText("author", a.token.User)
	if key := r.Header.Get("Idempotency-Key"); key != "" {
		fields.setText("id", ingest.DerivedID(a.token.User, key))
	}
	return fields.encode()
}

// editBody returns the patch that a request is to apply to a post.
func (s *Server) editBody(r *http.Request, id string) ([]byte, error) {
	ctx := r.Context()
	body := middleware.BodyOf(r)
	a, err := s.tokenAuthorOf(ctx)
	if a == nil || err != nil {
		return body, err
	}
	stored, err := a.ownPost(ctx, id)
	if err != nil {
		return nil, err
	}
	fields, err := parseTokenPost(body, editableFields)
	if err != nil {
		return nil, err
	}
	if err := a.checkFeeds(fields, stored.Feeds); err != nil {
		return nil, err
	}
	return fields.encode()
}

// mayDelete refuses a token's delete of another's post. It is false, with no error, if the post is gone already.
func (s *Server) mayDelete(ctx context.Context, id string) (bool, error) {
	a, err := s.tokenAuthorOf(ctx)
	if a == nil || err != nil {
		return err == nil, err
	}
	_, err = a.ownPost(ctx, id)
	if refusal, ok := errors.AsType[*fault.Error](err); ok && refusal.Kind == fault.Gone {
		return false, nil
	}
	return err == nil, err
}

func parseTokenPost(body []byte, allowed []string) (tokenFields, error) {
	if len(body) > maxTokenPostBytes {
		return nil, fault.New(fault.TooLarge, "too_large", "With a token, a post may have up to 256 KiB.")
	}
	return parseTokenFields(body, "invalid_post", allowed)
}

// ownPost returns a post of the user's, even a hidden one. Another's that they may not see is as one that does not exist.
func (a *tokenAuthor) ownPost(ctx context.Context, id string) (poststore.Stored, error) {
	stored, _, err := a.Posts.Latest(ctx, id)
	if err != nil || a.viewer.Owns(stored.Author) {
		return stored, err
	}
	visible, err := a.viewer.MaySee(ctx, id, &stored.Header)
	if err != nil || !visible {
		return stored, cmp.Or(err, poststore.NotFound())
	}
	return stored, middleware.TokenForbidden("A token edits and deletes only its own user's posts.")
}

// checkAuthor takes the user's id, alone or as the one field of an object. A byline comes from the profile.
func (a *tokenAuthor) checkAuthor(fields tokenFields) error {
	if !fields.has("author") {
		return nil
	}
	id, _ := fields.text("author")
	var object tokenFields
	if json.Unmarshal(fields["author"], &object, input.Lenient...) == nil && len(object) == 1 {
		id, _ = object.text("id")
	}
	if id != a.token.User {
		return middleware.TokenForbidden(`A token posts only as its own user, with their profile. Leave out "author".`)
	}
	return nil
}

// checkReference refuses all but the id of a post that the user may see. A post that came along could be forged.
func (a *tokenAuthor) checkReference(ctx context.Context, fields tokenFields, name string) error {
	if !fields.has(name) {
		return nil
	}
	id, ok := fields.text(name)
	if !ok {
		return middleware.TokenForbidden("With a token, %q is the id of a post, as a string.", name)
	}
	if err := route.CheckID(id); err != nil {
		return err
	}
	h, err := a.visibleHeader(ctx, id)
	if err != nil || name != "repost_of" || h.RepostOf == "" || h.CopyBy != "" {
		return err
	}
	_, err = a.visibleHeader(ctx, h.RepostOf) // which is what would be reposted
	return err
}

func (a *tokenAuthor) visibleHeader(ctx context.Context, id string) (*poststore.Header, error) {
	stored, err := a.Posts.FindHeader(ctx, id)
	if err == nil && stored.Version == 0 {
		stored, _, err = a.Posts.Latest(ctx, id)
	}
	if err != nil {
		return nil, err
	}
	visible, err := a.viewer.MaySee(ctx, id, &stored.Header)
	if err != nil || visible {
		return &stored.Header, err
	}
	// A block is named only where that gives away no post.
	public, err := a.Timelines.Viewer(ctx, "")
	if err != nil {
		return nil, err
	}
	if visible, err = public.MaySee(ctx, id, &stored.Header); err != nil || !visible {
		return nil, cmp.Or(err, poststore.NotFound())
	}
	return nil, fault.New(fault.Forbidden, "blocked",
		"One of these users blocks the other, so neither can answer the other's posts.")
}

// checkFeeds refuses a feed that the app has not opened to the user, unless the post is in it already.
func (a *tokenAuthor) checkFeeds(fields tokenFields, already []string) error {
	var names []string
	if fields.has("feeds") && json.Unmarshal(fields["feeds"], &names, input.Lenient...) != nil {
		return fault.New(fault.Invalid, "invalid_post", `"feeds" must be a list of names.`)
	}
	for _, name := range names {
		feed := a.Feeds.Get(name)
		open := feed.Writable || slices.Contains(a.token.TokenFeeds, name)
		if feed.Private {
			open = a.viewer.IsMember(name)
		}
		if !open && !slices.Contains(already, name) {
			return fault.New(fault.Forbidden, "feed_forbidden", "The app has not opened the feed %s to this user.",
				input.Quote(name))
		}
	}
	return nil
}

// asSeenByToken keeps from a token that a post is hidden, which tells that it exists.
func asSeenByToken(ctx context.Context, err error) error {
	refusal, ok := errors.AsType[*fault.Error](err)
	if ok && refusal.Kind == fault.NotFound && middleware.KeyOf(ctx).User != "" {
		return poststore.NotFound()
	}
	return err
}
