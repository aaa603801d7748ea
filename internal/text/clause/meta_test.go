package clause

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"
)

func FuzzMeta(f *testing.F) {
	f.Add(`{"a":{"B":[1,"x",null,{"c":true}]}}`, "Name", "Välue")
	f.Add(`{"a":[1,`, "a.b", "\n")
	f.Add(strings.Repeat("[", 10_002), "a", "b")
	f.Fuzz(func(t *testing.T, anything, name, value string) {
		var m metaReader
		require.LessOrEqual(t, len(m.appendTerms(nil, []byte(anything))), len(anything))
		// Folding can make a name many times longer.
		if object, err := json.Marshal(map[string][]string{name: {value}}); err == nil && len(name) <= MaxMetaPathBytes/16 {
			terms := m.appendTerms(nil, object)
			require.Len(t, terms, 1)
			require.Equal(t, MetaTerm(name, value, nil), terms[0])
		}
	})
}
