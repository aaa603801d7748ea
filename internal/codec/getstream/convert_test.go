package getstream

import (
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/codec/input"
)

func FuzzConvert(f *testing.F) {
	f.Add([]byte(`{"type":"activity","data":{"id":1,"user_id":"a","fids":["user:a","g:1"],"custom":{"k":[1]},"parent_id":"p"}}`))
	f.Add([]byte(`{"type":"comment","data":{"id":"c","parent_id":"c","object_id":"a","user_id":"u","status":"deleted"}}`))
	f.Add([]byte(`{"type":"feed","data":{"fid":"user:a","visibility":"private"}}`))
	f.Add([]byte(`{"instruction":"follow","feedId":"timeline:a","data":["user:b"]}`))
	f.Add([]byte(`{"instruction":"reaction","data":[{"kind":"comment","user_id":"u","activity_id":"a","data":{"text":"x"}}]}`))
	f.Add([]byte(`{"actor":{"id":"a"},"verb":"v","object":{"x":1},"to":["g:1 token"],"time":"2020-01-01"}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		c := NewConverter(Options{UserGroups: []string{"user"}, TimelineGroups: []string{"timeline"}})
		records, err := c.Read(data)
		if err != nil {
			return
		}
		for i := range records {
			out, err := c.Convert(&records[i])
			if err != nil || out.Line == nil {
				continue
			}
			for _, line := range append(out.Settings, out.Line) {
				require.True(t, jsontext.Value(line).IsValid(input.Lenient...), "%s", line)
			}
		}
	})
}
