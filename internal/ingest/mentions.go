package ingest

import (
	"context"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/store/graph"
)

// MaxMentions is the most names that a post may mention. Each is an entry in the store's index.
const MaxMentions = 1000

// maxIndexed leaves room for each of those to be pinned.
const maxIndexed = 2 * MaxMentions

// mentions returns what the envelope's post is indexed by, given the names in it, which are in lower case.
func (k *packer) mentions(ctx context.Context, in *envelope, names []string) ([]string, error) {
	if in.asStored != nil {
		return storedMentions(in.asStored.Mentions), nil
	}
	if in.foreign() {
		// Another network's "ada" is not the app's. Its ids, and handles with a domain, cannot be mistaken.
		names = slices.DeleteFunc(names, func(name string) bool { return !strings.ContainsAny(name, ":@") })
	}
	if len(names) > MaxMentions && (in.earlier == nil || len(names) > len(in.earlier.post.Mentions)) {
		return nil, fault.New(fault.TooLarge, "too_large", "the post mentions more than the limit of 1,000 names")
	}
	if in.earlier == nil {
		return names, nil
	}
	return k.editedMentions(ctx, names, in.earlier)
}

// editedMentions keeps each mention that a post had with whomever it went to. One that the edit adds goes to the
// handle's present holder, who may not be the one at the post's key.
func (k *packer) editedMentions(ctx context.Context, names []string, earlier *version) ([]string, error) {
	had := map[string][]string{}
	for _, name := range earlier.post.Mentions {
		had[strings.ToLower(name)] = nil
	}
	for _, mention := range earlier.Mentions {
		name := graph.MentionedName(mention)
		had[name] = append(had[name], mention)
	}
	var mentions []string
	for _, name := range names {
		if len(mentions) >= maxIndexed {
			break
		}
		if kept, found := had[name]; found {
			mentions = append(mentions, kept...)
			continue
		}
		tenures, err := k.users.TenuresOfHandle(ctx, name)
		if err != nil {
			return nil, err
		}
		if holder := tenures.Holder(); holder != tenures.HolderAt(earlier.Key) {
			mentions = append(mentions, graph.Pin(name, holder)...)
		} else {
			mentions = append(mentions, name)
		}
	}
	return mentions, nil
}

// storedMentions returns those of an export's that can be stored.
func storedMentions(mentions []string) (kept []string) {
	for _, mention := range mentions[:min(len(mentions), maxIndexed)] {
		name := graph.MentionedName(mention)
		holder := mention[min(len(name)+1, len(mention)):]
		if name != "" && input.CheckID("", name) == nil && input.CheckID("", holder) == nil {
			kept = append(kept, strings.ToLower(mention))
		}
	}
	return asSet(kept)
}
