//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"time"

	json "github.com/go-json-experiment/json/v1"
	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/internal/base/retry"
)

// The method favours the peer. Hashtags and mentions are found for it beforehand, it does not refresh while it loads,
// it is searched at rest as one segment, and its merges end before it is searched under load.

const (
	peerIndex = "/posts"
	// peerSchema splits words as the percolator's does. order stands for the sort key.
	peerSchema = `{
		"settings": {
			"number_of_shards": 1, "number_of_replicas": 0,
			"analysis": {
				"tokenizer": {"words": {"type": "pattern", "pattern": "[^\\p{L}\\p{N}\\p{M}]+"}},
				"analyzer": {"words": {"tokenizer": "words", "filter": ["lowercase"]}}
			}
		},
		"mappings": {"properties": {
			"text": {"type": "text", "analyzer": "words", "norms": false},
			"from": {"type": "keyword"}, "lang": {"type": "keyword"},
			"hashtag": {"type": "keyword"}, "mention": {"type": "keyword"},
			"order": {"type": "long"}
		}}
	}`
	peerBulkPosts, peerBulkConnections = 5000, 2
)

var (
	linkPattern = regexp.MustCompile(`https?://\S+`)
	tagPattern  = regexp.MustCompile(`(?:^|[^\p{L}\p{N}_&])([#@])([\p{L}\p{N}_]+)`)
)

// openSearch is the peer, as a searchEngine.
type openSearch struct {
	client.Client
	// documents are the workload's posts, each without its closing brace.
	documents [][]byte
}

// measureOpenSearch prints the figures that --search-peer reads.
func (b *bench) measureOpenSearch(ctx context.Context) error {
	peer := &openSearch{Client: client.Client{URL: b.MeasurePeer}}
	for _, line := range b.posts {
		document, err := peerDocument(line)
		if err != nil {
			return err
		}
		peer.documents = append(peer.documents, document[:len(document)-1])
	}
	if err := peer.call(ctx, http.MethodPut, "", peerSchema); err != nil {
		return fmt.Errorf("making the index %s, which must not exist yet: %w", peerIndex, err)
	}
	figures, err := b.measureSearch(ctx, peer)
	if err := errors.Join(err, peer.call(ctx, http.MethodDelete, "", "")); err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(figures)
}

func peerDocument(line []byte) ([]byte, error) {
	var p struct{ Author, Text, Lang string }
	if err := json.Unmarshal(line, &p); err != nil {
		return nil, err
	}
	text := linkPattern.ReplaceAllString(p.Text, " ")
	tags := map[string][]string{"#": {}, "@": {}}
	for _, found := range tagPattern.FindAllStringSubmatch(strings.ToLower(text), -1) {
		tags[found[1]] = append(tags[found[1]], found[2])
	}
	return json.Marshal(object{"text": text, "from": p.Author, "lang": p.Lang, "hashtag": tags["#"], "mention": tags["@"]})
}

func (o *openSearch) call(ctx context.Context, method, path, body string) error {
	return (&request{o.Client, method, peerIndex + path, []byte(body)}).send(ctx)
}

func (o *openSearch) refreshEvery(ctx context.Context, interval string) error {
	return o.call(ctx, http.MethodPut, "/_settings", `{"refresh_interval":"`+interval+`"}`)
}

func (o *openSearch) load(ctx context.Context, from, to int) error {
	if err := o.refreshEvery(ctx, "-1"); err != nil {
		return err
	}
	writes, writing := errgroup.WithContext(ctx)
	writes.SetLimit(peerBulkConnections)
	for first := from; first < to && writing.Err() == nil; first += peerBulkPosts {
		writes.Go(func() error { return o.write(ctx, first, min(first+peerBulkPosts, to)) })
	}
	return errors.Join(writes.Wait(), o.call(ctx, http.MethodPost, "/_refresh", ""))
}

func (o *openSearch) write(ctx context.Context, from, to int) error {
	var body []byte
	for n := from; n < to; n++ {
		body = fmt.Appendf(body, `{"index":{"_id":"%s"}}`+"\n"+`%s,"order":%d}`+"\n",
			scatteredID(n), o.documents[n%len(o.documents)], n)
	}
	reply, err := client.Call[struct{ Errors bool }](ctx, o.Client, http.MethodPost, peerIndex+"/_bulk?filter_path=errors", body)
	if reply.Errors {
		return errors.New("the peer refused a post")
	}
	return err
}

func (o *openSearch) compact(ctx context.Context) error {
	for _, path := range []string{"/_forcemerge?max_num_segments=1", "/_refresh", "/_flush"} {
		if err := o.call(ctx, http.MethodPost, path, ""); err != nil {
			return err
		}
	}
	return nil
}

type peerStats struct {
	Merges   struct{ Current int }
	Segments struct {
		Files map[string]struct {
			Bytes int64 `json:"size_in_bytes"`
		} `json:"file_sizes"`
	}
}

func (o *openSearch) stats(ctx context.Context) (peerStats, error) {
	type reply struct {
		All struct{ Primaries peerStats } `json:"_all"`
	}
	const path = peerIndex + "/_stats/merge,segments?include_segment_file_sizes=true"
	stats, err := client.Call[reply](ctx, o.Client, http.MethodGet, path, nil)
	return stats.All.Primaries, err
}

func (o *openSearch) catchUp(ctx context.Context) error {
	for {
		stats, err := o.stats(ctx)
		if err != nil || stats.Merges.Current == 0 {
			return errors.Join(err, o.refreshEvery(ctx, "1s"))
		}
		if err := retry.Pause(ctx, time.Second); err != nil {
			return err
		}
	}
}

func (o *openSearch) size(ctx context.Context) (bytes int64, err error) {
	stats, err := o.stats(ctx)
	for _, file := range stats.Segments.Files {
		bytes += file.Bytes
	}
	return bytes, err
}

func (o *openSearch) search(r *searchedRule) request {
	return o.query(`"size":20,"sort":[{"order":"desc"}],"track_total_hits":false`, r)
}

func (o *openSearch) count(r *searchedRule) request {
	return o.query(`"size":0,"track_total_hits":true`, r)
}

func (o *openSearch) query(options string, r *searchedRule) request {
	filter, _ := json.Marshal(peerFilter(r.Tree)) // it has only maps, lists and texts
	body := fmt.Appendf(nil, `{%s,"query":{"constant_score":{"filter":%s}}}`, options, filter)
	return request{o.Client, http.MethodPost, peerIndex + "/_search?request_cache=false", body}
}

func (*openSearch) step(_ context.Context, _ string, run func() error) error { return run() }

// object is a JSON object.
type object map[string]any

// peerFilter translates a rule's tree, which is its kind and then its text or its parts.
func peerFilter(tree []any) object {
	kind, _ := tree[0].(string)
	switch kind {
	case "and", "or":
		clauses := map[string][]object{}
		for _, part := range tree[1:] {
			kid, _ := part.([]any)
			occurs := "filter"
			if kind == "or" {
				occurs = "should"
			} else if kid[0] == "not" {
				occurs = "must_not"
				kid, _ = kid[1].([]any)
			}
			clauses[occurs] = append(clauses[occurs], peerFilter(kid))
		}
		return object{"bool": clauses}
	case "phrase":
		return object{"match_phrase": object{"text": tree[1]}}
	case "word":
		return object{"term": object{"text": tree[1]}}
	default:
		return object{"term": object{kind: tree[1]}}
	}
}
