package client_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/post"
)

// Make a stream, give it a rule, send a post and read the match.
func Example() {
	ctx := context.Background()
	c := client.Client{URL: os.Getenv("MILLRACE_URL"), Key: os.Getenv("MILLRACE_KEY")}

	if _, err := c.PutStream(ctx, client.Stream{Name: "wildlife"}); err != nil {
		log.Fatal(err)
	}
	if _, err := c.ChangeRules(ctx, "wildlife", client.RuleChange{Add: []client.Rule{{ID: "otters", Value: "otter -zoo"}}}); err != nil {
		log.Fatal(err)
	}
	if _, err := c.CreatePost(ctx, post.Post{Author: post.Author{ID: "ada"}, Text: "An otter in the mill pond!"}); err != nil {
		log.Fatal(err)
	}
	for event, err := range c.Events(ctx, "wildlife", client.ReadOptions{Cursor: "start"}) {
		if err != nil {
			log.Fatal(err)
		}
		if event.Type == post.Created {
			fmt.Println(event.MatchingRules[0].ID, "matched:", event.Post.Text)
			break
		}
	}
	// Output: otters matched: An otter in the mill pond!
}

// Events resumes by itself after a break. To resume after a restart of your own program too, save each cursor.
func ExampleClient_Events() {
	ctx := context.Background()
	c := client.Client{URL: os.Getenv("MILLRACE_URL"), Key: os.Getenv("MILLRACE_KEY")}
	if _, err := c.PutStream(ctx, client.Stream{Name: "for-cy", Kind: "mentions", Users: []string{"cy"}}); err != nil {
		log.Fatal(err)
	}

	saved := "start" // in a real program, from a file or a database
	for _, text := range []string{"Lunch, @cy?", "@cy Or dinner?"} {
		if _, err := c.CreatePost(ctx, post.Post{Author: post.Author{ID: "dee"}, Text: text}); err != nil {
			log.Fatal(err)
		}
		for event, err := range c.Events(ctx, "for-cy", client.ReadOptions{Cursor: saved, NoFollow: true}) {
			if err != nil {
				log.Fatal(err)
			}
			if event.Type == post.Created {
				fmt.Println(event.Post.Text)
			}
			saved = event.Cursor
		}
	}
	// Output:
	// Lunch, @cy?
	// @cy Or dinner?
}

func ExampleClient_Ingest() {
	c := client.Client{URL: os.Getenv("MILLRACE_URL"), Key: os.Getenv("MILLRACE_KEY")}
	result, err := c.Ingest(context.Background(), []post.Post{
		{ID: "weir-1", Author: post.Author{ID: "eve"}, Text: "The weir is high today"},
		{ID: "weir-2", Text: "Who wrote this?"},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Accepted, "accepted; post", result.Rejected[0].Index, "rejected")
	// Output: 1 accepted; post 1 rejected
}

// Page back through a home to its first post.
func ExampleClient_Home() {
	ctx := context.Background()
	c := client.Client{URL: os.Getenv("MILLRACE_URL"), Key: os.Getenv("MILLRACE_KEY")}
	for _, text := range []string{"One", "Two", "Three"} {
		if _, err := c.CreatePost(ctx, post.Post{Author: post.Author{ID: "bob"}, Text: text}); err != nil {
			log.Fatal(err)
		}
	}
	if err := c.Follow(ctx, "fay", client.Follow{User: "bob"}); err != nil {
		log.Fatal(err)
	}

	for options := (client.PageOptions{Limit: 2}); ; {
		page, err := c.Home(ctx, "fay", options)
		if err != nil {
			log.Fatal(err)
		}
		for _, item := range page.Items {
			fmt.Println(item.Post.Text)
		}
		options.Cursor = page.Next
		if page.Next == "" {
			break
		}
	}
	// Output:
	// Three
	// Two
	// One
}

func ExampleProblem() {
	c := client.Client{URL: os.Getenv("MILLRACE_URL"), Key: os.Getenv("MILLRACE_KEY")}
	_, err := c.Post(context.Background(), "no-such-post")
	if problem, ok := errors.AsType[*client.Problem](err); ok {
		fmt.Println(problem.Status, problem.Code)
	}
	// Output: 404 post_not_found
}

func ExampleCall() {
	c := client.Client{URL: os.Getenv("MILLRACE_URL"), Key: os.Getenv("MILLRACE_KEY")}
	type explanation struct{ Reading string }
	reply, err := client.Call[explanation](context.Background(), c, http.MethodPost, client.Path("rules", "explain"),
		map[string]string{"value": "heron OR otter pond"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(reply.Reading)
	// Output: heron OR (otter pond)
}
