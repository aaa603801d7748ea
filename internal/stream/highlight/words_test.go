package highlight_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/millrace/millrace/post"
)

func TestMarksFollowTheWordRules(t *testing.T) {
	t.Parallel()
	for value, want := range map[string]string{
		"otter":         "an [ot\u00adter]",
		"東京":            "明日は[東\u2060京]へ",
		"ışık":          "[IŞIK] yandı",
		"IRMAK":         "bir [ırmak]",
		"#ışık":         "[#IŞIK] yandı",
		"contains:şık":  "I[ŞIK] yandı",
		"#col·legi":     "al [#col·legi]",
		"watch":         "[watch] video.example/watch?v=1",
		"url:watch":     "watch [video.example/watch?v=1]...",
		"social OR ada": "[social] hour with @[ada].bsky.social",
	} {
		p := &post.Post{
			Text:  strings.NewReplacer("[", "", "]", "").Replace(want),
			Lang:  "tr",
			Links: []post.Link{{URL: "https://video.example/watch?v=123"}},
		}
		assert.Equal(t, "text: "+want, marked(t, value, p), value)
	}
}
