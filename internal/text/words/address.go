package words

import (
	"iter"
	"strings"
	"unicode/utf8"
)

// HandleDomains yields the domain part of each handle in s: "@example.social" of "@ada@example.social", and
// ".bsky.social" of "@ada.bsky.social". A handle with a single dot, such as "@ada.dev", may as well be a name, or a
// sentence that lacks a space. It has a domain part only if allDomains says that every handle is a domain name.
func HandleDomains(s string, allDomains bool) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		for i := 0; ; {
			sign := strings.IndexByte(s[i:], '@')
			if sign < 0 {
				return
			}
			i += sign + 1
			if !startsTag(s[:i-1], '@') {
				continue
			}
			found := handle(s[i:])
			domain := domainStart(found, allDomains)
			if domain > 0 && !yield(Span{i + domain, i + len(found)}) {
				return
			}
			i += len(found)
		}
	}
}

// domainStart returns where the domain part of a handle starts, or -1.
func domainStart(handle string, allDomains bool) int {
	if sign := strings.IndexByte(handle, '@'); sign >= 0 {
		if !IsDomain(handle[sign+1:]) {
			return -1
		}
		return sign
	}
	dot := strings.IndexByte(handle, '.')
	if dot < 0 || !IsDomain(handle) || !allDomains && dot == strings.LastIndexByte(handle, '.') {
		return -1
	}
	return dot
}

// BareLink is a piece of text that is shaped like a link without its scheme, such as "example.com/a".
type BareLink struct {
	Span
	Host string
	// HasPath reports whether a path, a query or an ellipsis follows the host.
	HasPath bool
}

// BareLinks yields what may be links without a scheme in s, outside its URLs. Only the post's list of links can tell
// whether one really is.
func BareLinks(s string) iter.Seq[BareLink] {
	return func(yield func(BareLink) bool) {
		for i := 0; i < len(s); {
			until, resume := nextURL(s, i)
			for {
				link, found := nextBareLink(s[:until], i)
				if !found {
					break
				}
				if !yield(link) {
					return
				}
				i = link.Start + len(link.Host)
				if link.HasPath {
					i = link.End
				}
			}
			i = resume
		}
	}
}

func nextBareLink(s string, from int) (BareLink, bool) {
	for {
		dot := strings.IndexByte(s[from:], '.')
		if dot < 0 {
			return BareLink{}, false
		}
		dot += from
		if next, _ := classAt(s, dot+1); next != letter {
			from = dot + 1
			continue
		}
		start := labelStart(s, from, dot)
		host := name(s[start:], ".-")
		hostEnd := start + len(host)
		from = max(hostEnd, dot+1)
		if !IsDomain(host) || strings.HasSuffix(s[:start], "@") {
			continue
		}
		link := BareLink{Span: Span{start, hostEnd}, Host: host}
		rest := s[hostEnd:]
		if rest != "" && strings.IndexByte("/?#:", rest[0]) >= 0 {
			link.End = max(hostEnd, urlEnd(s, hostEnd))
		}
		link.HasPath = link.End > hostEnd || strings.HasPrefix(rest, "...") || strings.HasPrefix(rest, "…")
		return link, true
	}
}

// labelStart returns where the label of a domain name that ends at s[end] starts, looking no further back than limit.
func labelStart(s string, limit, end int) int {
	start := end
	for i := end; i > limit; {
		_, size := utf8.DecodeLastRuneInString(s[limit:i])
		i -= size
		if c, _ := classAt(s, i); c == letter || c == mark {
			start = i
		} else if s[i] != '-' {
			break
		}
	}
	return start
}
