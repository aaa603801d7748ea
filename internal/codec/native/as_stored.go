package native

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/post"
)

// AsStored is a member of an exported post that would not come out the same if it were taken as a new one: because a
// feed's settings or a handle's holder have changed since, say, or because its stored form is past a limit. An import
// takes such a post's visibility as it stands.
type AsStored struct {
	// Mentions are the names that the post is indexed by.
	Mentions []string `json:"mentions"`
	// OwnWords marks a repost whose content is no copy of its original's.
	OwnWords bool `json:"own_words,omitzero"`
	// Refused lists which of "reply", "repost" and "quote" the post does not count as, because of a block or an earlier
	// repost.
	Refused []string `json:"refused,omitempty"`
	// RemovedFrom are feeds that the post names, and that have been emptied since.
	RemovedFrom []string `json:"removed_from,omitempty"`
	// FiledIn are the feeds that streams have put the post in.
	FiledIn []string `json:"filed_in,omitempty"`
}

const asStoredField = `"as_stored"`

// AppendAsStored appends an encoded post with the member in it.
func AppendAsStored(dst, body []byte, notes *AsStored) ([]byte, error) {
	encoded, err := json.Marshal(notes, input.Lenient...)
	if err != nil {
		return nil, fmt.Errorf("encoding an exported post: %w", err)
	}
	dst = append(dst, "{"+asStoredField+":"...)
	dst = append(append(dst, encoded...), ',')
	return append(dst, body[1:]...), nil
}

// DecodeAsStored reads a post that has the member. For any other record it returns nil, and leaves p alone.
func (d *Decoder) DecodeAsStored(data []byte, p *post.Post) (*AsStored, error) {
	if !bytes.Contains(data, []byte(asStoredField)) || !bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) {
		return nil, nil
	}
	if err := input.CheckStored(data); err != nil {
		return nil, err
	}
	var line struct {
		Notes *AsStored `json:"as_stored"`
	}
	if err := json.Unmarshal(data, &line, input.Lenient...); err != nil {
		return nil, errors.New(`the line is not JSON, or its "as_stored" is not as an export writes it`)
	}
	if line.Notes == nil {
		return nil, nil
	}
	if err := d.DecodeStored(data, p); err != nil {
		return nil, err
	}
	if p.ID == "" || p.Author.ID == "" {
		return nil, errors.New(`a post with "as_stored" needs its "id" and "author"`)
	}
	for _, feed := range line.Notes.FiledIn {
		if feed == "" || input.CheckID("", feed) != nil {
			return nil, errors.New(`"filed_in" must list the names of feeds`)
		}
	}
	return line.Notes, CheckLimits(p)
}
