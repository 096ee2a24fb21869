package spec

// Profile is a row of figures for each column of its input, or of each group of its rows.
type Profile struct {
	Input Query
	By    []string
}

func (*Profile) isQuery() {}

// ProfileReport is what the rows of a Profile say, and what only a picture shows.
type ProfileReport struct {
	Input  string
	By     []string
	Groups []GroupProfile
}

// GroupProfile describes the rows that share a key.
type GroupProfile struct {
	Key     []string
	Rows    int64
	Columns []ColumnProfile
}

// ColumnProfile describes a column's cells.
type ColumnProfile struct {
	Name, Type      string
	Nulls, Distinct int64
	// Bounds has the least and the greatest cell, if there are any.
	Bounds []string
	// Numbers is how many cells the mean, the deviation and the quartiles are of.
	Numbers   int64
	Mean, Std float64
	Quartiles [3]float64
	Commonest []Frequency
	// Histogram counts numbers or times in equal ranges from the least to the greatest.
	Histogram []int64
	Remarks   []string
}

// Frequency is a value, and how many cells have it.
type Frequency struct {
	Value string
	Count int64
}

// Bars returns the counts that picture the column: its histogram, or else those of its commonest values.
func (c *ColumnProfile) Bars() (counts []int64) {
	for i := 0; c.Histogram == nil && i < len(c.Commonest); i++ {
		counts = append(counts, c.Commonest[i].Count)
	}
	return append(counts, c.Histogram...)
}
