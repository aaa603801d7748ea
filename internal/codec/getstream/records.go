package getstream

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/millrace/millrace/internal/codec/input"
)

// name is an id or a keyword, which an app may have written as a number.
type name string

func (n *name) UnmarshalJSON(data []byte) error {
	var s input.Scanner
	s.Start(data)
	*n = name(s.Name())
	return s.Err()
}

// keyword returns it as GetStream's schemas spell it.
func (n name) keyword() string { return strings.ToLower(strings.TrimSpace(string(n))) }

// moment is a time in any spelling. It is zero for the ways in which programs write that there is none.
type moment struct{ time.Time }

func (m *moment) UnmarshalJSON(data []byte) (err error) {
	var s input.Scanner
	s.Start(data)
	if text := s.Scalar(); input.IsSet(text) {
		m.Time, err = input.ReadTime(text)
	}
	return err
}

// fields are an app's own.
type fields map[string]jsontext.Value

// take removes the first of some fields that is a string, and returns it.
func (f fields) take(names ...string) (text string) {
	for _, name := range names {
		if f[name].Kind() == '"' && json.Unmarshal(f[name], &text, input.Lenient...) == nil {
			delete(f, name)
			return text
		}
	}
	return ""
}

// with returns the fields with one more, unless its value is empty.
func (f fields) with(name string, value jsontext.Value) fields {
	if isEmpty(value) {
		return f
	}
	if f == nil {
		f = fields{}
	}
	f[name] = value
	return f
}

func (f fields) encode() []byte {
	if len(f) == 0 {
		return nil
	}
	return encode(f)
}

func isEmpty(value jsontext.Value) bool {
	return len(bytes.Trim(value, "[]{}\" \t\r\n")) == 0 || value.Kind() == 'n'
}

// encode is deterministic, so that a second import sends the same posts.
func encode[T any](value T) []byte {
	data, _ := json.Marshal(value, json.Deterministic(true), json.JoinOptions(input.Lenient...)) // it came from JSON
	return data
}

func decode[T any](data []byte) (value T, err error) {
	err = json.Unmarshal(data, &value, json.MatchCaseInsensitiveNames(true), json.JoinOptions(input.Lenient...))
	bad, isSemantic := errors.AsType[*json.SemanticError](err)
	switch {
	case err == nil:
		return value, nil
	case !isSemantic:
		return value, input.Reword(err)
	case bad.JSONPointer == "":
		return value, errors.New("the record is not a JSON object")
	case bad.Err != nil:
		return value, fmt.Errorf("%s cannot be read: %w", input.Quote(bad.JSONPointer.LastToken()), bad.Err)
	}
	return value, fmt.Errorf("%s has the wrong type of value", input.Quote(bad.JSONPointer.LastToken()))
}

// line is one of a file, in any of the layouts.
type line struct {
	Type        jsontext.Value `json:"type"`
	Data        jsontext.Value `json:"data"`
	Instruction name           `json:"instruction"`
	FeedID      name           `json:"feedId"`
	// Results are the activities of a page from version 2's API. Verb marks one that stands alone.
	Results []jsontext.Value `json:"results"`
	Verb    jsontext.Value   `json:"verb"`
}

type user struct {
	ID    name   `json:"id"`
	Name  string `json:"name"`
	Image string `json:"image"`
	// Custom is version 3's, and Data version 2's.
	Custom        fields         `json:"custom"`
	Data          fields         `json:"data"`
	Role          name           `json:"role"`
	Teams         jsontext.Value `json:"teams"`
	Blocked       []name         `json:"blocked_user_ids"`
	Muted         []name         `json:"user_mutes"`
	DeactivatedAt moment         `json:"deactivated_at"`
	DeletedAt     moment         `json:"deleted_at"`
}

// feed is a feed or, with only a group and a default, a group of feeds.
type feed struct {
	Group             name           `json:"group_id"`
	ID                name           `json:"id"`
	FID               name           `json:"fid"`
	Visibility        name           `json:"visibility"`
	DefaultVisibility name           `json:"default_visibility"`
	CreatedBy         name           `json:"created_by_id"`
	Name              string         `json:"name"`
	Description       string         `json:"description"`
	Custom            fields         `json:"custom"`
	Ranking           jsontext.Value `json:"ranking"`
	Aggregation       jsontext.Value `json:"aggregation"`
	Selectors         jsontext.Value `json:"activity_selectors"`
	DeletedAt         moment         `json:"deleted_at"`
}

func (f *feed) fid() string { return string(cmp.Or(f.FID, f.Group+":"+f.ID)) }

type follow struct {
	Source name   `json:"source_fid"`
	Target name   `json:"target_fid"`
	Status name   `json:"status"`
	Custom fields `json:"custom"`
}

type attachment struct {
	Type     name   `json:"type"`
	ImageURL string `json:"image_url"`
	ThumbURL string `json:"thumb_url"`
	AssetURL string `json:"asset_url"`
	Custom   fields `json:"custom"`
}

// content is what activities and comments have in common.
type content struct {
	ID          name         `json:"id"`
	User        name         `json:"user_id"`
	Parent      name         `json:"parent_id"`
	Text        string       `json:"text"`
	Attachments []attachment `json:"attachments"`
	Mentioned   []name       `json:"mentioned_user_ids"`
	Custom      fields       `json:"custom"`
	CreatedAt   moment       `json:"created_at"`
	UpdatedAt   moment       `json:"updated_at"`
	EditedAt    moment       `json:"edited_at"`
	DeletedAt   moment       `json:"deleted_at"`
}

type activity struct {
	content
	Type       string `json:"type"`
	FIDs       []name `json:"fids"`
	Visibility name   `json:"visibility"`
	Location   *struct {
		Lat float64 `json:"lat"`
		Lng float64 `json:"lng"`
	} `json:"location"`
	ExpiresAt    moment         `json:"expires_at"`
	FilterTags   jsontext.Value `json:"filter_tags"`
	InterestTags jsontext.Value `json:"interest_tags"`
	Poll         jsontext.Value `json:"poll_id"`
	Collections  jsontext.Value `json:"collection_refs"`

	// These are for one of version 2. isCopy marks one that another line may add to another feed.
	foreignID    name
	hasReactions bool
	isCopy       bool
}

type comment struct {
	content
	Object     name `json:"object_id"`
	ObjectType name `json:"object_type"`
	Status     name `json:"status"`
}

// reaction is a reaction or a bookmark.
type reaction struct {
	User      name   `json:"user_id"`
	Activity  name   `json:"activity_id"`
	Comment   name   `json:"comment_id"`
	Object    name   `json:"object_id"`
	Type      name   `json:"type"`
	Folder    name   `json:"folder_id"`
	Custom    fields `json:"custom"`
	CreatedAt moment `json:"created_at"`
}
