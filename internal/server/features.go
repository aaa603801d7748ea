package server

import (
	"slices"
)

// The names of the features that wait for their own projections.
const (
	streamsName = "streams"
	relayName   = "relay"
)

// allFeatures lists every feature, each after those that it uses. Projections are applied in this order too.
func allFeatures(extra []Feature) []Feature {
	return slices.Concat([]Feature{
		keysFeature(),
		postsFeature(),
		streamsFeature(),
		usersFeature(),
		feedsFeature(),
		reactionsFeature(),
		intakeFeature(),
		timelinesFeature(),
		notificationsFeature(),
		screensFeature(),
		searchFeature(),
		rankingFeature(),
		spotlightFeature(),
		relayFeature(),
	}, extra)
}
