package rulefile_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/millrace/millrace/internal/codec/rulefile"
)

func TestRuleFiles(t *testing.T) {
	read := func(file string, plain bool) (got []string) {
		for r, err := range rulefile.ReadRules(strings.NewReader(file), plain) {
			if err != nil {
				got = append(got, err.Error())
			} else {
				got = append(got, fmt.Sprintf("%d %s|%s|%s", r.Line, r.ID, r.Value, r.Tag))
			}
		}
		return got
	}
	assert.Equal(t, []string{"1 |a b|", "3 |#c|", "4 |d|"}, read("\ufeff a b\r\n\r\n#c\rd", true))
	assert.Equal(t, []string{"1 7|a|t", `line 2: the JSON value has no "value"`, "3 |b|"},
		read(`{"id":7,"value":"a","tag":"t","tree":[]}`+"\n{}\n"+`{"Value":"b","tag":null}`, false))
	assert.Equal(t, []string{"2 |a|", "3 |b|"}, read("{\"rules\":[\n{\"value\":\"a\"},\n{\"value\":\"b\"}]}", false))
	assert.Equal(t, []string{"3 |a|", "4 |b|"}, read("{\n\"sent\":1,\"rules\":[\n{\"value\":\"a\"},\n{\"value\":\"b\"}]}", false))
	assert.Contains(t, read("otter", false)[0], ".txt")
}
