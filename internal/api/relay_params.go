package api

import (
	"cmp"
	"net/netip"
	"net/url"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/tabular"
	"github.com/millrace/millrace/internal/ingest"
	"github.com/millrace/millrace/internal/relay"
)

// params reads form fields, and keeps the first fault among them.
type params struct {
	url.Values
	err error
}

func (p *params) refuse(name, why string) {
	p.err = cmp.Or(p.err, error(fault.New(fault.Malformed, "invalid_param", "param '%s' %s", name, why)))
}

func (p *params) trimmed(name string) string {
	return strings.TrimFunc(p.Get(name), func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' })
}

// text returns a field with Unix line ends.
func (p *params) text(name string, most int) string {
	value := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(p.trimmed(name))
	switch {
	case len(value) > most:
		p.err = cmp.Or(p.err, error(fault.New(fault.TooLarge, "too_large", "param '%s' is over the limit of %s", name,
			humanize.IBytes(uint64(most)))))
	case !utf8.ValidString(value):
		p.refuse(name, "is not UTF-8")
	case strings.ContainsFunc(value, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }):
		p.refuse(name, "has a control character")
	}
	return value
}

func (p *params) line(name string, most int) string {
	value := p.text(name, most)
	if strings.ContainsAny(value, "\n\t") {
		p.refuse(name, "must be one line")
	}
	return value
}

func (p *params) require(names ...string) {
	for _, name := range names {
		if p.trimmed(name) == "" {
			p.err = cmp.Or(p.err, error(fault.New(fault.Malformed, "missing_param", "missing param '%s'", name)))
		}
	}
}

func (p *params) url(name string, most int) string {
	value := p.line(name, most)
	if err := relay.CheckPageURL(value); value != "" && err != nil {
		p.refuse(name, err.Error())
	}
	return value
}

// draft reads what both ways of sending a comment take.
func (p *params) draft() relay.Draft {
	p.require("url", "comment")
	d := relay.Draft{
		URL:       p.url("url", ingest.MaxPageURLBytes),
		Text:      p.text("comment", tabular.MaxCommentBytes),
		AuthorURL: p.url("author_url", 200),
		ReplyTo:   p.line("reply_to", input.MaxIDBytes),
		IP:        p.line("ip", 100),
		UserAgent: p.line("user_agent", 1024),
	}
	if err := input.CheckID("it", d.ReplyTo); err != nil {
		p.refuse("reply_to", "is no post's id")
	}
	if _, err := netip.ParseAddr(d.IP); d.IP != "" && err != nil {
		p.refuse("ip", "is not an IP address")
	}
	return d
}

// standing reads what a partner says of a comment that is on its blog already.
func (p *params) standing(d *relay.Draft) {
	switch strings.ToLower(p.line("deliver", 10)) {
	case "false", "0", "no":
		d.AlreadyOnBlog = true
	case "", "true", "1", "yes":
	default:
		p.refuse("deliver", "must be true or false")
	}
	if when := p.line("created_at", 100); when != "" {
		written, err := time.Parse(time.RFC3339, when)
		d.CreatedAt = written.UTC()
		if err != nil || d.CreatedAt.Year() < 1970 {
			p.refuse("created_at", "must be a time such as 2024-05-01T12:00:00Z")
		}
	}
}
