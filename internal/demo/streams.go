package demo

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/millrace/millrace/client"
)

const (
	// savedSearch is a stream, and the feed that it fills.
	savedSearch = "otter-watch"
	// These two fail on purpose, so that there is a failure to look at.
	brokenSource, brokenWebhook = "closed-blog", "old-endpoint"
)

type streamWithRules struct {
	client.Stream
	rules []client.Rule
}

func (w *World) streams() []streamWithRules {
	rule := func(id, value, tag string) client.Rule { return client.Rule{ID: id, Value: value, Tag: tag} }
	return []streamWithRules{
		{client.Stream{Name: "wildlife"}, []client.Rule{
			rule("otters", "(otter OR loutre OR nutria OR lontra OR カワウソ) -zoo", "mammals"),
			rule("beavers", "beaver OR castor OR biber", "mammals"),
			rule("herons", `fold:heron OR herons OR garza OR garça OR reiher OR アオサギ OR "مالك الحزين"`, "birds"),
			rule("kingfishers", `kingfisher OR martin-pêcheur OR "martín pescador" OR eisvogel OR カワセミ`, "birds"),
			rule("hashtags", "#wildlife OR #birding OR #nature", ""),
		}},
		{client.Stream{Name: "kitchen"}, []client.Rule{
			rule("coffee", "coffee OR fold:cafe OR kaffee OR コーヒー OR ☕", "drinks"),
			rule("sourdough", `sourdough OR levain OR sauerteig OR "masa madre"`, "baking"),
			rule("soup", "(contains:soup OR contains:suppe OR sopa) -is:retweet", "dinner"),
		}},
		{client.Stream{Name: "around-town"}, []client.Rule{
			rule("late-trains", "(train OR tren OR zug) (delayed OR cancelled OR retard OR retraso OR verspätung)", "transport"),
			rule("floods", `"flood warning" OR "storm warning" OR "river towpath"~4`, "weather"),
			rule("in-paris", "point_radius:[2.35 48.86 15km]", "places"),
			rule("in-the-south", "bounding_box:[-2 42 8 44] -is:reply", "places"),
		}},
		{client.Stream{Name: "shared-links", Enrich: []string{"links"}}, []client.Rule{
			rule("our-blog", "url:articles", "blog"),
			rule("about-rivers", "url_title:river OR url_title:otters OR url_title:mill", "blog"),
			rule("any-english-link", "has:links lang:en -is:retweet", "broad"),
		}},
		{client.Stream{Name: savedSearch, Feed: savedSearch},
			[]client.Rule{rule("otters", "(otter OR loutre) -zoo -is:retweet -source:firehose", "")}},
		{client.Stream{Name: "customer-alerts"}, w.alerts()},
		{Stream: client.Stream{Name: "everything", Kind: "firehose", Deletes: "all"}},
		{Stream: client.Stream{Name: "one-in-ten", Kind: "sample", Percent: 10, Format: "as2"}},
	}
}

// alerts are the many narrow rules that an app's own customers would save.
func (w *World) alerts() []client.Rule {
	const subject = `{otter|kingfisher|heron|beaver|sourdough|espresso|soup|train|bike|release|outage|` +
		`frost|fog|loutre|vélo|pluie|nutria|tren|zug|regen|"night train"|"mill pond"}`
	r := seeded(2)
	rules := make([]client.Rule, 5000)
	for i := range rules {
		narrowed := []string{
			"from:" + pick(r, w.people).ID + " " + subject,
			"@" + pick(r, w.people).ID + " {photo|recipe|recette|(photo OR foto)}",
			"place:" + strconv.Quote(pick(r, towns).name) + " " + subject + " {lang:en|lang:fr|-is:reply|has:hashtags}",
			subject + " " + subject + " followers_count:" + strconv.Itoa(100*(10+r.IntN(90))),
		}
		rules[i] = client.Rule{
			ID:    fmt.Sprintf("alert-%04d", i+1),
			Value: r.expand(pick(r, narrowed)),
			Tag:   fmt.Sprint("customer-", 1+r.IntN(400)),
		}
	}
	return rules
}

// startStreams makes the streams and their webhooks, and keeps a reader on one.
func (w *World) startStreams(ctx context.Context, admin client.Client) ([]activity, error) {
	err := inParallel(w.streams(), func(s streamWithRules) error {
		_, err := admin.PutStream(ctx, s.Stream)
		if err == nil && s.rules != nil {
			_, err = admin.ChangeRules(ctx, s.Name, client.RuleChange{Add: s.rules})
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	type webhook struct {
		URL    string   `json:"url"`
		Stream string   `json:"stream,omitempty"`
		Events []string `json:"events,omitempty"`
	}
	for name, hook := range map[string]webhook{
		"sightings":   {URL: w.web.url("/hooks/sightings"), Stream: "wildlife"},
		"moderators":  {URL: w.web.url("/hooks/moderators"), Events: []string{"spotlight.*"}},
		brokenWebhook: {URL: w.web.url("/closed/hook"), Stream: "kitchen"},
	} {
		if err := call(ctx, admin, http.MethodPut, client.Path("webhooks", name), hook); err != nil {
			return nil, err
		}
	}
	_, err = withKey(ctx, admin, keySettings{Name: "Prometheus", Scopes: []string{"metrics"}})
	team, teamErr := withKey(ctx, admin, keySettings{
		Name:    "Alerts team",
		Scopes:  []string{"streams"},
		Streams: []string{"customer-alerts"},
	})
	return []activity{{"reading a stream", 5 * time.Second, func(ctx context.Context) (err error) {
		for _, err = range team.Events(ctx, "customer-alerts", client.ReadOptions{Raw: true}) {
			continue // being read is all that the stream needs
		}
		return err
	}}}, cmp.Or(err, teamErr)
}

// startSources connects the server to the world's web.
func (w *World) startSources(ctx context.Context, admin client.Client) ([]activity, error) {
	type source struct {
		Kind     string `json:"kind"`
		URL      string `json:"url"`
		Title    string `json:"title"`
		Store    string `json:"store,omitempty"`
		Interval int    `json:"interval_seconds,omitempty"`
	}
	for name, s := range map[string]source{
		"firehose":   {Kind: "http", URL: w.web.url("/firehose"), Title: "Another network's public posts", Store: "1h"},
		"blog":       {Kind: "feed", URL: w.web.url("/feed.xml"), Title: blogTitle, Interval: 10},
		brokenSource: {Kind: "feed", URL: w.web.url("/closed/feed.xml"), Title: "A blog that is down, to show a failure"},
	} {
		if err := call(ctx, admin, http.MethodPut, client.Path("sources", name), s); err != nil {
			return nil, err
		}
	}
	return nil, nil
}
