package rule

import (
	"regexp"
	"slices"

	"github.com/millrace/millrace/internal/text/clause"
	"github.com/millrace/millrace/internal/text/words"
)

// Lists makes the lists that list: and words: look in. It indexes their items together, so a post costs the same however
// many lists there are, and however long. Any goroutine may use it and its lists, also while posts are being matched.
type Lists clause.Lists

// NewLists returns an index without lists.
func NewLists() *Lists { return (*Lists)(clause.NewLists()) }

// New returns an empty list.
func (ls *Lists) New() *List { return (*List)((*clause.Lists)(ls).New()) }

// Tidy frees up to so many items of the lists that have been cleared, and reports whether any are left. A long item
// counts as several. Adding items frees as much.
func (ls *Lists) Tidy(most int) (more bool) { return (*clause.Lists)(ls).Tidy(most) }

// List is a set of items. To list: each is an author's id or handle, and to words: a keyword, a phrase or a tag. A
// change counts at once for every rule that has the list, also in an index.
type List clause.List

// Add adds the items that the list lacks.
func (l *List) Add(items ...string) { (*clause.List)(l).Add(items) }

// Remove removes items, each as it was added.
func (l *List) Remove(items ...string) { (*clause.List)(l).Remove(items) }

// Clear empties the list, in a time that does not depend on its length.
func (l *List) Clear() { (*clause.List)(l).Clear() }

// Take replaces the list's items by those of another list of the same [Lists], and leaves that empty. Its time does not
// depend on their lengths, so a long list can be filled aside and then put in place.
func (l *List) Take(other *List) { (*clause.List)(l).Take((*clause.List)(other)) }

// Len returns the number of items.
func (l *List) Len() int { return (*clause.List)(l).Len() }

var listName = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.-]{0,127}$`)

// IsListName reports whether a list may have this name: up to 128 ASCII letters, digits and _ . -, which do not start
// with one of the last two.
func IsListName(name string) bool { return listName.MatchString(name) }

func (p *parser) list(field words.Field, value operand) (clause.Node, *Error) {
	if !IsListName(value.text) {
		return clause.Node{}, p.fail(value.at, shown(value.text)+" cannot name a list",
			"a name has up to 128 letters, digits and _ . -, as in: list:staff")
	}
	return clause.Node{Op: clause.InList, Field: field, Arg: &clause.Arg{Name: value.text}}, nil
}

// ListNames returns the names of the rule's lists, sorted and each once.
func (r *Rule) ListNames() []string {
	return r.names(func(n *clause.Node) bool { return n.Op == clause.InList })
}

// ListSize returns how many items the rule's lists have together.
func (r *Rule) ListSize() (items int) {
	eachLeaf(r.root(), func(n *clause.Node) {
		if n.Op == clause.InList && n.Arg.List != nil {
			items += n.Arg.List.Len()
		}
	})
	return items
}

// WithLists returns the rule with each list that it names taken from find, which may return nil for an empty one. Until
// then, a rule's lists are empty.
func (r *Rule) WithLists(find func(name string) *List) *Rule {
	isList := func(n *clause.Node) bool { return n.Op == clause.InList }
	return r.replace(isList, func(n clause.Node, _ *words.Spellings) clause.Node {
		n.Arg = &clause.Arg{Name: n.Arg.Name, List: (*clause.List)(find(n.Arg.Name))}
		return n
	})
}

// Handles returns the users that the rule names by what may be a Bluesky handle, in lower case, sorted and each once.
func (r *Rule) Handles() []string { return r.names(isHandle) }

// WithDIDs returns the rule with each of its [Rule.Handles] also standing for the DID that dids gives it, if any.
// Bluesky's events name users by DID alone.
func (r *Rule) WithDIDs(dids map[string]string) *Rule {
	known := func(n *clause.Node) bool { return isHandle(n) && dids[n.Arg.Name] != "" }
	return r.replace(known, func(n clause.Node, spellings *words.Spellings) clause.Node {
		did := spellings.NewTerm(n.Field, []byte(words.Fold(dids[n.Arg.Name])))
		spelling := n.Spelling
		n.Spelling = ""
		n.Arg = nil
		both := either(n, single(did))
		both.Spelling = spelling
		return both
	})
}

func isHandle(n *clause.Node) bool { return n.Op == clause.Phrase && n.Arg != nil && n.Arg.Name != "" }

func (r *Rule) names(has func(*clause.Node) bool) (names []string) {
	eachLeaf(r.root(), func(n *clause.Node) {
		if has(n) {
			names = append(names, n.Arg.Name)
		}
	})
	slices.Sort(names)
	return slices.Compact(names)
}

// replace returns a copy in which some leaves have been changed, or r itself if it has none of them.
func (r *Rule) replace(wanted func(*clause.Node) bool, change func(clause.Node, *words.Spellings) clause.Node) *Rule {
	if len(r.names(wanted)) == 0 {
		return r
	}
	old := (*clause.Tree)(r)
	spellings := new(words.Spellings)
	if kept := new(old.Spellings()).Clone(); kept != nil {
		spellings = kept
	}
	var changed func(clause.Node) clause.Node
	changed = func(n clause.Node) clause.Node {
		if wanted(&n) {
			return change(n, spellings)
		}
		n.Kids = slices.Clone(n.Kids)
		for i := range n.Kids {
			n.Kids[i] = changed(n.Kids[i])
		}
		return n
	}
	tree := clause.NewTree(changed(*old.Root()), old.Warnings())
	tree.KeepSpellings(spellings)
	return (*Rule)(tree)
}

func eachLeaf(n *clause.Node, visit func(*clause.Node)) {
	if len(n.Kids) == 0 {
		visit(n)
	}
	for i := range n.Kids {
		eachLeaf(&n.Kids[i], visit)
	}
}
