package server

import (
	"fmt"
	"strings"

	"github.com/millrace/millrace/internal/cluster"
)

// announceConsole prints where the console is. The link has no key, as a service manager may keep this output.
func (e *Engine) announceConsole() {
	if e.Node != nil && !e.Node.Has(cluster.Web) {
		return
	}
	// A browser cannot open a wildcard address.
	url := strings.NewReplacer("//[::]:", "//127.0.0.1:", "//0.0.0.0:", "//127.0.0.1:").Replace(e.config.PublicURL)
	_, _ = fmt.Fprintf(e.config.Console, "\nOpen the console, and sign in with the admin key:\n\n    %s/console/\n\n", url)
}
