package native

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/post"
)

// The limits of a post.
const (
	MaxTextBytes = 256 << 10
	MaxFeeds     = 100
	MaxLangs     = 100
	MaxLabels    = 100
	MaxVersion   = 1_000_000_000
	maxCarried   = 1000
)

func checkComplete(p *post.Post, hasText bool) error {
	if p.Author.ID == "" {
		return errors.New(`"author" is missing; give the author's id, or an object with an "id"`)
	}
	if !hasText && p.Title == "" && p.URL == "" && p.Type == "" && p.Media == nil && p.Links == nil &&
		p.Poll == nil && p.Geo == nil && p.Meta == nil && p.RepostOf == nil && p.QuoteOf == nil {
		return errors.New(`"text" is missing, and the post has nothing else to show`)
	}
	return nil
}

// CheckLimits refuses a post that is past a limit. It covers the posts that p carries too, which may lack an author
// or a text.
func CheckLimits(p *post.Post) error {
	switch {
	case len(p.Text) > MaxTextBytes:
		return &input.LimitError{What: `"text"`, Limit: "256 KiB"}
	case p.Version > MaxVersion:
		return &input.LimitError{What: `"version"`, Limit: strconv.Itoa(MaxVersion)}
	case len(p.Feeds) > MaxFeeds:
		return &input.LimitError{What: `"feeds"`, Limit: strconv.Itoa(MaxFeeds) + " feeds"}
	case len(p.Langs) > MaxLangs:
		return &input.LimitError{What: `"langs"`, Limit: strconv.Itoa(MaxLangs) + " languages"}
	case len(p.Labels) > MaxLabels:
		return &input.LimitError{What: `"labels"`, Limit: strconv.Itoa(MaxLabels) + " labels"}
	}
	err := errors.Join(
		input.CheckID(`"id"`, p.ID),
		input.CheckID(`"author"`, p.Author.ID),
		input.CheckID(`"conversation_id"`, p.ConversationID),
	)
	if err != nil {
		return err
	}
	if err := CheckLanguage(p.Lang); err != nil {
		return err
	}
	for _, tag := range p.Langs {
		if err := CheckLanguage(tag); err != nil {
			return err
		}
	}
	for _, feed := range p.Feeds {
		if feed == "" {
			return errors.New(`"feeds" has an empty name`)
		}
		if err := input.CheckID("a feed's name", feed); err != nil {
			return err
		}
	}
	for _, ref := range p.Refs() {
		var err error
		switch {
		case ref == nil:
		case ref.Post != nil:
			err = CheckLimits(ref.Post)
		default:
			err = input.CheckID("the id of a post referred to", ref.ID)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// CheckLanguage refuses what no lang: rule could match, which would otherwise go unnoticed.
func CheckLanguage(tag string) error {
	for i := range len(tag) {
		c := tag[i]
		isLetter := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
		isDigit := '0' <= c && c <= '9'
		if !isLetter && !isDigit && c != '-' && c != '_' {
			return fmt.Errorf("%s is not a language code; write one like en or pt-BR", input.Quote(tag))
		}
	}
	return nil
}
