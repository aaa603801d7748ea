package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestPublishingNeedsAddressesThatAreFitForIt(t *testing.T) {
	assert.NoError(t, checkReachable("https://feeds.example"))
	for _, public := range []string{"http://feeds.example", "https://feeds.example:8750", "https://feeds.example/a", "https://192.0.2.1"} {
		assert.ErrorContains(t, checkReachable(public), "--public-url", public)
	}
	_, err := parsePDS("http://pds.example")
	assert.ErrorContains(t, err, "https://")
}
