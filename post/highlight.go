package post

// Highlight is a part of a post that made a rule match.
type Highlight struct {
	// Field is the path of a text in the post's JSON, such as "text", "quote_of.text" or "media.0.alt".
	Field string `json:"field"`
	// Start and End count Unicode code points from the start of that text. End is the first that is left out.
	Start int `json:"start"`
	End   int `json:"end"`
	// Text is what lies between them.
	Text string `json:"text"`
}
