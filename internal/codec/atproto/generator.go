package atproto

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/rivo/uniseg"
)

// MaxAvatarBytes is the most that a feed's picture may have.
const MaxAvatarBytes = 1_000_000

// Generator is the record that tells Bluesky of a feed, and of the service that makes it.
type Generator struct {
	Type        string `json:"$type"`
	Service     string `json:"did"`
	DisplayName string `json:"displayName"`
	Description string `json:"description,omitzero"`
	// Facets mark the links and mentions in Description.
	Facets jsontext.Value `json:"descriptionFacets,omitzero"`
	// Avatar is a blob, as its upload returned it.
	Avatar    jsontext.Value `json:"avatar,omitzero"`
	CreatedAt string         `json:"createdAt"`
	// Others keeps what another program has put in the record.
	Others jsontext.Value `json:",unknown"`
}

// CheckTexts refuses a name or a description that the record's lexicon would.
func (g *Generator) CheckTexts() error {
	if strings.TrimSpace(g.DisplayName) == "" {
		return errors.New("the display name is empty")
	}
	return errors.Join(checkLength("display name", g.DisplayName, 24, 240),
		checkLength("description", g.Description, 300, 3000))
}

func checkLength(what, text string, graphemes, bytes int) error {
	if count := uniseg.GraphemeClusterCount(text); count > graphemes || len(text) > bytes {
		return fmt.Errorf("the %s has %d characters in %d bytes, and Bluesky takes %d in %d", what, count, len(text),
			graphemes, bytes)
	}
	return nil
}

// AvatarType returns the media type of a picture, and refuses one that the record's lexicon would.
func AvatarType(picture []byte) (string, error) {
	mediaType := http.DetectContentType(picture)
	if mediaType != "image/png" && mediaType != "image/jpeg" || len(picture) > MaxAvatarBytes {
		return "", errors.New("the avatar must be a PNG or JPEG of up to 1,000,000 bytes")
	}
	return mediaType, nil
}
