package spec

import "github.com/tenon/tenon/internal/diag"

// SQL is a statement, whose parameters are in the order in which it first names them.
type SQL struct {
	Statement Expression
	Inputs    []Query
	// Sources has, for each table or file that the statement names in turn, its position in Inputs.
	Sources []int
}

// Refused is a query that could not be made, where faults are to be reported only when it runs.
type Refused struct{ Why *diag.Error }

func (*SQL) isQuery()     {}
func (*Refused) isQuery() {}
