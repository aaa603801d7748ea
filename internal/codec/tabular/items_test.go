package tabular

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/codec/input"
)

var itemFiles = [][2]string{
	{"l.txt", "\ufeffada\r\n\r\n  sea, otter \r#wild"},
	{"l.csv", "ada\n\"sea, otter\"\n#wild,\n"},
	{"l.csv", "Keyword\nada\n\"sea, otter\"\n#wild\n"},
	{"l.CSV", "Our list;\n;\nNote;Account address\nx;ada\n;sea, otter\ny;#wild\n"},
	{"l.json", "{\n \"items\": [\"ada\", \"sea, otter\",\n \"#wild\"]}\n"},
	{"stdin", `["ada","sea, otter","#wild"]`},
}

func TestAListReadsTheSameHoweverItIsSaved(t *testing.T) {
	for _, file := range itemFiles {
		items, err := ReadItems(strings.NewReader(file[1]), file[0])
		require.NoError(t, err, file[1])
		assert.Equal(t, []string{"ada", "sea, otter", "#wild"}, items, file[1])
	}
}

func TestAnAmbiguousListIsRefused(t *testing.T) {
	for text, cause := range map[string]string{
		"// ours\n" + `{"items":["a"]}`:       "nothing before",
		"ada,1\nbob,2\n":                      "several columns",
		"Our list\nhandle\nada\n":             "may be an item",
		"ada\n" + strings.Repeat("x", 513):    "512 bytes",
		`{"items":["a"]}` + "\n" + `{"a":[]}`: "",
	} {
		_, err := ReadItems(strings.NewReader(text), "l.csv")
		assert.ErrorContains(t, err, cause, text)
	}
}

func FuzzItems(f *testing.F) {
	for _, file := range itemFiles {
		f.Add(file[0], file[1])
	}
	f.Fuzz(func(t *testing.T, name, text string) {
		items, _ := ReadItems(strings.NewReader(text), name)
		for _, item := range items {
			require.NotEmpty(t, item)
			require.NoError(t, input.CheckID("", item))
		}
	})
}
