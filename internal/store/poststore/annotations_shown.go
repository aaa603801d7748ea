package poststore

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/post"
)

// How annotations change the posts that are shown.

// ScrubsGeo reports whether any location has been scrubbed.
func (r *Restrictions) ScrubsGeo() bool {
	return r.annotations.used[PostGeoScrubbed].Load() || r.annotations.used[UserGeoScrubbed].Load()
}

// MayScrub is false only for an encoded post that has no scrubbed location in it.
func (r *Restrictions) MayScrub(body []byte) bool {
	return r.ScrubsGeo() && (bytes.Contains(body, []byte(`"geo":{`)) || bytes.Contains(body, []byte(`"place":{`)))
}

// scrubGeo takes p's own location off it, if that has been scrubbed.
func (r *Restrictions) scrubGeo(p *post.Post) (changed bool) {
	if p.Geo == nil && p.Place == nil {
		return false
	}
	number, err := strconv.ParseInt(strings.TrimPrefix(p.ID, "twitter:"), 10, 64)
	covered := err == nil && number > 0 && number <= r.AnnotationOf(UserGeoScrubbed, p.Author.ID)
	if !covered && r.AnnotationOf(PostGeoScrubbed, p.ID) == 0 {
		return false
	}
	p.Geo = nil
	p.Place = nil
	return true
}

// LabelsOf returns the labels of an account.
func (r *Restrictions) LabelsOf(user string) AccountLabels {
	return AccountLabels(r.AnnotationOf(UserLabels, user))
}

// AddTo gives a post the labels of its author's account.
func (l AccountLabels) AddTo(p *post.Post) {
	if l&NoUnauthenticated != 0 && !slices.Contains(p.Labels, post.LabelNoUnauthenticated) {
		p.Labels = append(p.Labels, post.LabelNoUnauthenticated)
	}
	p.Author.Bot = p.Author.Bot || l&Bot != 0
}

const botLabel = "bot"

// AccountLabelsIn returns those among the names of a profile's labels.
func AccountLabelsIn(names []string) (l AccountLabels) {
	if slices.Contains(names, post.LabelNoUnauthenticated) {
		l |= NoUnauthenticated
	}
	if slices.Contains(names, botLabel) {
		l |= Bot
	}
	return l
}

// Names is the reverse of [AccountLabelsIn].
func (l AccountLabels) Names() (names []string) {
	if l&NoUnauthenticated != 0 {
		names = append(names, post.LabelNoUnauthenticated)
	}
	if l&Bot != 0 {
		names = append(names, botLabel)
	}
	return names
}

// withAccountLabels writes the labels into a copy that leaves this server, where the annotations do not apply.
func (r *Restrictions) withAccountLabels(author string, body []byte) ([]byte, error) {
	labels := r.LabelsOf(author)
	if labels == 0 {
		return body, nil
	}
	return native.Rewrite(body, func(p *post.Post) *post.Post {
		labels.AddTo(p)
		return p
	})
}

// BlueskyScheme starts the id of every post from Bluesky.
const BlueskyScheme = "at://"

// ForLoggedOut returns an encoded post as a reader without a key may be shown it, or nil if they may not. A post inside
// it that they may not see is reduced to its id. authorNeedsKey need not be asked of a post that is not from Bluesky,
// unless some account has labels.
func (r *Restrictions) ForLoggedOut(body []byte, authorNeedsKey func(author, id string) bool) ([]byte, error) {
	mayNeedKey := r.annotations.used[UserLabels].Load() || bytes.Contains(body, []byte(post.LabelNoUnauthenticated)) ||
		bytes.Contains(body, []byte(BlueskyScheme))
	if !mayNeedKey {
		return body, nil
	}
	needsKey := func(p *post.Post) bool {
		return slices.Contains(p.Labels, post.LabelNoUnauthenticated) || authorNeedsKey(p.Author.ID, p.ID)
	}
	shown := true
	body, err := native.Rewrite(body, func(p *post.Post) *post.Post {
		shown = !needsKey(p)
		for _, outer := range append(Carried(p), p) {
			for _, ref := range outer.Refs() {
				if ref != nil && ref.Post != nil && needsKey(ref.Post) {
					Withdraw(outer, ref, false)
				}
			}
		}
		return p
	})
	if !shown {
		return nil, err
	}
	return body, err
}
