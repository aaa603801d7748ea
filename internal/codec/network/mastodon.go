package network

import (
	"cmp"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/post"
)

// mastodonMessage is a frame of the streaming API, or a bare status.
type mastodonMessage struct {
	Event   string         `json:"event"`
	Payload jsontext.Value `json:"payload"`
	Error   string         `json:"error"`
	mastodonStatus
}

type mastodonStatus struct {
	ID          verbatim        `json:"id"`
	URI         string          `json:"uri"`
	URL         string          `json:"url"`
	CreatedAt   verbatim        `json:"created_at"`
	EditedAt    verbatim        `json:"edited_at"`
	Account     mastodonAccount `json:"account"`
	Content     string          `json:"content"`
	SpoilerText string          `json:"spoiler_text"`
	Visibility  string          `json:"visibility"`
	// LocalOnly is what Hometown, glitch-soc and GoToSocial set on a status that must not leave their server.
	LocalOnly   lenientBool `json:"local_only"`
	Sensitive   lenientBool `json:"sensitive"`
	Language    string      `json:"language"`
	Application struct {
		Name string `json:"name"`
	} `json:"application"`
	Mentions []mastodonMention `json:"mentions"`
	Tags     []struct {
		Name string `json:"name"`
	} `json:"tags"`
	Media []*mastodonMedia `json:"media_attachments"`
	Card  struct {
		URL         string `json:"url"`
		Title       string `json:"title"`
		Description string `json:"description"`
	} `json:"card"`
	Poll struct {
		Options []struct {
			Title string `json:"title"`
		} `json:"options"`
	} `json:"poll"`

	ReplyToID        verbatim        `json:"in_reply_to_id"`
	ReplyToAccountID verbatim        `json:"in_reply_to_account_id"`
	Reblog           *mastodonStatus `json:"reblog"`
	Quote            *struct {
		State  string          `json:"state"`
		Status *mastodonStatus `json:"quoted_status"`
	} `json:"quote"`
}

type mastodonMedia struct {
	Type        string `json:"type"`
	URL         string `json:"url"`
	RemoteURL   string `json:"remote_url"`
	Description string `json:"description"`
	PreviewURL  string `json:"preview_url"`
	Blurhash    string `json:"blurhash"`
	// Meta has other shapes on other servers that speak Mastodon's API.
	Meta jsontext.Value `json:"meta"`
}

// mastodonMention is the part of an account that names it.
type mastodonMention struct {
	ID   verbatim `json:"id"`
	Acct string   `json:"acct"`
	URL  string   `json:"url"`
}

type mastodonAccount struct {
	mastodonMention
	Name      string      `json:"display_name"`
	Note      string      `json:"note"`
	Avatar    string      `json:"avatar"`
	Bot       lenientBool `json:"bot"`
	Followers count       `json:"followers_count"`
	Following count       `json:"following_count"`
	Statuses  count       `json:"statuses_count"`
}

func (d *Decoder) mastodon(data []byte) error {
	var m mastodonMessage
	if err := unmarshal(data, &m); err != nil {
		return err
	}
	kind := Posted
	switch m.Event {
	case "":
		if m.Error != "" {
			d.emit(Event{Notice: "error: " + m.Error})
			return nil
		}
	case "delete":
		var id verbatim
		if unmarshal(m.Payload, &id) != nil || id == "" {
			return errors.New(`the delete's "payload" is not an id`)
		}
		d.emit(Event{Kind: Deleted, Alias: d.mastodonAlias(id)})
		return nil
	case "status.update":
		kind = Edited
		fallthrough
	case "update":
		// Over a WebSocket the payload is a string that holds JSON.
		status := []byte(m.Payload)
		if m.Payload.Kind() == '"' {
			status, _ = jsontext.AppendUnquote(nil, m.Payload) // fails only on what it has replaced
			if err := checkJSON(status); err != nil {
				return err
			}
		} else {
			data = status
		}
		if err := unmarshal(status, &m.mastodonStatus); err != nil {
			return errors.New(`"payload" is not a status: ` + err.Error())
		}
	default:
		d.emit(Event{})
		return nil
	}

	s := &m.mastodonStatus
	switch {
	case !strings.Contains(s.URI, ":"):
		return errors.New(`"uri" is missing, or is not a URI`)
	case s.Account.Acct == "":
		return errors.New(`"account" is missing, or has no "acct"`)
	case !s.isPublic():
		d.emit(Event{})
		return nil
	}
	e := Event{
		Kind:        kind,
		Post:        d.mastodonPost(s),
		Original:    data,
		Alias:       d.mastodonAlias(s.ID),
		ParentAlias: d.mastodonAlias(s.ReplyToID),
	}
	e.Carried = d.mastodonCarried(nil, s)
	if kind == Edited || s.EditedAt != "" || s.quoteStage() == quoteWithdrawn {
		e.Post.Version = min(EditVersion(parseTime(s.EditedAt))+s.quoteStage(), native.MaxVersion)
		e.Post.EditedAt = parseTime(s.EditedAt)
		e.QuoteWithdrawn = s.quoteStage() == quoteWithdrawn
	}
	// The original may hold a quoted status that the post leaves out, and that no delete could then reach.
	if s.holdsUnshown() {
		e.Original = nil
	}
	d.emit(e)
	return nil
}

// mastodonAlias names a status by the id that it has on the sending server, and on no other.
func (d *Decoder) mastodonAlias(id verbatim) string {
	if id == "" {
		return ""
	}
	return "mastodon:" + d.Origin + ":" + string(id)
}

// mastodonCarried appends the statuses that s boosts or quotes, at any depth.
func (d *Decoder) mastodonCarried(all []Aliased, s *mastodonStatus) []Aliased {
	inside := [2]*mastodonStatus{s.Reblog}
	if s.showsQuote() {
		inside[1] = s.Quote.Status
	}
	for _, inner := range inside {
		if inner == nil {
			continue
		}
		if inner.ID != "" && strings.Contains(inner.URI, ":") && input.CheckID("", inner.URI) == nil {
			all = append(all, Aliased{inner.URI, d.mastodonAlias(inner.ID)})
		}
		all = d.mastodonCarried(all, inner)
	}
	return all
}

// LocalID returns the id that a Mastodon server gave to the event's status.
func (e *Event) LocalID() string { return e.Alias[strings.LastIndexByte(e.Alias, ':')+1:] }

// isPublic is false for a status with a limited audience. That audience is not known here, so the status is skipped.
func (s *mastodonStatus) isPublic() bool {
	v := strings.ToLower(strings.TrimSpace(s.Visibility))
	return !bool(s.LocalOnly) && (v == "" || v == "public" || v == "unlisted") && (s.Reblog == nil || s.Reblog.isPublic())
}

// A quote goes through these stages without a change to "edited_at", so each is added to the version.
const (
	quotePending = iota
	quoteAccepted
	quoteWithdrawn
)

func (s *mastodonStatus) quoteStage() int {
	if s.Quote == nil {
		return quotePending
	}
	switch s.Quote.State {
	case "", "pending":
		return quotePending
	case "revoked", "rejected", "deleted":
		return quoteWithdrawn
	}
	return quoteAccepted // the other states say why the token's owner is not shown an accepted quote
}

func (s *mastodonStatus) showsQuote() bool {
	return s.Quote != nil && s.Quote.Status != nil && s.Quote.State == "accepted" && s.Quote.Status.isPublic()
}

func (s *mastodonStatus) holdsUnshown() bool {
	return s.Reblog != nil && s.Reblog.holdsUnshown() ||
		s.Quote != nil && s.Quote.Status != nil && (!s.showsQuote() || s.Quote.Status.holdsUnshown())
}

func (d *Decoder) mastodonPost(s *mastodonStatus) *post.Post {
	content := readHTML(s.Content, nil, s.showsQuote(), &d.budget)
	p := &post.Post{
		ID:             s.URI,
		URL:            s.URL,
		Author:         s.Account.author(),
		Text:           content.text,
		ContentWarning: s.SpoilerText,
		CreatedAt:      parseTime(s.CreatedAt),
		Langs:          languages(s.Language),
		App:            s.Application.Name,
		Hashtags:       []string{},
		Mentions:       []string{},
		Links:          make([]post.Link, 0, len(content.links)),
	}
	setLabels(p, nil, s.Sensitive)
	for _, tag := range s.Tags {
		p.Hashtags = append(p.Hashtags, tag.Name)
	}
	for _, m := range s.Mentions {
		p.Mentions = append(p.Mentions, m.handle())
	}
	for _, link := range content.links {
		if !link.isTag {
			p.Links = append(p.Links, post.Link{URL: link.url})
		}
	}
	addCard(p, post.Link{URL: s.Card.URL, Title: s.Card.Title, Description: s.Card.Description})
	p.Media = slices.Grow(p.Media, len(s.Media))
	for _, m := range s.Media {
		if m == nil {
			continue
		}
		width, height := sizeIn(native.Member(string(m.Meta), "original"))
		p.Media = append(p.Media, post.Media{
			Type:         strings.Replace(m.Type, "gifv", "gif", 1),
			URL:          cmp.Or(m.URL, m.RemoteURL),
			Alt:          m.Description,
			Width:        width,
			Height:       height,
			Blurhash:     m.Blurhash,
			ThumbnailURL: m.PreviewURL,
		})
	}
	for _, option := range s.Poll.Options {
		p.Poll = cmp.Or(p.Poll, new(post.Poll))
		p.Poll.Options = append(p.Poll.Options, option.Title)
	}

	if s.ReplyToID != "" {
		var to post.Author
		accounts := append([]mastodonMention{s.Account.mastodonMention}, s.Mentions...)
		if i := slices.IndexFunc(accounts, func(a mastodonMention) bool { return a.ID == s.ReplyToAccountID }); i >= 0 {
			to = post.Author{ID: accounts[i].id(), Handle: accounts[i].handle()}
		}
		p.ReplyTo = parentRef(d.mastodonAlias(s.ReplyToID), to)
	}
	if s.showsQuote() {
		p.QuoteOf = refTo(d.mastodonPost(s.Quote.Status))
	}
	if s.Reblog != nil {
		p.RepostOf = refTo(d.mastodonPost(s.Reblog))
		p.Text = p.RepostOf.Post.Text
		setLabels(p, p.RepostOf.Post.Labels, false)
	}
	return dedupeEntities(p)
}

// id is the profile's URL, which every server and version gives alike, in mentions too.
func (a *mastodonMention) id() string { return cmp.Or(a.URL, "acct:"+a.Acct) }

// handle adds the domain that a server leaves off its own users.
func (a *mastodonMention) handle() string {
	if u, err := url.Parse(a.URL); err == nil && u.Host != "" && !strings.Contains(a.Acct, "@") {
		return a.Acct + "@" + u.Hostname()
	}
	return a.Acct
}

func (a *mastodonAccount) author() post.Author {
	return post.Author{
		ID:             a.id(),
		Handle:         a.handle(),
		Name:           a.Name,
		Bio:            plainText(a.Note),
		AvatarURL:      a.Avatar,
		Bot:            bool(a.Bot),
		FollowersCount: a.Followers.n,
		FollowingCount: a.Following.n,
		PostsCount:     a.Statuses.n,
	}
}
