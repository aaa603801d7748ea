package ingest

import (
	"context"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/codec/network"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
)

// A network may hide a post or a user for several reasons at once, and lifts each by itself. The log has one flag,
// so the reasons that hold are kept in an alias, and the flag is cleared when the last is lifted.

const (
	reasonsPrefix = "reasons "
	// hiddenHere is listed where a moderator has hidden the subject too. No network lifts it.
	hiddenHere = "here"
	// unknownReason stands for an alias that names no reasons, as the first release stored them. Any lifts it.
	unknownReason = "unknown"
)

func (b *bulk) reasonsFor(ctx context.Context, alias string) ([]string, error) {
	target, err := b.alias(ctx, alias)
	return parseReasons(target), err
}

func parseReasons(target string) []string {
	if reasons, named := strings.CutPrefix(target, reasonsPrefix); named || target == "" {
		return strings.Fields(reasons)
	}
	return []string{unknownReason}
}

// hide adds a reason, and reports whether it had to hide the subject.
func (b *bulk) hide(ctx context.Context, kind eventlog.Kind, id string, reason network.Reason) (needed bool, err error) {
	restriction, err := b.restrictionFor(ctx, kind, id)
	if err != nil || restriction&poststore.Deleted != 0 {
		return false, err
	}
	alias := subject("hidden", kind, id)
	reasons, err := b.reasonsFor(ctx, alias)
	if err != nil {
		return false, err
	}
	hidden := restriction&poststore.Hidden != 0
	if hidden {
		if err := b.confirm(ctx, kind, id); err != nil {
			return false, err
		}
	}
	if pending, isPending := b.pendingAliases[subject("flag", kind, id)]; isPending {
		hidden = pending.target != ""
	}
	switch {
	case hidden && slices.Contains(reasons, string(reason)):
		return false, nil
	case hidden && len(reasons) == 0:
		reasons = []string{hiddenHere}
	case !hidden:
		reasons = slices.DeleteFunc(reasons, func(r string) bool { return r == hiddenHere || r == string(reason) })
		b.pendingAliases[subject("flag", kind, id)] = pendingAlias{target: "hidden", in: b.filling}
	}
	b.setAlias(alias, reasonsPrefix+strings.Join(append(reasons, string(reason)), " "), 0)
	return !hidden, nil
}

// unhide lifts a reason, and reports whether the subject is to be shown again.
func (b *bulk) unhide(ctx context.Context, kind eventlog.Kind, id string, reason network.Reason) (needed bool, err error) {
	alias := subject("hidden", kind, id)
	reasons, err := b.reasonsFor(ctx, alias)
	if err != nil {
		return false, err
	}
	left := slices.DeleteFunc(slices.Clone(reasons), func(r string) bool { return r == string(reason) || r == unknownReason })
	switch {
	case len(left) == len(reasons):
	case len(left) == 0:
		b.setAlias(alias, "", 0)
		b.pendingAliases[subject("flag", kind, id)] = pendingAlias{in: b.filling}
		return true, nil
	case slices.Equal(left, []string{hiddenHere}):
		b.setAlias(alias, "", 0)
	default:
		b.setAlias(alias, reasonsPrefix+strings.Join(left, " "), 0)
	}
	return false, nil
}

// addHiding adds an event that hides or unhides a post or a user.
func (b *bulk) addHiding(ctx context.Context, line int, e *network.Event) (err error) {
	hideKind := eventlog.PostHidden
	unhideKind := eventlog.PostUnhidden
	if e.Kind == network.UserHidden || e.Kind == network.UserUnhidden {
		hideKind = eventlog.UserHidden
		unhideKind = eventlog.UserUnhidden
	}
	withheld := e.Reason == network.Withheld
	kind := hideKind
	needed := false
	switch {
	case e.Kind == network.Unhidden, e.Kind == network.UserUnhidden, withheld && len(e.Countries) == 0:
		kind = unhideKind
		needed, err = b.unhide(ctx, kind, e.ID, e.Reason)
	case !withheld || b.reachesReaders(e.Countries):
		needed, err = b.hide(ctx, kind, e.ID, e.Reason)
	}
	if err == nil {
		b.note(ctx, needed, line, kind, e.ID)
	}
	return err
}

// hideWithheld hides what a post came marked as withheld, before the post itself goes into the log.
func (b *bulk) hideWithheld(ctx context.Context, withheld []network.Withholding) error {
	for _, w := range withheld {
		if !b.reachesReaders(w.Countries) {
			continue
		}
		kind := eventlog.PostHidden
		if w.IsUser {
			kind = eventlog.UserHidden
		}
		needed, err := b.hide(ctx, kind, w.ID, network.Withheld)
		if err != nil {
			return err
		}
		if needed {
			b.filling.addUncounted(b.noticeEvent(kind, w.ID))
		}
	}
	return nil
}

// reachesReaders reports whether a withholding holds in a country where this server's readers may be.
func (in *Intake) reachesReaders(countries []string) bool {
	return len(in.readerCountries) == 0 || slices.ContainsFunc(countries, func(code string) bool {
		isEverywhere := code == "XX" || code == "XY"
		isCode := func(reader string) bool { return strings.EqualFold(reader, code) }
		return isEverywhere || slices.ContainsFunc(in.readerCountries, isCode)
	})
}

// KeepHidden notes that a moderator has hidden a post or a user, which a network may have hidden already. The network
// then cannot show it again.
func (in *Intake) KeepHidden(ctx context.Context, kind eventlog.Kind, id string) error {
	alias := subject("hidden", kind, id)
	target, err := in.storedAlias(ctx, alias)
	reasons := parseReasons(target)
	if err != nil || len(reasons) == 0 || slices.Contains(reasons, hiddenHere) {
		return err
	}
	if err := in.store.MakePermanent(ctx, subjectOfNotice(kind, id)); err != nil {
		return err
	}
	target = reasonsPrefix + strings.Join(append(reasons, hiddenHere), " ")
	return in.db.Exec(ctx, `UPDATE aliases SET target = $1 WHERE name = $2`, target, []byte(alias))
}
