package main

import (
	"io"

	"github.com/millrace/millrace/internal/cli"
)

type completionCmd struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (completionCmd) Help() string {
	return `Put one of these in the shell's start-up file:

  source <(millrace completion bash)
  source <(millrace completion zsh)
  millrace completion fish | source`
}

// Each script asks the program itself, which answers when COMP_LINE is set, and falls back to the names of files.
// None holds a path, and each works both sourced and from its shell's folder of completions, so packages can ship them.
const (
	bashCompletion = `complete -o default -C millrace millrace
`
	zshCompletion = `#compdef millrace
_millrace() {
	local -a found
	found=(${(f)"$(COMP_LINE="${words[1,CURRENT-1]} $PREFIX" millrace)"})
	compadd -a found || _files
}
if [[ $funcstack[1] == _millrace ]]; then
	_millrace "$@"
else
	(( $+functions[compdef] )) || { autoload -U compinit && compinit }
	compdef _millrace millrace
fi
`
	fishCompletion = `function __millrace_complete
	set -l line (commandline --current-process --cut-at-cursor)
	env COMP_LINE="$line" millrace | string match --entire --regex .
	or __fish_complete_path (commandline --current-token --cut-at-cursor)
end
complete --command millrace --no-files --arguments '(__millrace_complete)'
`
)

func (c *completionCmd) Run(t cli.Terminal) error {
	scripts := map[string]string{"bash": bashCompletion, "zsh": zshCompletion, "fish": fishCompletion}
	_, err := io.WriteString(t.Out, scripts[c.Shell])
	return err
}
