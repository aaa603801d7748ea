package input_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/millrace/millrace/internal/codec/input"
)

func TestEverySingleTypoOfAGuardIsRefused(t *testing.T) {
	t.Parallel()
	const name = "hidden"
	guards := []input.Guard{{Name: name, Typos: 1}}
	for i := 1; i < len(name); i++ {
		typos := []string{name[:i] + name[i+1:], name[:i] + "x" + name[i:], name[:i] + "x" + name[i+1:], name[:i] + "_" + name[i:]}
		if i+1 < len(name) && name[i] != name[i+1] {
			typos = append(typos, name[:i]+name[i+1:i+2]+name[i:i+1]+name[i+2:])
		}
		for _, typo := range typos {
			assert.ErrorContains(t, input.CheckUnknown(typo, "true", guards), `did you mean "hidden"?`, typo)
			assert.NoError(t, input.CheckUnknown(typo, "null", guards), typo)
		}
	}
	for _, other := range []string{"", "h", "ridden", "hider", "hidden_count", strings.Repeat("hidden", 100_000)} {
		assert.NoError(t, input.CheckUnknown(other, "true", guards), "%.20s", other)
	}
}

func TestIgnoredNamesAreFewAndShort(t *testing.T) {
	t.Parallel()
	var ignored input.Ignored
	ignored.Add("b", "a", "b", "a"+strings.Repeat("é", 100))
	assert.Equal(t, input.Ignored{"a", "a" + strings.Repeat("é", 49), "b"}, ignored)
	for i := range 1000 {
		ignored.Add(fmt.Sprint(i))
	}
	assert.Len(t, ignored, 100)
}
