//go:build linux

package crash_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/millrace/millrace/client"
)

// checker compares a server with the model of a writer that has no request pending.
type checker struct {
	*writer
	server client.Client
}

func (w *writer) check(ctx context.Context, server client.Client) error {
	c := checker{w, server}
	for _, check := range []func(context.Context) error{
		c.checkPosts, c.checkFollows, c.checkReactions, c.checkNotifications, c.checkRules, c.checkStream, c.checkKeys,
	} {
		if err := check(ctx); err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
	}
	return nil
}

// differ returns an error that shows where two lists part.
func differ[T comparable](what string, want, got []T) error {
	at := 0
	for at < min(len(want), len(got)) && want[at] == got[at] {
		at++
	}
	if at == len(want) && at == len(got) {
		return nil
	}
	return fmt.Errorf("%s has %d items for %d, and from item %d on %v for %v", what, len(got), len(want), at,
		got[at:min(at+3, len(got))], want[at:min(at+3, len(want))])
}

func differAsSets(what string, want, got []string) error {
	slices.Sort(want)
	slices.Sort(got)
	return differ(what, want, got)
}

func get[Reply any](ctx context.Context, c client.Client, path string) (Reply, error) {
	reply, err := client.Call[Reply](ctx, c, http.MethodGet, path, nil)
	if err != nil {
		return reply, fmt.Errorf("GET %s: %w", path, err)
	}
	return reply, nil
}

// list returns all of a paged list, oldest first. Its path ends in "?" or "&".
func list[Item any](ctx context.Context, c client.Client, path string) (items []Item, err error) {
	for cursor, more := "", true; more; more = cursor != "" {
		page, err := get[struct {
			Items []Item
			Next  string
		}](ctx, c, path+"wait=true&limit=200&cursor="+url.QueryEscape(cursor))
		if err != nil {
			return nil, err
		}
		items = append(items, page.Items...)
		cursor = page.Next
	}
	slices.Reverse(items)
	return items, nil
}

type (
	named    struct{ ID string }
	wirePost struct {
		ID, Text string
		Version  int
	}
)

// checkPosts reads what each user wrote, one user's home, and a search.
func (c checker) checkPosts(ctx context.Context) error {
	reader := pick(c.random, c.users)
	word := pick(c.random, c.words)
	lists := map[string]func(*modelPost) bool{
		"/v1/users/" + reader + "/timeline?": func(p *modelPost) bool {
			return p.author == reader || c.follows[[2]string{reader, p.author}] > 0
		},
		"/v1/search?q=" + word + "&": func(p *modelPost) bool { return p.has(word) },
	}
	for _, user := range c.users {
		lists["/v1/users/"+user+"/posts?"] = func(p *modelPost) bool { return p.author == user }
	}
	counts := map[*modelPost]map[string]int{}
	for r := range c.reactions {
		if counts[r.post] == nil {
			counts[r.post] = map[string]int{}
		}
		counts[r.post][r.kind]++
	}
	for path, belongs := range lists {
		items, err := list[struct {
			Post   wirePost
			Counts struct{ Reactions map[string]int }
		}](ctx, c.server, path)
		if err != nil {
			return err
		}
		var want, got []string
		for _, p := range c.posts {
			if !p.deleted && belongs(p) {
				want = append(want, fmt.Sprint(wirePost{p.id, p.text, p.version}, counts[p]))
			}
		}
		for _, item := range items {
			got = append(got, fmt.Sprint(item.Post, item.Counts.Reactions))
		}
		if err := differ(path, want, got); err != nil {
			return err
		}
	}
	return nil
}

func (c checker) checkFollows(ctx context.Context) error {
	var want, got []string
	for pair := range c.follows {
		want = append(want, pair[0]+" "+pair[1])
	}
	for _, user := range c.users {
		page, err := get[struct{ Items []named }](ctx, c.server, "/v1/users/"+user+"/following")
		if err != nil {
			return err
		}
		for _, followed := range page.Items {
			got = append(got, user+" "+followed.ID)
		}
	}
	return differAsSets("the list of follows", want, got)
}

func (c checker) checkReactions(ctx context.Context) error {
	var want, got []string
	for r := range c.reactions {
		want = append(want, r.user+" "+r.kind+" "+r.post.id)
	}
	for _, user := range c.users {
		items, err := list[struct {
			Kind   string
			PostID string `json:"post_id"`
		}](ctx, c.server, "/v1/users/"+user+"/reactions?")
		if err != nil {
			return err
		}
		for _, item := range items {
			got = append(got, user+" "+item.Kind+" "+item.PostID)
		}
	}
	return differAsSets("the list of reactions", want, got)
}

// actsOn returns the acts that notify a user, each with its time.
func (c checker) actsOn(user string) map[string]int {
	acts := map[string]int{}
	for r, made := range c.reactions {
		if r.post.author == user && r.user != user {
			acts[actName("reaction", r.kind, r.post.id, r.user)] = made
		}
	}
	for _, p := range c.posts {
		if !p.deleted && p.parent != nil && p.parent.author == user && p.author != user {
			acts[actName("reply", "", p.id, p.author)] = p.made
		}
	}
	for pair, made := range c.follows {
		if pair[1] == user {
			acts[actName("follow", "", "", pair[0])] = made
		}
	}
	return acts
}

func actName(parts ...string) string { return strings.Join(parts, "/") }

func (c checker) checkNotifications(ctx context.Context) error {
	for _, user := range c.users {
		path := "/v1/users/" + user + "/notifications?"
		groups, err := list[struct {
			Type, Kind string
			Post       named
			Actors     []named
			Read       bool
		}](ctx, c.server, path)
		if err != nil {
			return err
		}
		acts := c.actsOn(user)
		var got []string
		unread := 0
		for _, group := range groups {
			isRead := true
			for _, actor := range group.Actors {
				act := actName(group.Type, group.Kind, group.Post.ID, actor.ID)
				got = append(got, act)
				isRead = isRead && acts[act] < c.markers[user]
			}
			if group.Read != isRead {
				return fmt.Errorf("%s is wrong about whether %v has been read", path, group)
			}
			if !isRead {
				unread++
			}
		}
		if err := differAsSets(path, slices.Collect(maps.Keys(acts)), got); err != nil {
			return err
		}
		badge, err := get[struct{ Unread int }](ctx, c.server, path+"limit=1")
		if err != nil {
			return err
		}
		if badge.Unread != unread {
			return fmt.Errorf("%s has the badge %d for %d", path, badge.Unread, unread)
		}
	}
	return nil
}

func (c checker) checkRules(ctx context.Context) error {
	page, err := get[struct{ Rules []client.Rule }](ctx, c.server, "/v1/streams/"+c.name+"/rules")
	if err != nil {
		return err
	}
	var want, got []string
	for _, r := range c.rules {
		if !r.deleted {
			want = append(want, r.id+" "+r.word)
		}
	}
	for _, r := range page.Rules {
		got = append(got, r.ID+" "+r.Value)
	}
	return differAsSets("the list of rules", want, got)
}

// replay returns the stream's events after a cursor, and the cursor at its end.
func (c checker) replay(ctx context.Context, cursor string) (events []streamEvent, end string, err error) {
	response, err := c.server.Do(ctx, http.MethodGet, "/v1/streams/"+c.name+"/events?follow=false&cursor="+cursor, nil)
	if err != nil {
		return nil, "", fmt.Errorf("replaying from %s: %w", cursor, err)
	}
	defer response.Body.Close()
	for lines := json.NewDecoder(response.Body); ; {
		var e struct {
			Cursor, Type string
			Post         wirePost
			Backfill     bool
			Rules        []named `json:"matching_rules"`
		}
		if err := lines.Decode(&e); errors.Is(err, io.EOF) {
			return events, end, nil
		} else if err != nil {
			return nil, "", err
		}
		end = e.Cursor
		var rules []string
		for _, r := range e.Rules {
			rules = append(rules, r.ID)
		}
		slices.Sort(rules)
		if e.Type != "checkpoint" {
			events = append(events, streamEvent{e.Post.ID, strings.Join(rules, " "), e.Post.Version, e.Backfill})
		}
	}
}

func (c checker) checkStream(ctx context.Context) error {
	err := await(ctx, "the backfills", func() (bool, error) {
		stream, err := get[struct{ State struct{ Backfill *struct{} } }](ctx, c.server, "/v1/streams/"+c.name)
		return stream.State.Backfill == nil, err
	})
	if err != nil {
		return err
	}
	added, cursor, err := c.replay(ctx, c.cursor)
	if err != nil {
		return err
	}
	c.streamed = append(c.streamed, added...)
	c.cursor = cursor
	all, _, err := c.replay(ctx, "start")
	if err != nil {
		return err
	}
	deleted := map[string]bool{}
	for _, p := range c.posts {
		deleted[p.id] = p.deleted
	}
	isDeleted := func(e streamEvent) bool { return deleted[e.id] }
	c.streamed = slices.DeleteFunc(c.streamed, isDeleted)
	c.live = slices.DeleteFunc(c.live, isDeleted)
	return errors.Join(
		differ("a replay, beside what its reader has had,", c.streamed, all),
		differ("the stream", c.live, slices.DeleteFunc(slices.Clone(all), func(e streamEvent) bool { return e.backfill })),
		c.checkBackfills(all))
}

func (c checker) checkBackfills(all []streamEvent) error {
	brought := map[string][]string{}
	for _, e := range all {
		if e.backfill {
			brought[e.rules] = append(brought[e.rules], e.id)
		}
	}
	for _, r := range c.rules {
		var want []string
		for _, p := range c.posts {
			matched, existed := r.past[p.id]
			if existed && r.edited[p.id] {
				matched = slices.Contains(brought[r.id], p.id)
			}
			if matched && !p.deleted {
				want = append(want, p.id)
			}
		}
		if err := differ("the backfill of "+r.id, want, brought[r.id]); err != nil {
			return err
		}
		r.finished = true
	}
	return nil
}

// checkKeys allows for more keys than were acknowledged, as a request for one is not safe to repeat.
func (c checker) checkKeys(ctx context.Context) error {
	type key struct{ Name string }
	page, err := get[struct{ Keys []key }](ctx, c.server, "/v1/keys?limit=1000")
	if err != nil {
		return err
	}
	for _, name := range c.keys {
		if !slices.Contains(page.Keys, key{name}) {
			return fmt.Errorf("the key %s is lost", name)
		}
	}
	return nil
}
