package wire

// These types only describe JSON. Package rulefile reads the requests, and replies hold the types in [Aliases].

// Rule is the schema of a [rulefile.Rule].
type Rule struct {
	ID    string `json:"id" required:"false" doc:"Unique in its stream. If left out it is derived from the value and the tag, so that adding a rule twice is safe."`
	Value string `json:"value" doc:"The rule." example:"otter -zoo"`
	Tag   string `json:"tag,omitempty" doc:"Sent with each match."`
}

// RuleChange is the body of a request to change a stream's rules.
type RuleChange struct {
	Add      []Rule   `json:"add,omitempty" maxItems:"100000" doc:"Rules to add. One with a known id replaces it."`
	Delete   []string `json:"delete,omitempty" maxItems:"100000" doc:"Ids of rules to delete first. Unknown ids are ignored."`
	Expect   []Rule   `json:"expect,omitempty" maxItems:"100000" doc:"Rules as you last read them. If one differs now, the reply is 412 and nothing changes."`
	Backfill string   `json:"backfill,omitempty" example:"24h" doc:"Also deliver the new rules' stored matches from this far back, such as 90m, 24h or 7d."`
}

// XRuleChange is the body of a request to change rules in X's API. It either adds or deletes.
type XRuleChange struct {
	Add    []Rule         `json:"add,omitempty" maxItems:"100000" doc:"The rules to add."`
	Delete *XRuleDeletion `json:"delete,omitempty" doc:"The rules to delete."`
}

// XRuleDeletion names rules to delete.
type XRuleDeletion struct {
	IDs    []string `json:"ids,omitempty" maxItems:"100000" doc:"By their ids."`
	Values []string `json:"values,omitempty" maxItems:"100000" doc:"By their values."`
}

// AddedRule is the schema of a [catalog.AddedRule].
type AddedRule struct {
	Rule
	Warnings []string `json:"warnings,omitempty" doc:"What the rule may not mean as its writer did."`
}

// RuleResult is the schema of a [catalog.RuleResult].
type RuleResult struct {
	Added   []AddedRule `json:"added" doc:"One for each rule sent, in order, with its id."`
	Deleted int         `json:"deleted" doc:"How many of the ids to delete were known."`
	DryRun  bool        `json:"dry_run,omitempty" doc:"The rules were only checked."`
}

// BadRule is the schema of a [catalog.BadRule].
type BadRule struct {
	Index    int    `json:"index" doc:"The rule's place in add, counted from 0."`
	ID       string `json:"id,omitempty" doc:"The rule's id, if it was given one."`
	Value    string `json:"value" doc:"The rule."`
	Position int    `json:"position,omitempty" doc:"Where in the value the fault lies, in characters from 1."`
	Message  string `json:"message" doc:"What is wrong with it."`
	Hint     string `json:"hint,omitempty" doc:"What to write instead."`
}

// Excerpt is the schema of a [highlight.Excerpt].
type Excerpt struct {
	Field  string    `json:"field" doc:"text, title, content_warning, alt, poll, link, repost or quote."`
	Pieces []Passage `json:"pieces" doc:"Together they are the text, cut after 2,000 bytes."`
}

// Passage is the schema of a [highlight.Passage].
type Passage struct {
	Text   string `json:"text" doc:"A part of the text."`
	Marked bool   `json:"marked,omitempty" doc:"It is part of why a rule matched."`
}
