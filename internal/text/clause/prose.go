package clause

import (
	"slices"
	"strings"
	"unsafe"

	"github.com/millrace/millrace/internal/text/words"
	"github.com/millrace/millrace/post"
)

// Prose prepares the texts of one post for splitting, where that depends on the rest of the post. It holds scratch
// space for one goroutine. The zero value reads text that belongs to no post, such as a rule's.
type Prose struct {
	links   []post.Link
	bluesky bool
	turkic  bool

	// hosts has the host of each link, and says whether one of the links is to its front page. It is filled on demand.
	hosts       map[words.Term]bool
	hostsFilled bool
	splitter    words.Splitter
	blanked     []byte
}

// Reset starts on the texts of p.
func (pr *Prose) Reset(p *post.Post) {
	pr.links = p.Links
	pr.bluesky = strings.HasPrefix(p.ID, "at://")
	pr.turkic = isTurkic(p.Lang) || slices.ContainsFunc(p.Langs, isTurkic)
	pr.hostsFilled = false
}

// ReadsTwice reports whether s is to be split a second time, with [words.DotlessI]. In Turkish and Azerbaijani a capital
// I stands for ı, except in foreign words, so both readings count.
func (pr *Prose) ReadsTwice(s string) bool { return pr.turkic && strings.IndexByte(s, 'I') >= 0 }

// WithoutAddresses returns s with underscores in place of the domain parts of handles, and of the post's links where they are
// written without a scheme. Offsets stay as they are. The result is valid until the next call.
func (pr *Prose) WithoutAddresses(s string) string {
	pr.blanked = pr.blanked[:0]
	for domain := range words.HandleDomains(s, pr.bluesky) {
		pr.blank(s, domain)
	}
	if len(pr.links) > 0 {
		for link := range words.BareLinks(s) {
			if pr.HasLink(link) {
				pr.blank(s, link.Span)
			}
		}
	}
	if len(pr.blanked) == 0 {
		return s
	}
	return unsafe.String(unsafe.SliceData(pr.blanked), len(pr.blanked))
}

func (pr *Prose) blank(s string, span words.Span) {
	if len(pr.blanked) == 0 {
		pr.blanked = append(pr.blanked, s...)
	}
	// A handle may stand inside a URL, whose rest must not come loose as words. An underscore separates words, and a
	// URL runs on across it.
	for i := span.Start; i < span.End; i++ {
		pr.blanked[i] = '_'
	}
}

// HasLink reports whether a piece of text stands for one of the post's links. Apps cut the path short, so the host
// decides. A host alone is taken for a name, as in "Example.com is down", unless the post links to its front page.
func (pr *Prose) HasLink(link words.BareLink) bool {
	if !pr.hostsFilled {
		pr.fillHosts()
	}
	frontPage, linked := pr.hosts[pr.hostKey(link.Host)]
	return linked && (link.HasPath || frontPage)
}

func (pr *Prose) fillHosts() {
	const keptHosts = 64 // clearing a map takes as long as it has ever been large
	if pr.hosts == nil || len(pr.hosts) > keptHosts {
		pr.hosts = map[words.Term]bool{}
	}
	clear(pr.hosts)
	for _, link := range pr.links {
		host := words.Host(link.URL)
		_, path, _ := strings.Cut(link.URL, host)
		key := pr.hostKey(host)
		pr.hosts[key] = pr.hosts[key] || path == "" || path == "/"
	}
	pr.hostsFilled = true
}

func (pr *Prose) hostKey(host string) words.Term {
	return pr.splitter.Value(Host, strings.TrimPrefix(host, "www."))
}
