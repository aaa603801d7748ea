package network

import (
	"cmp"
	"errors"
	"math"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// noticeEffect knows the messages of Twitter's, X's and Gnip's streams, each of which is named by a key or a verb.
func noticeEffect(name string) (kind Kind, reason Reason, known bool) {
	switch name {
	case "delete":
		return Deleted, "", true
	case "drop":
		return Hidden, Dropped, true
	case "undrop":
		return Unhidden, Dropped, true
	case "withheld", "status_withheld":
		return Hidden, Withheld, true
	case "user_withheld":
		return UserHidden, Withheld, true
	case "user_delete": // It can be undone, and the deletes of the posts follow if it is not.
		return UserHidden, Deactivated, true
	case "user_undelete":
		return UserUnhidden, Deactivated, true
	case "user_suspend":
		return UserHidden, Suspended, true
	case "user_unsuspend":
		return UserUnhidden, Suspended, true
	case "user_protect":
		return UserHidden, Protected, true
	case "user_unprotect":
		return UserUnhidden, Protected, true
	case "scrub_geo":
		return UserGeoScrubbed, "", true
	case "limit", "tweet_edit", "user_profile_modification", "friends", "friends_str", "direct_message", "control", "info":
		return Skipped, "", true
	}
	return Skipped, "", isWarning(name)
}

func isNotice(name string) bool {
	_, _, known := noticeEffect(name)
	return known
}

func isWarning(name string) bool {
	return name == "disconnect" || name == "warning" || name == "warn" || name == "error" || name == "errors"
}

type noticeSubject struct {
	ID    verbatim `json:"id"`
	IDStr verbatim `json:"id_str"`
}

func (s noticeSubject) id() string { return twitterID(cmp.Or(s.IDStr, s.ID)) }

// twitterNotice reads a message that is not a post, and is false if data is not one.
func (d *Decoder) twitterNotice(data []byte) bool {
	var (
		w                  fieldReader
		notice, value      string
		fields             int
		isObject, hasEvent bool
	)
	w.Reset(string(data))
	w.object(func(name string) {
		fields++
		isObject = w.Kind() == '{'
		hasEvent = hasEvent || name == "event"
		// Of several, the same one wins in whatever order they come.
		if isNotice(name) && (notice == "" || name <= notice) {
			notice = name
			value = w.Raw()
		}
	})
	switch {
	case !w.ended():
		return false
	case notice != "":
		d.emit(readNotice(notice, jsontext.Value(value)))
	// A message of a kind that is new to us has one key, around an object. User streams name theirs in "event".
	case fields == 1 && isObject || hasEvent:
		d.emit(Event{})
	default:
		return false
	}
	return true
}

// twitterNoticeBody has the fields of every notice, in both versions of the API.
type twitterNoticeBody struct {
	noticeSubject
	Status    noticeSubject `json:"status"`
	Tweet     noticeSubject `json:"tweet"`
	Post      noticeSubject `json:"post"`
	User      noticeSubject `json:"user"`
	UserID    verbatim      `json:"user_id"`
	UserIDStr verbatim      `json:"user_id_str"`

	Countries     *countries `json:"withheld_in_countries"`
	UpToStatus    verbatim   `json:"up_to_status_id"`
	UpToStatusStr verbatim   `json:"up_to_status_id_str"`
	UpToTweet     verbatim   `json:"up_to_tweet_id"`
	UpToPost      verbatim   `json:"up_to_post_id"`

	Favorite      jsontext.Value `json:"favorite"`
	DirectMessage jsontext.Value `json:"direct_message"`
}

func readNotice(name string, value jsontext.Value) Event {
	if isWarning(name) {
		return Event{Notice: name + ": " + string(value)}
	}
	kind, reason, _ := noticeEffect(name)
	if kind == Skipped {
		return Event{}
	}
	var n twitterNoticeBody
	if err := unmarshal(value, &n); err != nil {
		return Event{Kind: Broken, Err: err}
	}
	e := Event{Kind: kind, Reason: reason, ID: cmp.Or(n.Status.id(), n.Tweet.id(), n.Post.id())}
	switch {
	case kind == UserHidden || kind == UserUnhidden || kind == UserGeoScrubbed:
		e.ID = cmp.Or(n.User.id(), n.id(), twitterID(cmp.Or(n.UserIDStr, n.UserID)))
	case reason == Withheld:
		e.ID = cmp.Or(e.ID, n.id())
	}
	switch {
	case e.ID == "" && (n.Favorite != nil || n.DirectMessage != nil):
		return Event{}
	case e.ID == "":
		return Event{Kind: Broken, Err: errors.New(`"` + name + `" has no id`)}
	}
	return withScope(e, n.Countries, cmp.Or(n.UpToStatusStr, n.UpToStatus, n.UpToTweet, n.UpToPost))
}

// withScope says where a withholding holds, and how far a scrub reaches. One that does not say has no bound.
func withScope(e Event, where *countries, upTo verbatim) Event {
	if e.Reason == Withheld {
		e.Countries = *cmp.Or(where, &countries{"XX"})
	}
	if e.Kind == UserGeoScrubbed {
		number, err := strconv.ParseInt(string(upTo), 10, 64)
		if err != nil || number <= 0 {
			number = math.MaxInt64
		}
		e.UpTo = number
	}
	return e
}
