package main

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheManualHasEverySettingAndCommand(t *testing.T) {
	t.Parallel()
	settings, err := os.ReadFile("../../docs/configuration.md")
	require.NoError(t, err)
	commands, err := os.ReadFile("../../docs/commands.md")
	require.NoError(t, err)
	defaults := map[string]string{}
	for _, row := range regexp.MustCompile("(?m)^\\| `--([a-z-]+)[^|]*\\|([^|]*)\\|").FindAllStringSubmatch(string(settings), -1) {
		defaults[row[1]] = strings.Trim(row[2], " `")
	}
	for _, command := range newParser().Model.Children {
		rows := strings.Join(regexp.MustCompile("(?m)^\\| `"+command.Name+"\\b[^|]*").FindAllString(string(commands), -1), "")
		assert.NotEmpty(t, rows, "commands.md lacks %s", command.Name)
		for _, child := range command.Children {
			assert.Regexp(t, `\b`+child.Name+`\b`, rows, "commands.md lacks %s %s", command.Name, child.Name)
		}
		if command.Name != "serve" {
			continue
		}
		for _, flag := range command.Flags {
			stated, found := defaults[flag.Name]
			if assert.True(t, found || flag.Hidden, "configuration.md lacks --%s", flag.Name) && found && flag.HasDefault {
				assert.Equal(t, flag.Default, stated, "the default of --%s", flag.Name)
			}
		}
	}
}
