package api

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/danielgtaylor/huma/v2"

	"github.com/millrace/millrace/internal/api/middleware"
	"github.com/millrace/millrace/internal/api/respond"
	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/router"
	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/codec/syndication"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/timeline"
	"github.com/millrace/millrace/post"
)

// syndicatedLimit is larger than a page's default, as feed readers come seldom and do not page.
const syndicatedLimit = 50

func (s *Server) syndicate(w http.ResponseWriter, r *http.Request, query url.Values, list pageSource) error {
	name := query.Get("format")
	contentType, known := syndication.ContentType(name)
	if !known {
		return fault.New(fault.Malformed, "unknown_format", "There is no format %s. Use native, atom, rss or jsonfeed.",
			input.Quote(name))
	}
	span, limit, err := s.openSource(r, query, &list, syndicatedLimit)
	if err != nil {
		return err
	}
	list.Bare = true
	query = maps.Clone(query)
	query.Del("wait")
	feed := &syndication.Feed{
		ID:      strings.TrimPrefix(r.URL.Path, "/v1/"),
		Title:   titleOf(list.List),
		SelfURL: ownURL(r, r.URL.EscapedPath(), query),
	}
	if list.search != nil {
		feed.ID += fmt.Sprintf("/%x", xxhash.Sum64String(list.Viewer+"\x00"+list.search.Rule))
		feed.Title = "Search for " + list.search.Rule
	}
	err = s.readPage(r, list, span, limit, func(page *timeline.Page) error {
		var decoder native.Decoder
		for _, item := range page.Items {
			// A reader would keep an empty entry for good, where it fetches a missing one later.
			if !item.Unavailable {
				feed.Posts = append(feed.Posts, post.Post{})
				if err := decoder.DecodeStored([]byte(item.Post), &feed.Posts[len(feed.Posts)-1]); err != nil {
					return fmt.Errorf("reading a stored post: %w", err)
				}
			}
		}
		if hasNext(page) {
			query.Set("cursor", string(s.appendNext(nil, page, span)))
			feed.NextURL = ownURL(r, r.URL.EscapedPath(), query)
		}
		return nil
	})
	var body bytes.Buffer
	if err = cmp.Or(err, syndication.Write(&body, name, feed)); err != nil {
		return err
	}
	header := w.Header()
	header.Set("Content-Type", contentType)
	header.Set("Cache-Control", "private, no-cache")
	header.Set("ETag", fmt.Sprintf(`"%x"`, xxhash.Sum64(body.Bytes())))
	header.Set("Referrer-Policy", "no-referrer") // the URL may hold a secret
	header.Set("Content-Security-Policy", "default-src 'none'")
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(body.Bytes()))
	return nil
}

func titleOf(list timeline.List) string {
	kind, isOfActs := list.Feed.ActKind()
	switch {
	case list.Hidden:
		return "Hidden posts"
	case isOfActs:
		return "The " + kind.String() + "s of " + list.Feed.Name()
	case list.Feed == "":
		return "Home of " + list.Viewer
	case list.Feed.Kind() == poststore.Mentioned:
		return "Mentions of " + list.Viewer
	case list.Feed.Kind() == poststore.OfUser:
		return "Posts by " + list.Feed.Name()
	}
	return list.Feed.Name()
}

// ownURL is a URL of this server as the request's sender reaches it.
func ownURL(r *http.Request, path string, query url.Values) string {
	scheme := "http://"
	if r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https" {
		scheme = "https://"
	}
	return scheme + r.Host + path + "?" + query.Encode()
}

type feedSecret struct {
	Secret string            `json:"secret" doc:"It is shown only now."`
	URLs   map[string]string `json:"urls" doc:"For a feed reader, by format: atom, rss and jsonfeed."`
}

// addSecretRoutes adds those that open and close the feed of a route to feed readers.
func (s *Server) addSecretRoutes(read route.Route) {
	rt := route.Route{Scopes: read.Scopes, ForFeedKey: read.ForFeedKey}
	what := strings.TrimPrefix(read.OperationID, "read-")
	op := route.Operation("create-"+what+"-secret", "POST "+read.Path+"/secret", "Make a secret URL for feed readers")
	op.Description = "It shows public posts only, and replaces the one before."
	op.Parameters = read.Parameters[:1]
	op.Responses = map[string]*huma.Response{"201": route.JSONReply("The secret.", router.SchemaOf[feedSecret](s.Router))}
	rt.Operation = op
	s.HandleRaw(rt, func(w http.ResponseWriter, r *http.Request) error {
		feed, err := read.SecretOf(r)
		made := feedSecret{URLs: map[string]string{}}
		if err == nil {
			made.Secret, err = s.Keys.NewFeedSecret(r.Context(), feed, middleware.KeyOf(r.Context()))
		}
		if err != nil {
			return err
		}
		for _, name := range []string{"atom", "rss", "jsonfeed"} {
			made.URLs[name] = ownURL(r, strings.TrimSuffix(r.URL.EscapedPath(), "/secret"),
				url.Values{"format": {name}, "secret": {made.Secret}})
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusCreated)
		_ = respond.Marshal(w, made) // the client has gone
		return nil
	})

	op = route.Operation("revoke-"+what+"-secret", "DELETE "+read.Path+"/secret", "End the secret URL")
	op.Parameters = read.Parameters[:1]
	op.Responses = map[string]*huma.Response{"204": {Description: "The URL no longer works."}}
	rt.Operation = op
	s.HandleRaw(rt, func(w http.ResponseWriter, r *http.Request) error {
		feed, err := read.SecretOf(r)
		if err == nil {
			err = s.Keys.RevokeFeedSecret(r.Context(), feed)
		}
		if err == nil {
			w.WriteHeader(http.StatusNoContent)
		}
		return err
	})
}
