package export

import (
	"context"
	"slices"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/ingest"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/post"
)

// WritePosts exports the posts that may be served, oldest first, and returns how many it left out as hidden.
func (e *Exporter) WritePosts(ctx context.Context, emit func([]byte) error) (hidden int, err error) {
	return e.writePosts(ctx, false, emit)
}

func (e *Exporter) writePosts(ctx context.Context, hidden bool, emit func([]byte) error) (leftOut int, err error) {
	w := postWriter{Exporter: e, tenures: map[string]graph.Tenures{}}
	err = e.Users.ExportTenures(ctx, func(t graph.Tenure) error {
		w.tenures[t.Handle] = append(w.tenures[t.Handle], t)
		return nil
	})
	if err != nil {
		return 0, err
	}
	return e.Posts.Export(ctx, hidden, func(stored *poststore.Stored, filings []poststore.Share) error {
		line, err := w.line(ctx, stored, filings)
		if err != nil {
			return err
		}
		return emit(line)
	})
}

// postWriter is the state of one export of posts.
type postWriter struct {
	*Exporter
	// tenures are those of the handles that have changed hands.
	tenures map[string]graph.Tenures
	decoder native.Decoder
	buffer  []byte
}

// line returns a post's body, with [native.AsStored] in it if an import would otherwise refuse or change the post.
func (w *postWriter) line(
	ctx context.Context, stored *poststore.Stored, filings []poststore.Share,
) (line []byte, err error) {
	var p post.Post
	withinLimits := len(stored.Body) <= input.MaxLineBytes && w.decoder.Decode(stored.Body, &p) == nil
	if !withinLimits {
		if err := w.decoder.DecodeStored(stored.Body, &p); err != nil {
			return nil, err
		}
	}
	notes := native.AsStored{Mentions: w.mentions(stored, &p), OwnWords: stored.OwnWords}
	sameAudience := true
	if p.RepostOf != nil {
		// It may have come before an original that turned out to be followers-only.
		original, err := w.Posts.RestrictionOf(ctx, []byte(p.RepostOf.ID))
		if err != nil {
			return nil, err
		}
		sameAudience = original&poststore.Private == 0
	}
	for _, name := range stored.Feeds {
		feed := w.Feeds.Get(name)
		sameAudience = sameAudience && feed.Private == stored.Private
		if feed.Emptied(stored.Key, &stored.Header) {
			notes.RemovedFrom = append(notes.RemovedFrom, name)
		}
	}
	for _, filing := range filings {
		feed := w.Feeds.Get(filing.Feed.Name())
		if !feed.Emptied(filing.Key, &poststore.Header{Backdated: filing.Backdated}) {
			notes.FiledIn = append(notes.FiledIn, feed.Name)
		}
	}
	var sameActs bool
	if notes.Refused, sameActs, err = w.refusedActs(ctx, stored); err != nil {
		return nil, err
	}
	found := poststore.HeaderOf(&p).Mentions
	sameMentions := len(found) <= ingest.MaxMentions && slices.Equal(notes.Mentions, found)
	sameFeeds := notes.RemovedFrom == nil && notes.FiledIn == nil
	if withinLimits && sameAudience && sameMentions && sameActs && sameFeeds && !notes.OwnWords {
		return stored.Body, nil
	}
	w.buffer, err = native.AppendAsStored(w.buffer[:0], stored.Body, &notes)
	return w.buffer, err
}

// refusedActs returns the acts that a post does not count as, and whether an import needs no note to count the others.
func (w *postWriter) refusedActs(ctx context.Context, stored *poststore.Stored) (refused []string, plain bool, err error) {
	blockedSince := false
	for kind, target := range stored.Targets {
		if target.ID == "" {
			continue
		}
		author := target.Author
		if author == "" {
			if author, err = w.Intake.AuthorOf(ctx, target.ID); err != nil {
				return nil, false, err
			}
		}
		party, err := w.Intake.Parties().Of(ctx, author)
		if err != nil {
			return nil, false, err
		}
		if party.Refused(stored.Author, stored.Key, target) {
			refused = append(refused, poststore.ActKind(kind).String())
		} else if _, blocked := party.Blocks[stored.Author]; blocked {
			blockedSince = true
		}
	}
	return refused, refused == nil && !blockedSince, nil
}

// mentions returns what a post must be indexed by once it is placed by its created_at, and not by its arrival.
func (w *postWriter) mentions(stored *poststore.Stored, p *post.Post) (mentions []string) {
	// An export's tenures begin and end at whole milliseconds, so the last key of one stands for all of it.
	_, placed := eventlog.ImportKeys(max(0, min(p.CreatedAt.UnixMilli(), w.Now().UnixMilli())))
	for _, name := range stored.Mentions {
		tenures := w.tenures[name]
		if holder := tenures.HolderAt(stored.Key); holder != tenures.HolderAt(placed) {
			mentions = append(mentions, graph.Pin(name, holder)...)
		} else {
			mentions = append(mentions, name)
		}
	}
	return mentions
}
