package network_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAFeedsDepthAndElementsAreLimited(t *testing.T) {
	feed := func(inside string) string {
		return "<rss><channel><item><title>Otter</title>" + inside + "</item></channel></rss> <junk"
	}
	nested := func(levels int) string { return strings.Repeat("<a:b>", levels) + strings.Repeat("</a:b>", levels) }
	assert.Equal(t, "Otter", onePost(t, feed("\x01"+nested(10_000-3))).Title)
	for inside, limit := range map[string]string{
		nested(10_000 - 2): "10,000 levels", strings.Repeat("<a:b>", 3_000_000): "10,000 levels",
		strings.Repeat("<a:b><!--</a:b>-->", 20_000): "10,000 levels", strings.Repeat("<b/>", 500_000): "500,000 elements",
	} {
		events := read(t, feed(inside))
		require.Len(t, events, 1)
		assert.ErrorContains(t, events[0].Err, limit)
	}
}

func TestItemsDoNotRepeatWhatIsLong(t *testing.T) {
	long := strings.Repeat("a", 100<<10)
	p := onePost(t, strings.ReplaceAll(`<rss><channel><title>$</title><description>$</description><language>$</language><link>https://$.example/$/</link>
		<image><url>https://zoo.example/$</url></image><item><title>Otter</title><link>a</link></item></channel></rss>`, "$", long))
	assert.Less(t, len(encode(t, p)), 10<<10)
	assert.Equal(t, long[:4096], p.Author.Bio)
}
