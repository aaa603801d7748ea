package demo

import (
	"html/template"
	"net/http"
	"strconv"
	"time"

	"github.com/millrace/millrace/internal/codec/syndication"
	"github.com/millrace/millrace/post"
)

const (
	blogTitle = "The Mill Pond Gazette"
	// The blog opens with a full front page, and adds an article in each period.
	frontPage, articlePeriod = 10, 45 * time.Second
)

// drafts are the templates of articles, which are used in turn.
var drafts = []struct {
	topic       topic
	title, text string
}{
	{wildlife, "Otters are back {at the mill|below the weir|in the old harbour}",
		"Tracks on the bank gave them away {in March|last autumn}. A trail camera has since shown {a mother and two cubs|three adults}."},
	{cooking, "Sourdough for people with {jobs|small kitchens|no patience}",
		"Mix it after dinner and bake it {before work|the next evening}. The fridge does the rest, and the timing forgives almost anything."},
	{travel, "{Three days|A weekend|A week} along the river by bike",
		"The towpath is flat, the bakeries are {ten|fifteen} kilometres apart, and there is a train home from every second village."},
	{software, "What {an outage|a slow Tuesday|one bad release} taught us about queues",
		"A queue with no limit only moves the trouble to a later hour. We gave ours {a size|a deadline}, and began to sleep again."},
	{weather, "How to read the river before {a flood|a storm}",
		"The gauge at the bridge runs about {six|eight} hours behind the rain in the hills. The colour of the water tells you sooner."},
	{wildlife, "A {beginner's|commuter's} guide to the kingfisher",
		"You will hear it first: one sharp whistle, low over the water. Then look for a favourite perch, and wait {ten minutes|without moving}."},
	{cooking, "{Five|Seven} soups for a cold week",
		"Each starts with an onion and ends with {bread|cheese}. None takes more than forty minutes, and all are better on the second day."},
	{travel, "In praise of the night train to {Nice|Toulouse|the Alps}",
		"You leave after dinner and arrive with the bakers. Bring {earplugs|a picnic}, and ask for the top bunk."},
}

// blog keeps no articles: each is generated from its number, and the time says how many there are.
type blog struct {
	url      string
	opened   time.Time
	comments commentStore
}

type article struct {
	post.Post
	number int
	topic  topic
}

func newBlog(url string, mux *http.ServeMux) *blog {
	b := &blog{url: url, opened: time.Now()}
	mux.HandleFunc("GET /{$}", b.serveFront)
	mux.HandleFunc("GET /articles/{number}", b.serveArticle)
	mux.HandleFunc("GET /feed.xml", b.serveFeed)
	mux.HandleFunc("POST /comments", b.receiveComment)
	return b
}

func (b *blog) newest() int { return frontPage + int(time.Since(b.opened)/articlePeriod) }

// published parses the number in an article's URL, and reports whether that article exists yet.
func (b *blog) published(digits string) (number int, ok bool) {
	number, err := strconv.Atoi(digits)
	return number, err == nil && number >= 1 && number <= b.newest()
}

func (b *blog) articleURL(number int) string { return b.url + "/articles/" + strconv.Itoa(number) }

func (b *blog) article(number int) article {
	r := seeded(uint64(number))
	draft := drafts[number%len(drafts)]
	url := b.articleURL(number)
	return article{
		number: number,
		topic:  draft.topic,
		Post: post.Post{
			ID:        url,
			URL:       url,
			Author:    post.Author{ID: "gazette", Name: blogTitle},
			Lang:      "en",
			Title:     r.expand(draft.title),
			Text:      r.expand(draft.text),
			CreatedAt: b.opened.Add(time.Duration(number-frontPage) * articlePeriod).UTC(),
		},
	}
}

func (b *blog) recentArticle(r random) article { return b.article(b.newest() - r.IntN(len(drafts))) }

func (b *blog) front() (articles []post.Post) {
	newest := b.newest()
	for i := range frontPage {
		articles = append(articles, b.article(newest-i).Post)
	}
	return articles
}

func (b *blog) serveFeed(w http.ResponseWriter, _ *http.Request) {
	contentType, _ := syndication.ContentType("atom")
	w.Header().Set("Content-Type", contentType)
	_ = syndication.Write(w, "atom", &syndication.Feed{
		ID:      b.url,
		Title:   blogTitle,
		SelfURL: b.url + "/feed.xml",
		Posts:   b.front(),
	}) // the client has gone
}

type blogPage struct {
	Title, Description string
	Articles           []post.Post
	Comments           []comment
}

func (b *blog) serveFront(w http.ResponseWriter, _ *http.Request) {
	_ = pageTemplate.Execute(w, blogPage{Title: blogTitle, Articles: b.front()}) // the client has gone
}

func (b *blog) serveArticle(w http.ResponseWriter, r *http.Request) {
	number, ok := b.published(r.PathValue("number"))
	if !ok {
		http.NotFound(w, r)
		return
	}
	a := b.article(number)
	_ = pageTemplate.Execute(w, blogPage{
		Title:       a.Title,
		Description: a.Text,
		Articles:    []post.Post{a.Post},
		Comments:    b.comments.on(a.URL),
	}) // the client has gone
}

var pageTemplate = template.Must(template.New("").Parse(`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<title>{{.Title}}</title>
<meta name="description" content="{{.Description}}">
<link rel="alternate" type="application/atom+xml" href="/feed.xml">
<style>:root { color-scheme: light dark } body { font: 18px/1.6 Georgia, serif; max-width: 36em; margin: 2em auto; padding: 0 1em } a { color: inherit }</style>
<header><a href="/">` + blogTitle + `</a>, a made-up blog for Millrace's demo</header>
{{range .Articles}}<article><h2><a href="{{.URL}}">{{.Title}}</a></h2><p>{{.Text}}</p></article>{{end}}
{{with .Comments}}<h3>Comments</h3>{{range .}}<p><b><bdi>{{.Author.Name}}</bdi></b>: <bdi>{{.Text}}</bdi></p>{{end}}{{end}}
</html>
`))
