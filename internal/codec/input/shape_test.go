package input

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnObjectOfTooManyValuesIsRefusedUnread(t *testing.T) {
	var into struct{ Items []struct{} }
	assert.ErrorContains(t, DecodeStrictly([]byte(`{"items":[`+strings.Repeat("{},", MaxValues)+`{}]}`), &into), "200,000 JSON values")
	assert.Empty(t, into.Items)
}

func (s *shape) add(value any, inList bool) {
	switch value := value.(type) {
	case []any:
		s.values = s.values + max(len(value), 1)
		s.parts = s.parts + max(len(value), 1)
		for _, item := range value {
			s.add(item, true)
		}
	case map[string]any:
		s.values += max(len(value), 1)
		if !inList {
			s.parts++
		}
		for _, member := range value {
			s.add(member, false)
		}
	}
}

func FuzzMeasure(f *testing.F) {
	for _, seed := range []string{`{"a":[1,{"b":{},"c":"],\"{"},[]],"d":null}`, `]]],[`, strings.Repeat("[", MaxNesting+1)} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var value any
		if got, err := measure(data); err == nil && json.Unmarshal(data, &value) == nil {
			var want shape
			want.add(value, false)
			require.Equal(t, want, got)
		}
	})
}
