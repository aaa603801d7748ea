package wire

// ProviderRequest is how an operator sets up a service to sign in with.
type ProviderRequest struct {
	Preset       string `json:"preset,omitempty" enum:"x,google,wordpress" doc:"Fills in what is left out. The default is the provider's name, if that is a preset."`
	Title        string `json:"title,omitempty" maxLength:"100" doc:"Shown on its button."`
	ClientID     string `json:"client_id" minLength:"1" maxLength:"1000" doc:"The id that the provider gave your app."`
	ClientSecret string `json:"client_secret,omitempty" maxLength:"4000" doc:"Never shown again."`
	Scope        string `json:"scope,omitempty" maxLength:"1000" doc:"Separated by spaces."`
	Issuer       string `json:"issuer,omitempty" maxLength:"2048" doc:"For OpenID Connect. The fields below are for plain OAuth 2."`
	AuthURL      string `json:"auth_url,omitempty" maxLength:"2048" doc:"Where a user is sent to sign in."`
	TokenURL     string `json:"token_url,omitempty" maxLength:"2048" doc:"Where a code is traded for a token."`
	UserURL      string `json:"user_url,omitempty" maxLength:"2048" doc:"Answers with JSON that says who the token's user is."`
	IDField      string `json:"id_field,omitempty" maxLength:"200" doc:"A path into that, such as data.id. The default is id."`
	NameField    string `json:"name_field,omitempty" maxLength:"200" doc:"The default is name."`
}
