package exec

import (
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/format/ipc"
	"github.com/tenon/tenon/internal/memory"
)

// Inbox keeps the blocks that other processes have sent, in memory and then in a file. Release must follow.
type Inbox struct {
	env    Env
	shelf  *shelf
	sides  map[int][]letter
	buffer []byte
}

// Postmark orders blocks: by their sender's stage and task, and then as that sent them.
type Postmark [3]uint32

type letter struct {
	Postmark
	shelved
}

// NewInbox returns an empty inbox.
func NewInbox(env Env) *Inbox {
	return &Inbox{env: env, shelf: newShelf(env), sides: map[int][]letter{}}
}

// Add has fill read a block of the given size, and keeps it among those of a side.
func (in *Inbox) Add(side int, mark Postmark, size int, fill func([]byte) error) error {
	// The task's operators are still to take their memory, and count on having most of it.
	in.shelf.diskOnly = in.shelf.diskOnly || int64(in.shelf.arena.Size()+size) > in.env.Pool.Limit()/4
	b, err := in.shelf.place(size)
	if err != nil {
		return err
	}
	in.sides[side] = append(in.sides[side], letter{mark, b})
	if b.bytes != nil {
		return fill(b.bytes[:size])
	}
	in.buffer = column.Resize(in.buffer, size)
	if err := fill(in.buffer); err != nil {
		return err
	}
	return in.shelf.file.WriteAt(in.buffer, b.offset)
}

// Seal ends the adding.
func (in *Inbox) Seal() {
	for _, letters := range in.sides {
		slices.SortFunc(letters, func(a, b letter) int { return slices.Compare(a.Postmark[:], b.Postmark[:]) })
	}
	in.buffer = nil
}

// Has reports whether a side has any blocks.
func (in *Inbox) Has(side int) bool { return len(in.sides[side]) > 0 }

// Each passes a side's blocks to visit, in order. Each is valid until that returns.
func (in *Inbox) Each(side int, visit func(block []byte) error) (err error) {
	for i := 0; i < len(in.sides[side]) && err == nil; i++ {
		err = in.open(in.sides[side][i], visit)
	}
	return err
}

func (in *Inbox) open(l letter, visit func(block []byte) error) error {
	arena := memory.NewArena(in.env.Pool)
	defer arena.Release()
	block, err := in.shelf.get(l.shelved, arena)
	if err != nil {
		return err
	}
	return visit(block[:l.size])
}

// Source returns some columns of the rows that a Scatter sent to a side.
func (in *Inbox) Source(side int, schema column.Schema, columns []int) format.Source {
	letters := in.sides[side]
	return &numberSource{n: len(letters), step: 1, open: func() readNumbers {
		return func(i, _ int, push Push) error {
			return in.open(letters[i], func(block []byte) error {
				return ipc.ReadBlock(block, schema, columns, in.env.Settings.BatchRows, push)
			})
		}
	}}
}

// Release frees the blocks.
func (in *Inbox) Release() { in.shelf.release() }
