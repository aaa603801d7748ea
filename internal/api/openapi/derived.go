package openapi

import (
	"slices"

	"github.com/danielgtaylor/huma/v2"
)

// addDerived adds the schemas that routes refer to with [Named].
func (all schemas) addDerived(ownEventTypes []string) {
	all.addPosts()
	all.addProfiles()
	all.addEvents(ownEventTypes)
}

func (all schemas) addPosts() {
	carried := withRequired(all["Post"], "id")
	carried.Description = "A post inside another, as it was sent."
	all["CarriedPost"] = carried

	sent := withRequired(all["Post"])
	sent.Description = "A post on its way in. It needs a text or something else to show."
	sent.Properties["id"].Description = "Your own id, which makes it safe to send twice. Left out, one is made."
	sent.Properties["created_at"].Description = "When it was written. The default is now."
	sent.Properties["author"] = described(IDOr(Named("Author")), "Who wrote it. Only a token may leave it out.")
	sent.Properties["links"].Items = &huma.Schema{OneOf: []*huma.Schema{{Type: huma.TypeString}, Named("Link")}}
	for _, name := range []string{"reply_to", "repost_of", "quote_of"} {
		sent.Properties[name].OneOf = IDOr(Named("NewPost")).OneOf
	}
	all["NewPost"] = sent

	hidden := &huma.Schema{Type: huma.TypeBoolean, Description: "Hides the post everywhere, until it is undone."}
	patch := withRequired(sent)
	for _, fixed := range []string{"id", "visibility", "repost_of"} {
		delete(patch.Properties, fixed)
	}
	all["PostPatch"] = mergePatchOf(patch)
	all["PostPatch"].Properties["hidden"] = hidden

	written := copyOf(all["Post"])
	written.Properties["hidden"] = hidden
	written.Properties["ignored_fields"] = all["Result"].Properties["ignored_fields"]
	all["WrittenPost"] = written
}

func (all schemas) addProfiles() {
	all["User"] = withRequired(all["User"]) // replies have types of their own
	all["ProfilePatch"] = mergePatchOf(all["User"])
	all["MemberPatch"] = mergePatchOf(all["Member"])
}

func (all schemas) addEvents(ownEventTypes []string) {
	cursor := all["Event"].Properties["cursor"]
	event := func(kind string, fields *huma.Schema) *huma.Schema {
		event := withRequired(fields, slices.Concat([]string{"type", "cursor"}, fields.Required)...)
		event.Properties["type"] = typeField(kind)
		event.Properties["cursor"] = cursor
		return event
	}
	all["ErrorEvent"] = event("error", only(all["Event"], "code", "detail"))
	all["TimelineEvent"] = &huma.Schema{OneOf: []*huma.Schema{
		event("post", all["TimelineItem"]),
		event("checkpoint", only(all["Event"])),
		Named("ErrorEvent"),
	}}

	// The server's own events are written by the features that they come from, and share only a few fields.
	own := only(all["Event"], "cursor")
	own.Required = []string{"cursor", "type", "at"}
	own.Properties["type"] = described(typeField(ownEventTypes...), "What happened.")
	own.Properties["at"] = &huma.Schema{Type: huma.TypeString, Format: "date-time", Description: "When it happened."}
	own.AdditionalProperties = true
	all["ServerEvent"] = own
	all["WebhookBatch"] = &huma.Schema{
		Type:        huma.TypeObject,
		Description: "The body of a webhook's request, in the native format.",
		Required:    []string{"events"},
		Properties: map[string]*huma.Schema{"events": {
			Type:        huma.TypeArray,
			Description: "A stream's events, or the server's own, in order.",
			Items:       &huma.Schema{OneOf: []*huma.Schema{Named("Event"), Named("ServerEvent")}},
		}},
	}
}

// withRequired copies an object's schema, and requires only some of its fields.
func withRequired(object *huma.Schema, required ...string) *huma.Schema {
	copied := copyOf(object)
	copied.Required = slices.Compact(slices.Sorted(slices.Values(required)))
	return copied
}

// only returns the schema of an object that has just some of another's fields.
func only(object *huma.Schema, names ...string) *huma.Schema {
	part := &huma.Schema{Type: huma.TypeObject, Required: names, Properties: map[string]*huma.Schema{}}
	for _, name := range names {
		part.Properties[name] = object.Properties[name]
	}
	return part
}

func mergePatchOf(object *huma.Schema) *huma.Schema {
	patch := withRequired(object)
	patch.Description = "A JSON merge patch: what is left out stays as it is, and null removes a field."
	for name, field := range patch.Properties {
		if field.Type != "" {
			field.Nullable = true
			continue
		}
		patch.Properties[name] = described(&huma.Schema{OneOf: []*huma.Schema{field, {Type: "null"}}}, field.Description)
	}
	return patch
}

func described(schema *huma.Schema, description string) *huma.Schema {
	schema.Description = description
	return schema
}
