// Package export writes a server's posts and users as JSON lines, which another server can import with the same result.
//
// An export is not a snapshot, and holds no transaction open while its reader takes a line.
package export

import (
	"time"

	"github.com/millrace/millrace/internal/ingest"
	"github.com/millrace/millrace/internal/store/feeds"
	"github.com/millrace/millrace/internal/store/graph"
	"github.com/millrace/millrace/internal/store/poststore"
	"github.com/millrace/millrace/internal/timeline/ranking"
)

// Exporter reads from the stores. Each export passes its lines to emit, without their endings; emit must not keep them.
type Exporter struct {
	Posts    *poststore.Store
	Users    *graph.Store
	Feeds    *feeds.Store
	Rankings *ranking.Catalog
	// Intake has the aliases.
	Intake *ingest.Intake
	Now    func() time.Time
}
