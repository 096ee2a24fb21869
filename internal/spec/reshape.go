package spec

// Group is a row for each distinct key, in order of first appearance: the key, and then aggregates of its rows.
type Group struct {
	Input        Query
	By           []string
	Aggregates   Expression
	DropNullKeys bool
	// These declare an order, as those of a Join do.
	Sorted   bool
	SortedBy []SortKey
}

// Window is its input's rows, in their order, each with further columns that are worked out from the rows around it.
type Window struct {
	Input      Query
	By         []string
	Order      []SortKey
	Aggregates Expression
	// Rows or Range is how far a frame reaches, as "BEFORE,AFTER". Each is "unbounded", "current" or a distance.
	Rows, Range string
	MinPeriods  int64
}

// Fill gives each null the last value before it that has its key or, going Backward, the first after it.
type Fill struct {
	Input     Query
	By        []string
	Order     []SortKey
	Columns   []string  // if empty, all but those of By and Order
	Direction Direction // in which values are carried; Forward if empty
}

// Keep says which of the rows that share a key stays.
type Keep string

// What may be kept. The zero value means KeepFirst.
const (
	KeepFirst Keep = "first"
	KeepLast  Keep = "last"
	KeepNone  Keep = "none"
)

// Dedup is at most one row for each key, in input order.
type Dedup struct {
	Input Query
	By    []string // if empty, every column
	Keep  Keep
	// NullsDistinct makes a key that has a null unlike any other.
	NullsDistinct bool
	// Similar, if not empty, makes rows repeats if they have one key and these columns are alike. By is then by default no column.
	Similar  []string
	MinScore *float64
	// Cluster, if set, keeps every row, and names a last column that numbers them.
	Cluster string
}

// Sample is rows drawn at random, in input order. The same seed draws the same positions.
type Sample struct {
	Input   Query
	Rows    int64
	Seed    uint64
	Replace bool
}

// Merge is the rows of inputs that are each in order, in that order, with columns matched by name.
type Merge struct {
	Inputs []Query
	Keys   []SortKey
}

// Explode is a row for each element of a list or a map, or for each part of text.
type Explode struct {
	Input    Query
	Column   string
	Split    string
	Outer    bool
	Position string
}

// Pivot makes a column of each value of Names.
type Pivot struct {
	Input         Query
	By            []string // if empty, every column that is not otherwise used
	Names, Values string
	// A cell's rows are combined by the Function of Values, or else by Aggregate. With neither, a cell may have only one.
	Function  string
	Aggregate Expression
}

// Unpivot makes a row of each cell of Columns.
type Unpivot struct {
	Input Query
	// Either may be empty, and is then the columns that the other does not list.
	By, Columns []string
	// Names and Values name the two new columns, by default "name" and "value".
	Names, Values string
}

// Transpose makes a row of each column, and a column of each row.
type Transpose struct {
	Input       Query
	Header      string
	FirstColumn string
	SafeNames   bool
}

func (*Group) isQuery()     {}
func (*Window) isQuery()    {}
func (*Fill) isQuery()      {}
func (*Dedup) isQuery()     {}
func (*Sample) isQuery()    {}
func (*Merge) isQuery()     {}
func (*Explode) isQuery()   {}
func (*Pivot) isQuery()     {}
func (*Unpivot) isQuery()   {}
func (*Transpose) isQuery() {}
