package tabular

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/codec/input"
)

// Networks export the accounts that one user follows, and leave out who that user is.

var errNoFollower = errors.New("this lists the accounts that one user follows, and does not say who that is; " +
	"name the user with --follower (?follower= over HTTP)")

var errHasFollowers = errors.New("this file names the followers itself; leave out --follower (?follower= over HTTP)")

var mastodonAddress = regexp.MustCompile(`^@?([\w.-]+)@([\pL\pN.-]+\.[\pL\pN-]+)$`)

// findFollowingLayout knows Mastodon's following_accounts.csv by its header or, in the oldest exports, by a first row
// that is an address alone.
func findFollowingLayout(r row, candidates string, isFirst bool) (layout followLayout, found bool, err error) {
	layout = followLayout{separator: ',', width: 1, follower: absent, feed: absent, reposts: absent, replies: absent}
	if isFirst && mastodonAddress.MatchString(strings.Trim(r.text, `" `)) {
		return layout, true, nil
	}
	for _, separator := range []byte(candidates) {
		names := columnNames(r.text, separator)
		layout.followed = slices.Index(names, "accountaddress")
		// With the wrong separator, the columns run together into one name.
		if layout.followed == absent || len(names) == 1 && separator != ',' {
			continue
		}
		if slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, "follow") }) {
			break // an ordinary header, which names both sides
		}
		if slices.Contains(names, "hidenotifications") {
			return layout, false, errors.New("this is Mastodon's list of muted accounts; give following_accounts.csv")
		}
		layout.separator = separator
		layout.header = r.text
		layout.width = len(names)
		layout.reposts = slices.Index(names, "showboosts")
		return layout, true, nil
	}
	return layout, false, nil
}

// readMastodonAccount reads the current row of following_accounts.csv.
func (f *followReader) readMastodonAccount() (Follow, error) {
	followed, err := mastodonAuthor(f.cell(f.followed).text)
	if err != nil {
		return Follow{}, err
	}
	reposts, err := f.flag(f.reposts, "Show boosts", true)
	follow := Follow{Follower: f.owner, Followed: followed, NoReposts: !reposts}
	return follow, cmp.Or(err, input.CheckID("the followed id", followed))
}

// mastodonAuthor returns the id that the posts of the account at an address have: the URL of its profile.
func mastodonAuthor(address string) (string, error) {
	parts := mastodonAddress.FindStringSubmatch(address)
	if parts == nil {
		return "", errors.New(input.Quote(address) + " is not an address like ada@example.social")
	}
	return "https://" + strings.ToLower(parts[2]) + "/@" + parts[1], nil
}

// scanTwitterAccount reads an account in following.js of Twitter's archive, and returns the id that its posts have.
func scanTwitterAccount(s *input.Scanner) (id string) {
	for name := range s.Fields {
		if name == "accountid" {
			id = "twitter:" + s.Name()
		}
	}
	return id
}
