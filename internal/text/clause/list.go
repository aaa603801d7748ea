package clause

import (
	"iter"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/millrace/millrace/internal/text/words"
)

// Lists indexes the items of any number of lists together, so that a post is looked up once for them all. Any goroutine
// may use it and its lists.
type Lists struct {
	mu   sync.RWMutex
	trie trie
	// current finds a list by its generation. A list that is cleared takes a new one, and so at once has no item in trie.
	current     map[generation]*List
	generations generation
	// stale are the items of earlier generations, which Tidy takes out of trie.
	stale  []listItems
	reader ItemReader
}

type generation uint32

type listItems struct {
	generation generation
	items      *itemSet
}

// List is a set of items. Each stands for an author, and for a keyword or a phrase.
type List struct {
	lists *Lists
	id    uint64
	listItems
}

// NewLists returns an index without lists.
func NewLists() *Lists { return &Lists{trie: newTrie(), current: map[generation]*List{}} }

// New returns an empty list.
func (ls *Lists) New() *List { return &List{lists: ls, id: rand.Uint64()} }

// Lists returns the index that the list is in.
func (l *List) Lists() *Lists { return l.lists }

// Term returns the term that a post has if it satisfies the list. use is [AuthorList] or [WordList].
func (l *List) Term(use words.Field) words.Term { return words.NumberTerm(use, 0, l.id) }

// changeStep items are added or removed under the lock at a time.
const changeStep = 256

// Add adds the items that the list lacks.
func (l *List) Add(items []string) {
	ls := l.lists
	added := 0
	ls.inSteps(items, func(some []string) {
		if l.items == nil {
			ls.generations++
			l.listItems = listItems{ls.generations, newItemSet()}
			ls.current[l.generation] = l
		}
		l.items.add(some, func(item string) {
			added += weightOf(item)
			ls.file(item, l.generation, +1)
		})
	})
	ls.Tidy(added) // so that replacing a list again and again takes no more memory
}

// Remove removes the items that the list has.
func (l *List) Remove(items []string) {
	l.lists.inSteps(items, func(some []string) {
		for _, item := range some {
			if l.items != nil && l.items.remove(item) {
				l.lists.file(item, l.generation, -1)
			}
		}
	})
}

func (ls *Lists) inSteps(items []string, change func([]string)) {
	for some := range slices.Chunk(items, changeStep) {
		ls.mu.Lock()
		change(some)
		ls.mu.Unlock()
	}
}

func (ls *Lists) file(item string, in generation, change int32) {
	for _, use := range [...]words.Field{AuthorList, WordList} {
		for _, terms := range ls.reader.Read(item, use) {
			ls.trie.change(terms, in, change)
		}
	}
}

// Clear empties the list at once, however long it is. [Lists.Tidy] frees the memory.
func (l *List) Clear() {
	ls := l.lists
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if l.items != nil {
		delete(ls.current, l.generation)
		ls.stale = append(ls.stale, l.listItems)
		l.listItems = listItems{}
	}
}

// Take replaces the list's items by those of another in the same index, which is left empty. It takes no time.
func (l *List) Take(other *List) {
	l.Clear()
	ls := l.lists
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if other.items != nil {
		l.listItems, other.listItems = other.listItems, listItems{}
		ls.current[l.generation] = l
	}
}

// weightOf is about the work of filing an item, or of freeing it. A short one weighs 1.
func weightOf(item string) int { return 1 + len(item)/8 }

// Tidy frees items of the lists that have been cleared, up to a weight, and reports whether any are left.
func (ls *Lists) Tidy(most int) (more bool) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	for len(ls.stale) > 0 {
		last := &ls.stale[len(ls.stale)-1]
		for item := range last.items.all {
			if most <= 0 {
				return true
			}
			most -= weightOf(item)
			last.items.remove(item)
			ls.file(item, last.generation, -1)
		}
		*last = listItems{}
		ls.stale = ls.stale[:len(ls.stale)-1]
	}
	return false
}

// Len returns the number of items.
func (l *List) Len() int {
	l.lists.mu.RLock()
	defer l.lists.mu.RUnlock()
	return l.items.len()
}

// Items yields the items, in no order. No list of the same index may be changed meanwhile.
func (l *List) Items() iter.Seq[string] {
	return func(yield func(string) bool) {
		l.lists.mu.RLock()
		defer l.lists.mu.RUnlock()
		l.items.all(yield)
	}
}

// Find calls found for each item that a document satisfies, with its list and its bounds among the document's Terms.
// use is [AuthorList] or [WordList]. It returns the number of look-ups.
func (ls *Lists) Find(d *Document, use words.Field, found func(l *List, start, end int)) (steps int) {
	return ls.walk(d, use, found, nil)
}

// Attribute divides the look-ups of Find among the lists that cause them. Those that start at a term are no list's doing.
func (ls *Lists) Attribute(d *Document, use words.Field, charge func(l *List, steps int)) {
	found := func(l *List, _, _ int) { charge(l, 1) }
	ls.walk(d, use, found, func(in generation, steps int) {
		if l := ls.current[in]; l != nil {
			charge(l, steps)
		}
	})
}

func (ls *Lists) walk(
	d *Document, use words.Field, found func(l *List, start, end int), passed func(generation, int),
) (steps int) {
	ls.mu.RLock()
	defer ls.mu.RUnlock()
	fields := fieldsOfItems(use)
	for start, term := range d.Terms {
		if !fields.Has(term.Field()) {
			continue
		}
		ifCurrent := func(in generation, end int) {
			if l := ls.current[in]; l != nil {
				found(l, start, end)
			}
		}
		steps += ls.trie.walk(d, 0, start, visitor{ifCurrent, passed})
	}
	return steps
}

// Holds reports whether a document satisfies any item of the list.
func (l *List) Holds(d *Document, use words.Field) (held bool) {
	l.lists.Find(d, use, func(in *List, _, _ int) { held = held || in == l })
	return held
}
