package network

import (
	"cmp"
	"errors"

	"github.com/go-json-experiment/json/jsontext"
)

// noticeKind knows the messages of Twitter's, X's and Gnip's streams, each of which is named by a key or a verb.
func noticeKind(name string) (kind Kind, known bool) {
	switch name {
	case "delete":
		return Deleted, true
	case "drop":
		return Hidden, true
	case "undrop":
		return Unhidden, true
	// X's "user_delete" is a deactivation: it can be undone, and the deletes of the posts follow if it is not.
	case "user_delete", "user_suspend", "user_protect":
		return UserHidden, true
	case "user_undelete", "user_unsuspend", "user_unprotect":
		return UserUnhidden, true
	case "limit", "scrub_geo", "withheld", "status_withheld", "user_withheld", "tweet_edit", "user_profile_modification",
		"friends", "friends_str", "direct_message", "control", "info":
		return Skipped, true
	}
	return Skipped, isWarning(name)
}

func isWarning(name string) bool {
	return name == "disconnect" || name == "warning" || name == "warn" || name == "error" || name == "errors"
}

type noticeSubject struct {
	ID    exact `json:"id"`
	IDStr exact `json:"id_str"`
}

func (s noticeSubject) id() string { return twitterID(cmp.Or(s.IDStr, s.ID)) }

// twitterNotice reads a message that is not a post, and is false if data is not one.
func (d *Decoder) twitterNotice(data []byte) bool {
	var (
		w                  walker
		notice, value      string
		fields             int
		isObject, hasEvent bool
	)
	w.Reset(string(data))
	w.object(func(name string) {
		fields = fields + 1
		isObject = w.Kind() == '{'
		hasEvent = hasEvent || name == "event"
		// Of several, the same one wins in whatever order they come.
		if _, known := noticeKind(name); known && (notice == "" || name <= notice) {
			notice = name
			value = w.Raw()
		}
	})
	switch {
	case !w.ended():
		return false
	case notice != "":
		kind, _ := noticeKind(notice)
		d.emit(readNotice(notice, kind, jsontext.Value(value)))
	// A message of a kind that is new to us has one key, around an object. User streams name theirs in "event".
	case fields == 1 && isObject || hasEvent:
		d.emit(Event{})
	default:
		return false
	}
	return true
}

func readNotice(name string, kind Kind, value jsontext.Value) Event {
	if isWarning(name) {
		return Event{Notice: name + ": " + string(value)}
	} else if kind == Skipped {
		return Event{}
	}
	var n struct {
		noticeSubject
		Status noticeSubject `json:"status"`
		Tweet  noticeSubject `json:"tweet"`
		Post   noticeSubject `json:"post"`
		User   noticeSubject `json:"user"`

		Favorite      jsontext.Value `json:"favorite"`
		DirectMessage jsontext.Value `json:"direct_message"`
	}
	if err := unmarshal(value, &n); err != nil {
		return Event{Kind: Broken, Err: err}
	}
	id := cmp.Or(n.Status.id(), n.Tweet.id(), n.Post.id())
	if kind == UserHidden || kind == UserUnhidden {
		id = cmp.Or(n.User.id(), n.id())
	}
	switch {
	case id != "":
		return Event{Kind: kind, ID: id}
	case n.Favorite != nil || n.DirectMessage != nil:
		return Event{}
	}
	return Event{Kind: Broken, Err: errors.New(`"` + name + `" has no id`)}
}
