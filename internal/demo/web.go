package demo

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"

	json "github.com/go-json-experiment/json/v1"

	"github.com/millrace/millrace/internal/base/retry"
)

// web is the world outside the server. The shortener has a port of its own, as the server knows one by its address.
type web struct {
	site, shortener *http.Server
	// mux has the site's routes.
	mux     *http.ServeMux
	blog    *blog
	serving sync.WaitGroup
}

func openWeb(ctx context.Context) (*web, error) {
	site, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	shortener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, errors.Join(err, site.Close())
	}
	mux := http.NewServeMux()
	w := &web{mux: mux}
	w.site = &http.Server{Addr: site.Addr().String(), Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	w.shortener = &http.Server{
		Addr:              shortener.Addr().String(),
		Handler:           http.HandlerFunc(w.redirect),
		ReadHeaderTimeout: 10 * time.Second,
	}
	w.blog = newBlog(w.url(""), mux)
	mux.HandleFunc("GET /portraits/{name}", servePortrait)
	mux.HandleFunc("GET /firehose", w.firehose)
	mux.HandleFunc("POST /hooks/{name}", func(reply http.ResponseWriter, _ *http.Request) {
		reply.WriteHeader(http.StatusNoContent)
	})
	mux.HandleFunc("/closed/", func(reply http.ResponseWriter, _ *http.Request) {
		http.Error(reply, "closed on purpose, for the demo", http.StatusServiceUnavailable)
	})
	w.serving.Go(func() { _ = w.site.Serve(site) }) // until it is closed
	w.serving.Go(func() { _ = w.shortener.Serve(shortener) })
	return w, nil
}

func (w *web) close() {
	_ = w.site.Close() // neither holds anything to save
	_ = w.shortener.Close()
	w.serving.Wait()
}

func (w *web) url(path string) string { return "http://" + w.site.Addr + path }

func (w *web) portraitURL(name string) string { return w.url("/portraits/" + name + ".svg") }

// An article has many short links, so that some are new to the server and some are not.
const linksPerArticle, firstCode = 200, 36 * 36 * 36 * 17

func (w *web) shortLink(r random, a article) string {
	code := firstCode + a.number*linksPerArticle + r.IntN(linksPerArticle)
	return "http://" + w.shortener.Addr + "/" + strconv.FormatInt(int64(code), 36)
}

func (w *web) redirect(reply http.ResponseWriter, r *http.Request) {
	code, err := strconv.ParseInt(r.URL.Path[min(1, len(r.URL.Path)):], 36, 32)
	if err != nil || code < firstCode {
		http.NotFound(reply, r)
		return
	}
	_ = retry.Pause(r.Context(), 20*time.Millisecond+rand.N(150*time.Millisecond)) // as if it were far away
	http.Redirect(reply, r, w.blog.articleURL(int(code-firstCode)/linksPerArticle), http.StatusMovedPermanently)
}

// firehose sends about 25 posts a second, in waves that give a plot some shape.
func (w *web) firehose(reply http.ResponseWriter, r *http.Request) {
	reply.Header().Set("Content-Type", "application/x-ndjson")
	writer := newWriter(w, stranger)
	lines := json.NewEncoder(reply)
	for retry.Pause(r.Context(), 125*time.Millisecond) == nil {
		seconds := float64(time.Now().UnixMilli()) / 1000
		for range int(3.1 + math.Sin(seconds/7) + math.Sin(seconds/23)/2 + writer.Float64()) {
			_ = lines.Encode(writer.write(time.Now())) // the flush fails too
		}
		if http.NewResponseController(reply).Flush() != nil {
			return
		}
	}
}
