package tabular

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func labelledIn(input string) (rows []string) {
	for e, err := range ReadLabelled(strings.NewReader(input)) {
		switch {
		case err != nil:
			rows = append(rows, err.Error())
		case e.Err != nil:
			rows = append(rows, fmt.Sprintf("line %d: %v", e.Line, e.Err))
		default:
			rows = append(rows, fmt.Sprint(e.Spam, " ", e.Text))
		}
	}
	return rows
}

func TestLabelledCommentsReadTheSameHoweverTheyWereSaved(t *testing.T) {
	for _, input := range []string{
		"text,spam\n\"Buy, \"\"now\"\"\nplease\",1\nJoli café,0\n",
		"\ufeffCOMMENT_ID;Content;CLASS\r\na;\"Buy, \"\"now\"\"\r\nplease\";Spam\r\n;;\r\nb;Joli café;ham",
		"text;spam\n\"Buy, \"\"now\"\"\nplease\";1,00\nJoli café;0.0E+00\n",
		"Exported comments\n\nIs spam?\tComment\nTRUE\t\"Buy, \"\"now\"\"\nplease\"\nIs spam?\tComment\nno\tJoli café\t\n",
	} {
		assert.Equal(t, []string{"true Buy, \"now\"\nplease", "false Joli café"}, labelledIn(input), input)
	}
}

func TestABadLabelledRowCostsNoOther(t *testing.T) {
	assert.Equal(t, []string{
		"line 2: a quote is opened and not closed", "false fine", `line 4: the label "maybe" is neither spam (1) nor ham (0)`,
		`line 5: the line has more than 2 columns; quote any text that contains ","`, "line 6: the text is missing", "true quoted",
	}, labelledIn("text,spam\n\"open,1\nfine,0\nodd,maybe\na,b,1\n,1\n\"quoted\",1\n"))
	assert.Equal(t, []string{"there is no header that names a text and a label, such as text,spam"}, labelledIn("hello,1\n"))
	assert.Empty(t, labelledIn(""))
}

func FuzzReadLabelled(f *testing.F) {
	f.Add("text;label\n\"a\"\"\nb\";spam\nc;0\n\"d;1\n")
	f.Fuzz(func(t *testing.T, input string) {
		for e, err := range ReadLabelled(strings.NewReader(input)) {
			if err == nil && e.Err == nil {
				want := fmt.Sprint(e.Spam, " ", strings.Join(strings.Fields(e.Text), " "))
				require.Equal(t, []string{want}, labelledIn(LabelledHeader+string(AppendLabelled(nil, e))))
			}
		}
	})
}

func TestARowOfTotalsIsNoComment(t *testing.T) {
	var last Labelled
	for row, err := range ReadLabelled(strings.NewReader("text,spam\nBuy now,1\nTotal,1\n")) {
		require.NoError(t, err)
		last = row
	}
	assert.ErrorContains(t, last.Err, "row of totals")
}
