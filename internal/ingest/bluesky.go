package ingest

import (
	"context"
	"strconv"
	"strings"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/network"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
)

// On Bluesky a deleted record can be made again under its key, and a deleted account can return. Here a tombstone
// is for good, so the new record gets an id of its own: its URI, with its revision as a fragment.
//
// A source reads some events twice, and an old one must not undo a later. So the revision of each delete is kept in
// an alias. What a moderator deleted has none, and never comes back.

// revision is what is kept of a record or an account that has been deleted.
type revision struct {
	// number is the revision of the last delete or, for a record that is back, of its return.
	number  int64
	deleted bool
	// id is the one that the record had before it was deleted, or has now.
	id string
}

func revisionAlias(uri string) string { return "revision " + uri }

func (b *bulk) revisionOf(ctx context.Context, uri string) (last revision, found bool, err error) {
	target, err := b.alias(ctx, revisionAlias(uri))
	if err != nil {
		return revision{}, false, err
	}
	return parseRevision(uri, target)
}

func parseRevision(uri, target string) (last revision, found bool, err error) {
	parts := strings.SplitN(target, " ", 3)
	if len(parts) < 3 {
		return revision{}, false, nil
	}
	last.number, err = strconv.ParseInt(parts[0], 10, 64)
	last.deleted = parts[1] == "true"
	last.id = uri + parts[2]
	return last, true, err
}

func (b *bulk) setRevision(uri string, r revision) {
	target := strconv.FormatInt(r.number, 10) + " " + strconv.FormatBool(r.deleted) + " " + strings.TrimPrefix(r.id, uri)
	b.setAlias(revisionAlias(uri), target, 0)
}

// recordRevision looks a record up only if its URI has a tombstone, which spares nearly every post the query.
func (b *bulk) recordRevision(ctx context.Context, uri string) (last revision, found bool, err error) {
	if gone, err := b.isGone(ctx, eventlog.PostDeleted, uri); err != nil || !gone {
		return revision{}, false, err
	}
	return b.revisionOf(ctx, uri)
}

// deleteRecord deletes the post that a URI stands for at the event's revision.
func (b *bulk) deleteRecord(ctx context.Context, line int, e *network.Event) error {
	last, found, err := b.recordRevision(ctx, e.ID)
	if err != nil {
		return err
	}
	id := e.ID
	if found {
		id = last.id
	}
	if found && !last.deleted && e.Revision < last.number {
		b.filling.repeats++
		return nil
	}
	gone, err := b.isGone(ctx, eventlog.PostDeleted, id)
	if err != nil {
		return err
	}
	if !gone || found && last.deleted && e.Revision > last.number {
		b.setRevision(e.ID, revision{number: e.Revision, deleted: true, id: id})
	}
	return b.addTombstone(ctx, line, eventlog.PostDeleted, id)
}

// prepareRecord gives a post, and those that it refers to, the ids that their URIs now stand for, and gives it the
// labels of its account. It refuses a post that is from before its delete.
func (b *bulk) prepareRecord(ctx context.Context, e *network.Event) error {
	p := e.Post
	if err := b.checkNotErased(ctx, e); err != nil {
		return err
	}
	uri := p.ID
	last, found, err := b.recordRevision(ctx, uri)
	switch {
	case err != nil:
		return err
	case !found:
	case e.Revision < last.number || last.deleted && e.Revision == last.number:
		return poststore.WasDeleted()
	case last.deleted:
		p.ID = uri + "#" + strconv.FormatInt(e.Revision, 10)
		if err := input.CheckID("the id", p.ID); err != nil {
			return invalid(err)
		}
		b.setRevision(uri, revision{number: e.Revision, id: p.ID})
	default:
		p.ID = last.id
	}
	b.accountLabels(p.Author.ID).AddTo(p)
	for _, ref := range p.Refs() {
		if ref != nil {
			if ref.ID, err = b.currentID(ctx, ref.ID); err != nil {
				return err
			}
		}
	}
	p.ConversationID, err = b.currentID(ctx, p.ConversationID)
	return err
}

// checkNotErased refuses what an account that has returned wrote before it was deleted, which need not have been
// stored and so may have no tombstone.
func (b *bulk) checkNotErased(ctx context.Context, e *network.Event) error {
	author := e.Post.Author.ID
	if b.store.AnnotationOf(poststore.UserReturned, author) == 0 {
		return nil
	}
	written := e.Revision
	if e.Historic {
		written = e.Post.CreatedAt.UnixMicro() // a resync gives every record the latest revision
	}
	erased, found, err := b.revisionOf(ctx, author)
	if found && written <= erased.number {
		return poststore.WasDeleted()
	}
	return err
}

func (b *bulk) currentID(ctx context.Context, uri string) (string, error) {
	if uri == "" {
		return "", nil
	}
	last, found, err := b.recordRevision(ctx, uri)
	if found {
		return last.id, err
	}
	return uri, err
}

// eraseAccount erases a user, unless they have returned since.
func (b *bulk) eraseAccount(ctx context.Context, line int, e *network.Event) error {
	last, found, err := b.revisionOf(ctx, e.ID)
	if err != nil {
		return err
	}
	if found && !last.deleted && e.Revision <= last.number {
		b.filling.repeats++
		return nil
	}
	gone, err := b.isGone(ctx, eventlog.UserErased, e.ID)
	if err != nil {
		return err
	}
	if !gone || found && last.deleted && e.Revision > last.number {
		b.setRevision(e.ID, revision{number: e.Revision, deleted: true, id: e.ID})
	}
	b.setAlias("at://"+e.ID+"/", "", 0)
	return b.addTombstone(ctx, line, eventlog.UserErased, e.ID)
}

// reviveAccount lets a user whom their network erased post again.
func (b *bulk) reviveAccount(ctx context.Context, e *network.Event) error {
	if gone, err := b.isGone(ctx, eventlog.UserErased, e.ID); err != nil || !gone {
		return err
	}
	last, found, err := b.revisionOf(ctx, e.ID)
	if err != nil || !found || !last.deleted || e.Revision <= last.number {
		return err
	}
	if err := b.awaitStore(ctx); err != nil {
		return err
	}
	if err := b.store.Revive(ctx, e.ID, b.sequencer); err != nil {
		return err
	}
	b.setRevision(e.ID, revision{number: last.number, id: e.ID})
	return nil
}

func (b *bulk) accountLabels(user string) poststore.AccountLabels {
	if pending, isPending := b.labels[user]; isPending {
		return pending
	}
	return b.store.LabelsOf(user)
}

// labelAccount notes the labels of a profile. Most profiles change none, and are skipped.
func (b *bulk) labelAccount(line int, e *network.Event) {
	if !b.setLabels(line, e.ID, poststore.AccountLabelsIn(e.Labels)) {
		b.filling.skipped++
	}
}

func (b *bulk) setLabels(line int, user string, labels poststore.AccountLabels) (changed bool) {
	if labels == b.accountLabels(user) {
		return false
	}
	if b.labels == nil {
		b.labels = map[string]poststore.AccountLabels{}
	}
	b.labels[user] = labels
	b.filling.add(poststore.AnnotationEvent(poststore.UserLabels, user, int64(labels)), line, true)
	return true
}
