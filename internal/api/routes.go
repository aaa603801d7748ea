package api

import (
	"github.com/millrace/millrace/internal/api/pages"
	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/xapi"
	"github.com/millrace/millrace/internal/auth"
)

// KeyRoutes adds the routes of API keys.
func KeyRoutes(s *Server) { s.addKeyRoutes() }

// IntakeRoutes adds the routes by which posts come in, and are read back.
func IntakeRoutes(s *Server) {
	s.addPostRoutes()
	s.addIngestRoute()
	s.addSourceRoutes()
	s.AddUserExport(s.exportOwnPosts)
	s.addExport("posts", "Export every post",
		"Oldest first, archived and followers-only ones too. Deleted ones are left out. So are hidden ones and those of "+
			"private accounts, which the export of users has, and the trailer "+hiddenTrailer+" counts.", s.exportPosts)
}

// StreamRoutes adds the routes of streams, their rules and their delivery.
func StreamRoutes(s *Server) {
	s.addStreamRoutes()
	s.addRuleRoutes()
	s.addEventsRoute()
	s.addWebhookRoutes()
	s.addExport("rules", "Export every stream and its rules",
		`Each stream is {"stream","settings"}, and then its rules are {"stream","id","value","tag"}.`, s.exportRules)
	x := &xapi.API{Logger: s.Logger, Now: s.Now, Log: s.Log, Streams: s.Streams, Delivery: s.Delivery}
	x.AddRoutes(s.Router)
}

// UserRoutes adds the routes of profiles and relations.
func UserRoutes(s *Server) {
	s.addRelationRoutes()
	s.addUserRoutes()
	s.addExport("follows", "Export every follow",
		`Each is {"follower","followed","reposts","replies"}, or has "feed" in place of "followed". `+
			`A request has "status":"pending".`, s.exportFollows)
	s.addExport("users", "Export profiles, and who may see what",
		`Each line has a "type": profiles, past handles, identities, mutes, blocks, private feeds, removals from feeds, `+
			"hidings and private accounts with the posts that they withhold, and tombstones.", s.exportUsers)
	s.addUserImportRoute()
	s.addUserExportRoute()
	s.AddUserExport(s.exportProfiles)
	s.AddUserExport(s.exportRelations)
}

// FeedRoutes adds the routes that manage named feeds.
func FeedRoutes(s *Server) { s.addFeedRoutes() }

// TimelineRoutes adds the routes that read lists of posts.
func TimelineRoutes(s *Server) { s.addTimelineRoutes() }

// SpotlightRoutes adds the routes of the spotlight.
func SpotlightRoutes(s *Server) {
	s.addSpotlightRoutes()
	s.AddUserExport(s.exportMembership)
}

// RelayRoutes adds the routes of comments, sites and identities, and the pages that readers see.
func RelayRoutes(s *Server) {
	s.addRelayRoutes()
	s.addCommentRoutes()
	s.addSiteRoutes()
	s.addIdentityRoutes()
	s.AddUserExport(s.exportRelayAccount)
	s.AddUserExport(s.exportComments)
	site := &pages.Site{
		Logger:     s.Logger,
		Keys:       s.Keys,
		Posts:      s.Posts,
		Users:      s.Users,
		Relay:      s.Relay,
		Identities: s.Identities,
	}
	site.AddRoutes(s.Router)
}

// adminRoute declares a route that only the scope admin may call.
func adminRoute(id, pattern, summary string, bodyLimit int64) route.Route {
	return route.Route{
		Operation: route.Operation(id, pattern, summary),
		Scopes:    route.Scopes(auth.Admin),
		BodyLimit: bodyLimit,
	}
}
