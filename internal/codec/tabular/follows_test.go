package tabular_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/tabular"
)

// readFollows gives "follower>followed" for a follow, and "line: reason" for a rejected line.
func readFollows(r io.Reader) (lines []string, err error) {
	for f, err := range tabular.ReadFollows(r) {
		switch {
		case err != nil:
			return lines, err
		case f.Err != nil:
			lines = append(lines, fmt.Sprintf("%d: %v", f.Line, f.Err))
		default:
			lines = append(lines, f.Follower+">"+f.Followed)
		}
	}
	return lines, nil
}

func TestFollowsAsUsersSaveThem(t *testing.T) {
	for _, file := range []string{
		"ada bob\ncy 7", "  ada   bob \r\n\r\ncy\t7\r\n", "ada\tbob\ncy 7\n", "ada,bob\rcy,7\r", "\ufeffada;bob;;\n;;;\ncy;7;;\n",
		"ada | bob\ncy | 7", "ada, bob\ncy, 7", `"ada" "bob"` + "\n" + `"cy" ="7"`, ",ada,bob\n,cy,7",
		"# Directed graph: from A to B\n# FromNodeId\tToNodeId\nada\tbob\n# more\ncy\t7", "% asym\nada bob\ncy 7",
		"# followed follower\nbob ada\n7 cy",
		"follower followed\nada bob\ncy 7", "Followed ID,Follower ID\nbob,ada\n7,cy", "Target;Source;Weight\nbob;ada;1,5\n7;cy;2",
		"from_user_id\tto_user_id\nada\tbob\ncy\t7", "user_id,following_id,source\nada,bob,web\ncy,7,app", "user_id,follower_id\nbob,ada\n7,cy",
		"id,created_at,account_id,target_account_id\n1,2026-01-31 09:30,ada,bob\n2,,cy,7",
		"follower_name,follower_id,followee_name,followee_id\nAda L,ada,Bob,bob\nCy,cy,Seven,7",
		"sep=;\nfollower;followed\nada;bob\ncy;7", "Follows from May to June\nExported:,today\n,\nfollower,followed\nada,bob\ncy,7",
		"follower,followed\nada,bob\n\ufefffollower,followed\ncy,7", "| follower | followed |\n|---|---|\n| ada | bob |\n| cy | 7 |",
		"User follows\n\nfollower,followed\nada,bob\ncy,7", "source target weight time\nada bob 1 2\ncy 7 3 4",
		"follower,note,followed\nada,\"one\n\nx,y,z\n\"\"two\"\"\",bob\ncy,,7",
	} {
		got, err := readFollows(strings.NewReader(file))
		require.NoError(t, err, file)
		assert.Equal(t, []string{"ada>bob", "cy>7"}, got, file)
	}
}

func TestIDsThatResembleSomethingElse(t *testing.T) {
	for file, want := range map[string]string{
		"auth0|1 auth0|2": "auth0|1>auth0|2", "auth0|1 bob": "auth0|1>bob", "Ada L\tBob M": "Ada L>Bob M", "Ada L,Bob M": "Ada L>Bob M",
		"user1 friend2": "user1>friend2", "follower1 user": "follower1>user", "007 1e5": "007>1e5",
		`"#a","b,""c"""`: `#a>b,"c"`, "зоя 猫": "зоя>猫",
	} {
		got, err := readFollows(strings.NewReader(file))
		require.NoError(t, err, file)
		assert.Equal(t, []string{want}, got)
	}
}

func TestFollowOptions(t *testing.T) {
	for file, want := range map[string]tabular.Follow{
		"follower,followed,feed,reposts,replies\na,b":           {},
		"follower,followed,feed,reposts,replies\na,b,TRUE,no,0": {Feed: true, NoReposts: true, NoReplies: true},
		"follower,followed,replies,show_reblogs\na,b,f,t":       {NoReplies: true},
		"follower,followed,feed\na,,b":                          {Feed: true},
		"user,feed\na,b":                                        {Feed: true},
	} {
		want.Line = 2
		want.Follower = "a"
		want.Followed = "b"
		var got []tabular.Follow
		for f, err := range tabular.ReadFollows(strings.NewReader(file)) {
			require.NoError(t, err)
			got = append(got, f)
		}
		assert.Equal(t, []tabular.Follow{want}, got, file)
	}
}

func TestABadFollowIsNamedAndTheRestAreRead(t *testing.T) {
	const header = "follower,followed,reposts\n"
	for file, want := range map[string]string{
		"ada\n":                                         `1: "ada" is not two ids`,
		"My follows\n1,2\n":                             `1: "My follows" is not two ids`,
		"1,2,2026-01-31 09:30\n":                        "1: the line has 3 columns",
		"1,2\nfollower,followed\n":                      "1: the line stands above the header",
		header + "1.23E+17,b\n":                         `2: the follower "1.23E+17" was turned into a number`,
		header + "a,\"1,2e+17\"\n":                      "spreadsheet",
		header + "a,12.0\n":                             "spreadsheet",
		header + "a,\n":                                 "2: the followed id is missing",
		header + "a,b,maybe\n":                          `2: "reposts" is "maybe"`,
		header + "a,b,1,c\n":                            "2: the line has more columns",
		header + "a,\"b\n":                              "2: a quote is opened",
		header + "a,\"b\"c\n":                           "2: there is text after",
		header + "a,caf\xe9\n":                          "not UTF-8",
		header + "a," + strings.Repeat("b", 513) + "\n": "512 bytes",
		header + strings.Repeat("b", 5<<20) + "\n":      "2: the line is over the limit of 4 MiB",
	} {
		got, err := readFollows(strings.NewReader(file + "y,z\n"))
		require.NoError(t, err, want)
		assert.Contains(t, got[0], want)
		assert.Equal(t, "y>z", got[len(got)-1], want)
	}
}

func TestFollowsThatCannotBeReadOn(t *testing.T) {
	for file, want := range map[string]string{
		"left_id,right_id\nada,bob": "line 1: \"left_id,right_id\" looks like a header",
		"wer,wem\n1,2\n3,4":         "looks like a header",
		`[["a","b"]]`:               "JSON",
		"PK\x03\x04":                "workbook",
	} {
		got, err := readFollows(strings.NewReader(file))
		require.ErrorContains(t, err, want)
		assert.Empty(t, got)
	}
	broken := errors.New("connection lost")
	got, err := readFollows(io.MultiReader(strings.NewReader("ada bob\ncy 12"), iotest.ErrReader(broken)))
	require.ErrorIs(t, err, broken)
	assert.Equal(t, []string{"ada>bob"}, got, "half a line is no follow")
}

func TestARealGraphIsReadWhole(t *testing.T) {
	data := os.Getenv("MILLRACE_TESTDATA")
	if data == "" {
		t.Skip("set MILLRACE_TESTDATA to the folder of real data; see docs/development.md")
	}
	file, err := os.Open(filepath.Join(data, "data", "ego_twitter.edges.gz"))
	require.NoError(t, err)
	defer file.Close()
	count := 0
	for f, err := range tabular.ReadFollows(file) {
		count++
		if err != nil || f.Err != nil {
			t.Fatal(f.Line, err, f.Err)
		}
	}
	assert.Equal(t, 1_762_504, count)
}

func FuzzFollows(f *testing.F) {
	f.Add("sep=;\ntitle\nfrom;to;note\na;b;\"c\nd\"", "follower", "followed", uint8(0))
	f.Add("a b\r1,2", "#a", " b\"", uint8(7))
	f.Add("", "1.23E+17", "=\"", uint8(1))
	f.Add("", "\ufeffa", "1,000", uint8(2))
	f.Fuzz(func(t *testing.T, file, follower, followed string, flags uint8) {
		var want []tabular.Follow
		for f, err := range tabular.ReadFollows(strings.NewReader(file)) {
			if err == nil && f.Err == nil {
				want = append(want, f)
			}
		}
		if follower != "" && followed != "" && input.CheckID("", follower) == nil && input.CheckID("", followed) == nil {
			want = append(want, tabular.Follow{Follower: follower, Followed: followed, Feed: flags&1 > 0,
				NoReposts: flags&2 > 0, NoReplies: flags&4 > 0})
		}
		canonical := tabular.AppendFollowsHeader(nil)
		for i := range want {
			canonical = tabular.AppendFollow(canonical, want[i])
			want[i].Line = i + 2
			want[i].Warning = "" // it was about the first file
		}
		var got []tabular.Follow
		for f, err := range tabular.ReadFollows(bytes.NewReader(canonical)) {
			require.NoError(t, err)
			got = append(got, f)
		}
		require.Equal(t, want, got)
	})
}
