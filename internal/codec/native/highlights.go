package native

import (
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/post"
)

// EncodeHighlights returns the member "highlights", after a comma, to go inside an event or an item.
func EncodeHighlights(highlights []post.Highlight) ([]byte, error) {
	list, err := json.Marshal(highlights, input.Lenient...)
	if err != nil {
		return nil, fmt.Errorf("encoding highlights: %w", err)
	}
	return append([]byte(`,"highlights":`), list...), nil
}
