package output_test

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	vocab "github.com/go-ap/activitypub"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/internal/codec/network"
	"github.com/millrace/millrace/internal/codec/output"
	"github.com/millrace/millrace/internal/codec/recordio"
	"github.com/millrace/millrace/post"
)

func eachPost(t *testing.T, r io.Reader, handle func(*network.Event)) {
	t.Helper()
	records, err := recordio.NewPostReader(r, false, nil)
	require.NoError(t, err)
	for decoder := new(network.Decoder); ; {
		record, err := records.Next()
		if errors.Is(err, io.EOF) {
			return
		}
		require.NoError(t, err)
		for _, e := range decoder.Decode(record) {
			if e.HasPost() {
				new(native.Encoder).Complete(e.Post)
				handle(&e)
			}
		}
	}
}

func TestRealPostsInEveryFormat(t *testing.T) {
	data := os.Getenv("MILLRACE_TESTDATA")
	if data == "" {
		t.Skip("MILLRACE_TESTDATA is not set")
	}
	paths, err := filepath.Glob(filepath.Join(data, "data", "wire", "*", "*.json*"))
	require.NoError(t, err)
	posts, carried := 0, 0
	for _, path := range paths {
		file, err := os.ReadFile(path)
		require.NoError(t, err)
		eachPost(t, bytes.NewReader(file), func(e *network.Event) {
			posts++
			carried += checkOriginal(t, e)
			checkActivities(t, e.Post)
		})
	}
	assert.Greater(t, posts, 500)
	assert.Greater(t, carried, 100)
}

// checkOriginal returns how many posts the event carries. Deleting any of them, or erasing its author, must withhold
// the original.
func checkOriginal(t *testing.T, e *network.Event) (carried int) {
	body, contents := asReceived(string(e.Original), string(e.Format))
	if body == nil {
		assert.Regexp(t, `^$|"protected": ?true|"visibility": ?"(private|direct)"`, string(e.Original), e.Post.ID)
		return 0
	}
	write(t, body, post.Created)
	if e.Format == network.X && !bytes.Contains(e.Original, []byte(`"includes"`)) {
		return 0 // one post of a page, without the others that the page had
	}
	for queue := []*post.Post{e.Post}; len(queue) > 0; queue = queue[1:] {
		for _, ref := range queue[0].Refs() {
			if ref != nil && ref.Post != nil && ref.Post.Text != "" {
				carried = carried + 1
				queue = append(queue, ref.Post)
				assert.Contains(t, contents.Posts, ref.ID)
				assert.Contains(t, contents.Users, ref.Post.Author.ID)
			}
		}
	}
	return carried
}

func checkActivities(t *testing.T, p *post.Post) {
	body, err := output.AS2Post(post.Created, p)
	require.NoError(t, err)
	if p.RepostOf != nil {
		readAS2(t, body, post.Created, vocab.AnnounceType)
	} else {
		assert.Equal(t, p.Text, object(t, readAS2(t, body, post.Created, vocab.CreateType).Object).Source.Content.First().String())
	}

	body, err = output.AS1Post(post.Created, p)
	require.NoError(t, err)
	line := write(t, body, post.Created)
	if strings.HasPrefix(p.ID, "twitter:") {
		var got []string
		eachPost(t, bytes.NewReader(line), func(e *network.Event) { got = []string{e.Post.ID, e.Post.Author.ID, e.Post.Text} })
		assert.Equal(t, []string{p.ID, p.Author.ID, p.Text}, got, "as1 is read back as Gnip's")
	}
}
