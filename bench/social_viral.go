//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/post"
)

// viral times the reads about one post with very many reactions and replies, among the community's ordinary ones.
func (b *bench) viral(ctx context.Context, c client.Client, w *community) error {
	likes, replies := b.Reactions/10, b.Reactions/100
	if _, err := c.CreatePost(ctx, post.Post{ID: "viral", Author: post.Author{ID: "star"}, Text: "Hello, all"}); err != nil {
		return err
	}
	if err := w.sendPosts(ctx, c); err != nil {
		return err
	}
	// They come in turns, so that replies lie among the likes in the author's notifications.
	const turns = 20
	for turn := range turns {
		var posts, reactions []byte
		for i := turn * replies / turns; i < (turn+1)*replies/turns; i++ {
			posts = fmt.Appendf(posts, `{"id":"reply%d","author":"fan%[1]d","text":"Hello, star","reply_to":"viral"}`+"\n", i)
			if i%10 == 0 {
				reactions = fmt.Appendf(reactions, `{"post":"reply%d","user":"fan%d","kind":"like"}`+"\n", i/20, i)
			}
		}
		for i := turn * likes / turns; i < (turn+1)*likes/turns; i++ {
			reactions = fmt.Appendf(reactions, `{"post":"viral","user":"fan%d","kind":"like"}`+"\n", i)
			if i%4 == 0 {
				reactions = append(reactions, w.lines(w.take(1))...)
			}
		}
		if _, err := client.Call[struct{}](ctx, c, http.MethodPost, "/v1/ingest", posts); err != nil {
			return err
		}
		if _, err := sendReactions(ctx, c, reactions); err != nil {
			return err
		}
	}
	title := fmt.Sprintf("A post with %s reactions and %s replies, each read after one more of both: the first; median, worst of 20",
		humanize.Comma(int64(likes)), humanize.Comma(int64(replies)))
	row(title, "")
	more := func() error {
		fan := fmt.Sprint("fan", likes)
		likes++
		replies++
		err := c.React(ctx, client.Reaction{Post: "viral", User: fan, Kind: "like"}, client.ReactOptions{})
		_, postErr := c.CreatePost(ctx, post.Post{Author: post.Author{ID: fan}, Text: "Hello", ReplyTo: &post.Ref{ID: "viral"}})
		return errors.Join(err, postErr)
	}
	const item = "/v1/posts?id=viral&viewer=fan1"
	for _, read := range [][2]string{
		{"its item", item},
		{"its thread's first page", "/v1/posts/viral/thread?viewer=fan1"},
		{"its thread's first page, with order=top", "/v1/posts/viral/thread?viewer=fan1&order=top"},
		{"its author's notifications", "/v1/users/star/notifications"},
		{"the first page of its reactions", "/v1/posts/viral/reactions?viewer=fan1"},
	} {
		times, err := timeRequests(ctx, c, slices.Repeat(read[1:], 21), more)
		if err != nil {
			return err
		}
		row("… "+read[0], "%.1f; %.1f, %.1f ms", times[0], median(times[1:]), slices.Max(times[1:]))
	}
	reply, err := client.Call[countedItems](ctx, c, http.MethodGet, item, nil)
	if err != nil || len(reply.Items) != 1 {
		return errors.Join(errors.New("the post is missing"), err)
	}
	if counts := reply.Items[0].Counts; counts.Replies != replies || counts.Reactions["like"] != likes {
		return fmt.Errorf("the counts are %v, and not %d replies and %d likes", counts, replies, likes)
	}
	return nil
}
