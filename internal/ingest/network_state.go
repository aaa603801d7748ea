package ingest

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/codec/network"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/sqldb"
)

// An export of users carries what other networks have said, so that their later notices do the same on a copy.

// hidingPrefix starts the aliases that hold reasons to hide. Those travel with their hidings.
const hidingPrefix = "hidden "

// Alias is a stored alias.
type Alias struct{ Name, Target string }

// EachAlias passes on the aliases, but for reasons to hide. It holds no transaction open meanwhile.
func (in *Intake) EachAlias(ctx context.Context, each func(Alias) error) error {
	const step = 2000
	const query = `SELECT name, target FROM aliases WHERE name > $1 ORDER BY name LIMIT $2`
	for after := []byte{0}; ; {
		var page []Alias
		err := sqldb.EachRow(ctx, in.db.Reader, func(rows *sql.Rows) error {
			var a Alias
			err := rows.Scan(&a.Name, &a.Target)
			page = append(page, a)
			return err
		}, query, after, step)
		if err != nil {
			return fmt.Errorf("reading aliases: %w", err)
		}
		for _, a := range page {
			if strings.HasPrefix(a.Name, hidingPrefix) {
				continue
			}
			if err := each(a); err != nil {
				return err
			}
		}
		if len(page) < step {
			return nil
		}
		after = []byte(page[step-1].Name)
	}
}

// ReasonsToHide returns why a hidden post or user is hidden, or nothing if only a moderator has hidden it.
func (in *Intake) ReasonsToHide(ctx context.Context, id string, isUser bool) ([]string, error) {
	kind := eventlog.PostHidden
	if isUser {
		kind = eventlog.UserHidden
	}
	target, err := in.storedAlias(ctx, subject("hidden", kind, id))
	return parseReasons(target), err
}

// addReasons joins the reasons of an imported hiding to those that hold here. No reasons stands for a moderator's.
func (u *userImport) addReasons(ctx context.Context, kind eventlog.Kind, id string, imported []string, hidden bool) error {
	alias := subject("hidden", kind, id)
	reasons, err := u.reasonsFor(ctx, alias)
	if err != nil || len(reasons)+len(imported) == 0 {
		return err
	}
	if len(imported) == 0 || hidden && len(reasons) == 0 {
		reasons = append(reasons, hiddenHere)
	}
	reasons = asSet(slices.Concat(reasons, imported))
	u.setAlias(alias, reasonsPrefix+strings.Join(reasons, " "), 0)
	return nil
}

// addAlias leaves alone one that this server has. The alias of an imported post is kept for good, as the post is.
func (u *userImport) addAlias(ctx context.Context, line *native.UserLine) error {
	if strings.HasPrefix(line.Alias, hidingPrefix) {
		return invalidLine(errors.New(`give reasons to hide in the "reasons" of a hidden_user or a hidden_post`))
	}
	target, err := u.alias(ctx, line.Alias)
	if err != nil {
		return err
	}
	if target != "" {
		u.filling.repeats++
		return nil
	}
	var life time.Duration
	if line.Value == deletedFirst {
		life = aliasGrace
	}
	u.setAlias(line.Alias, line.Value, life)
	u.filling.unlogged++
	return nil
}

// addAnnotation adds a line that holds a network's annotation.
func (u *userImport) addAnnotation(ctx context.Context, number int, line *native.UserLine) error {
	switch {
	case line.Type == native.AccountLabelsLine:
		if !u.setLabels(number, line.User, poststore.AccountLabelsIn(line.Labels)) {
			u.filling.repeats++
		}
	case line.Type == native.ReturnedUserLine:
		// The annotation would undo an erasure that was made here.
		gone, err := u.isGone(ctx, eventlog.UserErased, line.User)
		if err != nil {
			return err
		}
		if gone || u.store.AnnotationOf(poststore.UserReturned, line.User) != 0 {
			u.filling.repeats++
			return nil
		}
		u.filling.add(poststore.AnnotationEvent(poststore.UserReturned, line.User, 0), number, true)
	case line.Post != "":
		u.addGeoScrub(number, &network.Event{Kind: network.PostGeoScrubbed, ID: line.Post})
	default:
		u.addGeoScrub(number, &network.Event{Kind: network.UserGeoScrubbed, ID: line.User, UpTo: line.UpTo})
	}
	return nil
}

// addFilings puts an imported post in the feeds that streams had put it in.
func (b *bulk) addFilings(ctx context.Context, id string, feeds []string) error {
	for _, name := range feeds {
		if b.filling.batch.Len() >= batchEvents {
			b.filling.events++ // or a batch of filings alone would count as empty
			if err := b.submit(ctx); err != nil {
				return err
			}
		}
		b.filling.addUncounted(poststore.FilingInPast([]byte(id), name, b.feeds.Get(name).Floor))
	}
	return nil
}
