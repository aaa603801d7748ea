package match_test

import (
	"fmt"
	"log"

	"github.com/millrace/millrace/match"
	"github.com/millrace/millrace/post"
	"github.com/millrace/millrace/rule"
)

func Example() {
	index := match.New()
	for id, src := range []string{"otter -zoo", `"mill pond" OR #weir`, "from:bob"} {
		r, err := rule.Parse(src)
		if err != nil {
			log.Fatal(err)
		}
		index.Add(match.ID(id), r)
	}

	matcher := index.NewMatcher() // one for each goroutine
	fmt.Println(matcher.Match(nil, &post.Post{Author: post.Author{ID: "ada"}, Text: "An otter in the mill pond"}))
	// Output: [0 1]
}
