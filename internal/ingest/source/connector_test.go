package source

import (
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestPausesGrowToALimit(t *testing.T) {
	stream := &Settings{Kind: HTTP}
	feed := &Settings{Kind: Feed, IntervalSeconds: 900}
	for _, c := range []struct {
		settings             *Settings
		err                  error
		first, second, limit time.Duration
	}{
		{stream, io.EOF, 250 * time.Millisecond, 500 * time.Millisecond, 16 * time.Second},
		{stream, &statusError{status: 503}, time.Second, 2 * time.Second, 320 * time.Second},
		{stream, &statusError{status: 429}, time.Minute, 2 * time.Minute, 15 * time.Minute},
		{stream, &statusError{status: 429, retryAfter: 10 * time.Second}, 10 * time.Second, 10 * time.Second, 320 * time.Second},
		{feed, &statusError{status: 404}, 5 * time.Second, 10 * time.Second, time.Hour},
	} {
		assert.Equal(t, []time.Duration{c.first, c.second, c.limit},
			[]time.Duration{c.settings.backoff(c.err, 0), c.settings.backoff(c.err, 1), c.settings.backoff(c.err, 1000)}, c.err)
	}
}

func TestANewPasswordKeepsAFeedsAuthorAndItems(t *testing.T) {
	author := func(s Settings) string { return (&connector{settings: s}).describe().Author }
	old := Settings{Kind: Feed, URL: "https://ada:old@h/feed"}
	rotated := Settings{Kind: Feed, URL: "https://ada:new@h/feed"}
	other := Settings{Kind: Feed, URL: "https://bob:old@h/feed"}
	seen := progress{Items: []seenItem{{ID: "a"}}}
	assert.Equal(t, author(old), author(rotated))
	assert.Equal(t, seen, seen.keptAfterChange(&old, &rotated))
	assert.NotEqual(t, author(old), author(other))
	assert.Empty(t, seen.keptAfterChange(&old, &other))
}
