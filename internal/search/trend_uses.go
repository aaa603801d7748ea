package search

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/eventlog"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/store/reactions"
	"github.com/millrace/millrace/post"
	"github.com/millrace/millrace/rule"
)

// A hashtag or a link is used by writing it. A post is used by replying to it, reposting it, quoting it or reacting to it.

// sampleRule finds the posts that use anything of the query's kind.
func (q *TrendQuery) sampleRule() string {
	if q.Kind == Posts {
		return "is:reply OR is:repost OR is:quote"
	}
	return q.inLanguage("has:" + string(q.Kind) + " -is:repost")
}

func (q *TrendQuery) inLanguage(rule string) string {
	if q.Lang == "" {
		return rule
	}
	return rule + " lang:" + q.Lang
}

// namesIn returns the things of a kind that a post uses.
func namesIn(kind TrendKind, found *poststore.Result) (names []string) {
	switch kind {
	case Hashtags:
		for _, tag := range found.Post.Hashtags {
			// A sender may list any text as a tag, and a name becomes part of a rule.
			if !strings.ContainsFunc(tag, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`"()*`, r) }) {
				names = append(names, strings.ToLower(tag))
			}
		}
	case Links:
		for _, link := range found.Post.Links {
			if name := linkName(link); name != "" {
				names = append(names, name)
			}
		}
	case Posts:
		for _, target := range found.Targets {
			if target.ID != "" && !target.Refused {
				names = append(names, target.ID)
			}
		}
	}
	// So that a few posts cannot fill the memory.
	const mostInPost = 20
	return names[:min(len(names), mostInPost)]
}

// linkName returns a link without what differs between those who share the same page, or nothing if it is not to the web.
func linkName(link post.Link) string {
	address, err := url.Parse(cmp.Or(link.ExpandedURL, link.URL))
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return ""
	}
	address.Host = strings.ToLower(address.Host)
	address.User = nil
	address.Fragment = ""
	address.RawQuery = strings.Join(slices.DeleteFunc(strings.Split(address.RawQuery, "&"), func(pair string) bool {
		return strings.HasPrefix(pair, "utm_") || strings.HasPrefix(pair, "fbclid=") || strings.HasPrefix(pair, "gclid=")
	}), "&")
	return address.String()
}

// useIn places a post by when it says that it was written, unless that is after it came.
func useIn(found *poststore.Result) use {
	u := use{author: found.Author, post: found.ID, at: timeOf(found.Key)}
	if written := found.Post.CreatedAt; !written.IsZero() && written.Before(u.at) {
		u.at = written
	}
	return u
}

func timeOf(key eventlog.SortKey) time.Time { return time.UnixMilli(key.UnixMilli()) }

func since(start time.Time) eventlog.Span {
	return Within(eventlog.Span{Before: eventlog.MaxKey}, start, time.Time{})
}

// sample collects the uses in the window, and shortens that if they are too many.
func (r *trendRun) sample(ctx context.Context) error {
	search := r.template
	search.Span = since(r.start)
	search.Expected = trendSample
	read := 0
	rest, unfinished, err := r.search.posts.Search(ctx, search, func(found *poststore.Result) error {
		for _, name := range namesIn(r.query.Kind, found) {
			r.add(name, useIn(found))
		}
		if read++; read == trendSample {
			return poststore.ErrEnough
		}
		return nil
	})
	if unfinished && timeOf(rest.Before).Before(r.end) {
		r.start = timeOf(rest.Before)
	}
	if err != nil || r.query.Kind != Posts {
		return err
	}
	read = 0
	return r.reactions.Recent(ctx, since(r.start), trendSample, func(post, user string, key eventlog.SortKey) {
		r.add(post, use{author: user, at: timeOf(key)})
		if read++; read == trendSample {
			r.start = timeOf(key)
		}
	})
}

// readPast gives a candidate's earlier uses to past, newest first. It reports false for one that may not trend.
func (r *trendRun) readPast(ctx context.Context, c *candidate, past *past) (eligible bool, err error) {
	if r.query.Kind == Posts {
		return r.readPastOfPost(ctx, c, past)
	}
	text := "#" + c.Name
	if r.query.Kind == Links {
		address, _ := url.Parse(c.Name) // linkName wrote it
		text = "url:" + strconv.Quote(address.Host+address.EscapedPath())
	}
	search := r.template
	search.Span = since(r.start.Add(-trendPast))
	search.Expected = len(c.uses) + c.Authors
	if search.Rule, err = rule.Parse(r.query.inLanguage(text + " -is:repost")); err != nil {
		return false, nil //nolint:nilerr // nobody could search for it either
	}
	enough := false
	_, unfinished, err := r.search.posts.Search(ctx, search, func(found *poststore.Result) error {
		more := past.left > 1
		if slices.Contains(namesIn(r.query.Kind, found), c.Name) {
			var err error
			if more, err = past.add(ctx, useIn(found)); err != nil {
				return err
			}
		} else {
			past.left--
		}
		if enough = !more; enough {
			return poststore.ErrEnough
		}
		return nil
	})
	return enough || !unfinished, err
}

func (r *trendRun) readPastOfPost(ctx context.Context, c *candidate, past *past) (eligible bool, err error) {
	items, err := r.search.timelines.Items(ctx, "", []string{c.Name})
	if err != nil || len(items) == 0 || !isInLanguage(items[0].Post, r.query.Lang) {
		return false, err
	}
	// What an author does to their own post shows no interest in it.
	party, err := r.parties.Of(ctx, items[0].Author())
	if err != nil {
		return false, err
	}
	c.uses = slices.DeleteFunc(c.uses, func(u use) bool { return slices.Contains(party.Authors, u.author) })

	span := Within(since(r.start.Add(-trendPast)), time.Time{}, r.start)
	var feeds []poststore.Feed
	for kind := range poststore.ActKinds {
		feeds = append(feeds, poststore.ActFeed(kind, c.Name))
	}
	keys, err := r.search.posts.Keys(ctx, feeds, span, past.left)
	if err != nil {
		return false, err
	}
	acts, err := r.search.posts.HeadsAt(ctx, keys)
	if err != nil {
		return false, err
	}
	reacted, err := r.reactions.Read(ctx, reactions.ToPost(c.Name, ""), span, past.left)
	if err != nil {
		return false, err
	}
	var uses []use
	for i := range acts {
		if !acts[i].Private {
			uses = append(uses, use{author: acts[i].Author, at: timeOf(acts[i].Key)})
		}
	}
	for _, reaction := range reacted {
		uses = append(uses, use{author: reaction.User, at: timeOf(reaction.Key)})
	}
	for _, u := range uses {
		if _, err := past.add(ctx, u); err != nil {
			return false, err
		}
	}
	return true, nil
}

func isInLanguage(body, lang string) bool {
	if lang == "" {
		return true
	}
	var p post.Post
	matcher, err := rule.Parse("lang:" + lang)
	return err == nil && new(native.Decoder).DecodeStored([]byte(body), &p) == nil && matcher.Matches(&p)
}
