package identity

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

const profile = "\ufeff" + `{"data":{"id":12345678901234567890,"name":"Zo\u00eb","none":null},
	"emails":[{"at":"z@x"}],"x.example/id":"7"}`

func TestAPathFindsOnlyStringsAndNumbers(t *testing.T) {
	for path, want := range map[string]string{
		"data.id": "12345678901234567890", "data.name": "Zoë", "emails.0.at": "z@x", `x\.example/id`: "7",
		"data": "", "data.none": "", "data.none.id": "", "emails.1.at": "", "emails.-1": "", "missing": "",
	} {
		got, found := scalarAt([]byte(profile), path)
		assert.Equal(t, []any{want, want != ""}, []any{got, found}, path)
	}
}

func FuzzScalarAt(f *testing.F) {
	f.Add([]byte(profile), "emails.0.at")
	f.Fuzz(func(t *testing.T, document []byte, path string) {
		if text, found := scalarAt(document, path); !found {
			assert.Empty(t, text)
		}
	})
}
