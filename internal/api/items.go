package api

import (
	"net/http"
	"strconv"
	"sync"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/timeline"
	"github.com/millrace/millrace/post"
)

// The types below describe what appendItem writes.

// PostItem is what every item has. It is exported for huma to see it when embedded.
type PostItem struct {
	Post        post.Post   `json:"post" doc:"In a timeline or a feed, a repost gives the post that was reposted."`
	Counts      itemCounts  `json:"counts" doc:"Each equals the length of its list."`
	Viewer      *itemViewer `json:"viewer,omitempty" doc:"Absent without a viewer."`
	Parent      *itemPost   `json:"parent,omitempty" doc:"The post that it replies to, as it is now."`
	Quoted      *itemPost   `json:"quoted,omitempty" doc:"The post that it quotes, as it is now."`
	Unavailable bool        `json:"unavailable,omitempty" doc:"The archive could not be read, so the post has no content, and its created_at is when it was stored."`
}

type timelineItem struct {
	Cursor string `json:"cursor" doc:"Its place in the list. Send it as cursor for older items, or as after for newer ones."`
	PostItem
	Reasons    []timelineReason `json:"reasons" doc:"Each way in which the post reached this list, oldest first; at most 100."`
	Highlights []post.Highlight `json:"highlights,omitempty" doc:"For a search with highlight=true: where the rule matched. start and end count code points."`
	Score      *float64         `json:"score,omitempty" doc:"In a ranked list: its score when the first page was read."`
}

type itemCounts struct {
	Replies   int            `json:"replies" doc:"Direct replies."`
	Reposts   int            `json:"reposts" doc:"One for each user who reposted it."`
	Quotes    int            `json:"quotes" doc:"The posts that quote it."`
	Reactions map[string]int `json:"reactions" doc:"By kind. A kind that has none is left out."`
}

type itemViewer struct {
	Reactions []string `json:"reactions" doc:"The kinds of the viewer's own, a bookmark too."`
	Repost    string   `json:"repost,omitempty" doc:"The id of the viewer's repost. Delete that post to undo it."`
}

type timelineReason struct {
	Type    string       `json:"type" enum:"author,repost,feed,mention" doc:"The way in which it came."`
	User    string       `json:"user,omitempty" doc:"Who wrote or reposted it."`
	Profile *post.Author `json:"profile,omitempty" doc:"That user's profile."`
	Repost  string       `json:"repost,omitempty" doc:"The repost's own id. Delete that post to undo it."`
	Feed    string       `json:"feed,omitempty" doc:"The feed that brought it."`
}

// appendItem appends a timelineItem, or a PostItem if it has no reasons. more is further fields, each after a comma.
func (s *Server) appendItem(dst []byte, item *timeline.Item, more string) []byte {
	return append(s.appendOpenItem(dst, item, more), '}')
}

// appendOpenItem leaves out the closing brace.
func (s *Server) appendOpenItem(dst []byte, item *timeline.Item, more string) []byte {
	if len(item.Reasons) == 0 {
		dst = append(append(dst, `{"post":`...), item.Post...)
		dst = append(dst, more...)
	} else {
		dst = append(dst, `{"cursor":"`...)
		dst = s.appendListCursor(dst, item.Key, backward)
		dst = append(append(dst, '"'), more...)
		dst = append(append(dst, `,"post":`...), item.Post...)
		dst = append(dst, item.Highlights...)
		dst = appendReasons(dst, item.Reasons)
	}
	dst = append(append(dst, `,"counts":`...), item.Counts.JSON...)
	if item.HasViewer {
		dst = appendViewer(append(dst, `,"viewer":`...), item)
	}
	if item.Parent != "" {
		dst = append(append(dst, `,"parent":`...), item.Parent...)
	}
	if item.Quoted != "" {
		dst = append(append(dst, `,"quoted":`...), item.Quoted...)
	}
	if item.Score != nil {
		dst = strconv.AppendFloat(append(dst, `,"score":`...), float64(*item.Score), 'g', -1, 32)
	}
	if item.Unavailable {
		dst = append(dst, `,"unavailable":true`...)
	}
	return dst
}

func appendReasons(dst []byte, reasons []timeline.Reason) []byte {
	dst = append(dst, `,"reasons":[`...)
	for i := range reasons {
		if i > 0 {
			dst = append(dst, ',')
		}
		reason := &reasons[i]
		switch kind := reason.Feed.Kind(); {
		case reason.RepostID != "":
			dst = input.AppendString(append(dst, `{"type":"repost","user":`...), reason.Reposter)
			dst = input.AppendString(append(dst, `,"repost":`...), reason.RepostID)
		case kind == poststore.OfUser:
			dst = input.AppendString(append(dst, `{"type":"author","user":`...), reason.Feed.Name())
		case kind == poststore.Named:
			dst = append(dst, `{"type":"feed"`...)
		default:
			dst = append(dst, `{"type":"mention"`...)
		}
		if reason.Feed.Kind() == poststore.Named {
			dst = input.AppendString(append(dst, `,"feed":`...), reason.Feed.Name())
		}
		if reason.Profile != "" {
			dst = append(append(dst, `,"profile":`...), reason.Profile...)
		}
		dst = append(dst, '}')
	}
	return append(dst, ']')
}

// appendViewer appends an itemViewer.
func appendViewer(dst []byte, item *timeline.Item) []byte {
	dst = append(dst, `{"reactions":[`...)
	for i, kind := range item.Reacted {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = input.AppendString(dst, kind)
	}
	dst = append(dst, ']')
	if item.Repost != "" {
		dst = input.AppendString(append(dst, `,"repost":`...), item.Repost)
	}
	return append(dst, '}')
}

// A page is buffered whole, and sent with its length, unless it is larger than pageBytes.
const pageBytes = 256 << 10

var pageBuffers = sync.Pool{New: func() any { return new([]byte) }}

// pageWriter sends a reply that has items. Its user appends to out, and calls finish.
type pageWriter struct {
	server *Server
	w      http.ResponseWriter
	buffer *[]byte
	out    []byte
	// begun is set once a part has been sent.
	begun bool
}

func (s *Server) newPageWriter(w http.ResponseWriter) pageWriter {
	header := w.Header()
	header["Content-Type"] = []string{"application/json"}
	header["Cache-Control"] = []string{"no-store"}
	buffer := pageBuffers.Get().(*[]byte)
	return pageWriter{server: s, w: w, buffer: buffer, out: (*buffer)[:0]}
}

func (p *pageWriter) text(text string) { p.out = append(p.out, text...) }

// openItem appends an item without its closing brace, after a comma unless its index is zero.
func (p *pageWriter) openItem(index int, item *timeline.Item) {
	if len(p.out) > pageBytes {
		_, _ = p.w.Write(p.out) // the client has gone
		p.out = p.out[:0]
		p.begun = true
	}
	if index > 0 {
		p.text(",")
	}
	p.out = p.server.appendOpenItem(p.out, item, "")
}

// items appends a list of them.
func (p *pageWriter) items(items []timeline.Item) {
	p.text("[")
	for i := range items {
		p.openItem(i, &items[i])
		p.text("}")
	}
	p.text("]")
}

func (p *pageWriter) finish() {
	p.text("\n")
	if !p.begun {
		p.w.Header()["Content-Length"] = []string{strconv.Itoa(len(p.out))}
	}
	_, _ = p.w.Write(p.out) // the client has gone
	if cap(p.out) <= 2*pageBytes {
		*p.buffer = p.out
		pageBuffers.Put(p.buffer)
	}
}
