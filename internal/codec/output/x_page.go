package output

import (
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/millrace/millrace/post"
)

type xPage struct {
	Data     []*xTweet     `json:"data,omitzero"`
	Includes xPageIncludes `json:"includes,omitzero"`
	Meta     xPageMeta     `json:"meta"`
}

type xPageIncludes struct {
	xIncludes
	// Posts repeats Tweets, under the name that X's newer specification gives them.
	Posts []*xTweet `json:"posts,omitzero"`
}

type xPageMeta struct {
	NewestID    string `json:"newest_id,omitzero"`
	OldestID    string `json:"oldest_id,omitzero"`
	ResultCount int    `json:"result_count"`
	NextToken   string `json:"next_token,omitzero"`
}

// XPage returns a page of X's search for posts that are newest first. As at X, data is left out when there is none.
func XPage(posts []post.Post, fields XFields, nextToken string) ([]byte, error) {
	page := xPage{Meta: xPageMeta{ResultCount: len(posts), NextToken: nextToken}}
	all := &page.Includes
	for i := range posts {
		page.Data = append(page.Data, xTweetOf(&posts[i], fields))
		in := xIncludesOf(&posts[i], fields)
		all.Users = appendNew(all.Users, in.Users, func(u xUser) string { return u.ID })
		all.Tweets = appendNew(all.Tweets, in.Tweets, func(t *xTweet) string { return t.ID })
		all.Media = appendNew(all.Media, in.Media, func(m xMedia) string { return m.Key })
		all.Places = appendNew(all.Places, in.Places, func(p xPlace) string { return p.ID })
		all.Polls = appendNew(all.Polls, in.Polls, func(p xPoll) string { return p.ID })
	}
	all.Posts = all.Tweets
	if len(posts) > 0 {
		page.Meta.NewestID = page.Data[0].ID
		page.Meta.OldestID = page.Data[len(posts)-1].ID
	}
	data, err := json.Marshal(&page, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return nil, fmt.Errorf("encoding a page of X's search: %w", err)
	}
	return AppendASCII(make([]byte, 0, len(data)), data), nil
}

// appendNew appends those of the values whose ids dst does not have yet.
func appendNew[T any](dst, values []T, idOf func(T) string) []T {
	for _, value := range values {
		id := idOf(value)
		if !slices.ContainsFunc(dst, func(old T) bool { return idOf(old) == id }) {
			dst = append(dst, value)
		}
	}
	return dst
}
