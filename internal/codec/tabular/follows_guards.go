package tabular

import (
	"cmp"

	"github.com/millrace/millrace/internal/codec/input"
)

// followGuards are the columns that keep a row from being a follow, or keep posts out of one.
var followGuards = []input.Guard{
	{Name: "status", Typos: 1, Except: []string{"stats", "states"}},
	{Name: "accepted", Typos: 1, Except: []string{"accepter"}},
	{Name: "approved", Typos: 1, Except: []string{"approver"}},
	{Name: "pending", Typos: 1},
	{Name: "rejected", Typos: 1},
	{Name: "deleted_at", Typos: 1},
	{Name: "reposts", Typos: 1, Except: []string{"reports"}},
	{Name: "replies", Typos: 1},
}

// checkUnusedColumns refuses a header in which a column that would be ignored is a near miss of a guard.
func (l *followLayout) checkUnusedColumns() error {
	cells, _ := appendCells(nil, l.header, l.separator) // it has been read as a header
	var err error
	for column, c := range cells {
		if !l.uses(column) {
			err = cmp.Or(err, input.CheckUnknown(c.text, "", followGuards))
		}
	}
	return err
}
