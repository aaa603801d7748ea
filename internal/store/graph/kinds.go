package graph

import "github.com/millrace/millrace/internal/eventlog"

// The package's kinds of event.
const (
	RelationChanged eventlog.Kind = 10
	ProfileChanged  eventlog.Kind = 11
	IdentityChanged eventlog.Kind = 16
	// TenureImported copies a tenure from another server. Its id is the handle.
	TenureImported eventlog.Kind = 19
)

// Kinds declares them.
func Kinds() []eventlog.KindSpec {
	return []eventlog.KindSpec{
		{Kind: RelationChanged, Name: "relation changed"},
		{Kind: ProfileChanged, Name: "profile changed"},
		{Kind: IdentityChanged, Name: "identity changed"},
		{Kind: TenureImported, Name: "tenure of a handle imported"},
	}
}
