package stream

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/codec/rulefile"
)

func FuzzChange(f *testing.F) {
	rules := rulefile.RuleChange{Add: []rulefile.Rule{{ID: "a", Value: "b"}}, Delete: []string{"c"}}
	e, err := (&Change{Action: ChangeRules, ID: 1, RuleChange: rules}).Event()
	require.NoError(f, err)
	f.Add(e.Body)
	f.Fuzz(func(_ *testing.T, data []byte) { _, _ = DecodeChange(data) })
}
