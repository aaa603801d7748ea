package wire

import "github.com/millrace/millrace/internal/relay"

// SiteRequest is how an operator registers a blog.
type SiteRequest struct {
	Kind     relay.Route `json:"kind" enum:"wordpress,webhook" doc:"How comments reach the blog."`
	URL      string      `json:"url" maxLength:"2048" doc:"The blog's address. It gets the comments on every page under it."`
	Username string      `json:"username,omitempty" maxLength:"200" doc:"For WordPress."`
	Password string      `json:"password,omitempty" maxLength:"200" doc:"An application password. It is never shown again."`
	Endpoint string      `json:"endpoint,omitempty" maxLength:"2048" doc:"For a webhook: where to post."`
}

// Site is a registered blog.
type Site struct {
	Name string `json:"name" doc:"Its name in paths."`
	SiteRequest
	Secret string `json:"secret,omitempty" doc:"Signs the webhook. It is shown only when the site is put."`
}

// RelaySettings are the operator's choices for the comment relay.
type RelaySettings struct {
	DeveloperTerms string   `json:"developer_terms,omitempty" maxLength:"100000" doc:"Plain text. While it is set, a signed-in user who accepts it gets a key."`
	Akismet        *Akismet `json:"akismet,omitempty" doc:"Also asks this service whether a comment is spam."`
}

// Akismet is an account with that service, or with one that speaks its protocol.
type Akismet struct {
	Key string `json:"key,omitempty" maxLength:"200" doc:"Never shown again."`
	URL string `json:"url,omitempty" maxLength:"2048" doc:"The default is https://rest.akismet.com."`
}
