package diag

// Notes collects what a run has to tell besides its rows. A nil Notes drops what it is given.
type Notes struct {
	list    []Text
	tallies []Tally
}

// Addf adds a note.
func (n *Notes) Addf(format string, args ...any) {
	if n != nil {
		n.list = append(n.list, Textf(format, args...))
	}
}

// Tally adds a note that tells a number.
func (n *Notes) Tally(t Tally) {
	if n != nil {
		n.list, n.tallies = append(n.list, t.Text()), append(n.tallies, t)
	}
}

// List returns every note, in the order of adding.
func (n *Notes) List() []Text { return n.list }

// Tallies returns the notes that tell a number.
func (n *Notes) Tallies() []Tally { return n.tallies }

// Tally is a note that tells a number, so that those of several tasks can be added up.
type Tally struct {
	Before, After Text
	Noun          string
	Count         int64
}

// Text returns the note.
func (t Tally) Text() Text { return t.Before + Plain(Count(t.Count, t.Noun)) + t.After }
