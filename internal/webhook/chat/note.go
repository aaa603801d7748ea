package chat

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/post"
)

// The lengths of a note's parts, in UTF-16 units. Escaped, one note always fits a message of either service.
const (
	headingLength = 120
	textLength    = 560
	footerLength  = 200
	linkLength    = 1000
)

// note is one event as people read it. Its parts are plain text, and only heading is always set.
type note struct {
	heading, text, footer string
	// link is a URL that is safe to put in markup.
	link string
}

// event has the members of a stream's native event that a note shows.
type event struct {
	Type  string                `json:"type"`
	ID    string                `json:"id"`
	Post  jsontext.Value        `json:"post"`
	Rules []native.MatchingRule `json:"matching_rules"`
}

var headings = map[string]string{
	string(post.Deleted):      "A post was deleted",
	string(post.Hidden):       "A post was hidden",
	string(post.Unhidden):     "A post is no longer hidden",
	string(post.UserHidden):   "A user was hidden",
	string(post.UserUnhidden): "A user is no longer hidden",
	string(post.UserErased):   "A user was erased",
	native.LimitEvent:         "The stream has reached its daily limit, so it gets no more matches until midnight in UTC",
}

// noteOf describes a stream's native event, or one of the server's own.
func noteOf(encoded []byte) note {
	var e event
	var p post.Post
	var n note
	// The server's own events have members of other shapes under the same names, and are described from what they hold.
	isOfStream := json.Unmarshal(encoded, &e, input.Lenient...) == nil
	switch {
	case isOfStream && headings[e.Type] != "":
		n = note{heading: headings[e.Type], text: e.ID}
	case isOfStream && e.Rules != nil && new(native.Decoder).DecodeStored(e.Post, &p) == nil:
		n = noteOfPost(&p, e.Type == string(post.Edited))
		n.footer = describeRules(e.Rules)
	default:
		n = noteOfMembers(encoded)
	}
	n.heading = cmp.Or(shorten(oneLine(n.heading), headingLength), "?")
	n.text = shorten(n.text, textLength)
	n.footer = shorten(oneLine(n.footer), footerLength)
	return n
}

func noteOfPost(p *post.Post, edited bool) note {
	n := note{heading: nameOf(&p.Author), link: safeLink(p.URL)}
	switch {
	case edited:
		n.heading += " edited"
	case p.RepostOf != nil && p.RepostOf.Post != nil:
		p = p.RepostOf.Post
		n.heading += " reposted " + nameOf(&p.Author)
		n.link = cmp.Or(safeLink(p.URL), n.link)
	case p.RepostOf != nil:
		n.heading += " reposted"
		n.text = cmp.Or(p.Text, p.RepostOf.ID)
		return n
	}
	var lines []string
	if p.ContentWarning != "" {
		lines = append(lines, "Content warning: "+p.ContentWarning)
	}
	lines = append(lines, p.Title, p.Text)
	for _, media := range p.Media {
		lines = append(lines, strings.TrimSpace("("+cmp.Or(media.Type, "attachment")+") "+media.Alt))
	}
	if p.QuoteOf != nil && p.QuoteOf.Post != nil {
		lines = append(lines, "Quoting "+nameOf(&p.QuoteOf.Post.Author)+": "+p.QuoteOf.Post.Text)
	}
	n.text = strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
	return n
}

func nameOf(author *post.Author) string {
	if author.Name != "" && author.Handle != "" {
		return author.Name + " (" + author.Handle + ")"
	}
	return cmp.Or(author.Name, author.Handle, author.ID)
}

func describeRules(rules []native.MatchingRule) string {
	var names []string
	for _, r := range rules[:min(len(rules), footerLength)] {
		if name := cmp.Or(r.Tag, r.ID); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return "Matched " + strings.Join(names, ", ")
}

// noteOfMembers lists an event's members under its type.
func noteOfMembers(encoded []byte) (n note) {
	var members map[string]jsontext.Value
	_ = json.Unmarshal(encoded, &members, input.Lenient...) // the server wrote it
	for _, name := range slices.Sorted(maps.Keys(members)) {
		value := string(members[name])
		if members[name].Kind() == '"' {
			_ = json.Unmarshal(members[name], &value, input.Lenient...) // it is a string
		}
		switch name {
		case "type":
			n.heading = value
		case "cursor", "at":
		default:
			n.text += fmt.Sprintf("%s: %s\n", name, value)
		}
	}
	return n
}

// linkPattern takes only what both services do. One link that they refuse would hold up a webhook for good.
var linkPattern = regexp.MustCompile(`^https?://([A-Za-z0-9]([A-Za-z0-9-]{0,61}[A-Za-z0-9])?\.)+[A-Za-z]{2,63}(:\d{1,4})?` +
	`([/?#]([\w\-.~:/?#@!$&'()*+,;=]|%[0-9A-Fa-f]{2})*)?$`)

// safeLink returns nothing for what is not an ordinary address of a web page.
func safeLink(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	if link := u.String(); len(link)+4*strings.Count(link, "&") <= linkLength && linkPattern.MatchString(link) {
		return link
	}
	return ""
}
