package exchange

import (
	"slices"

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/exec"
	"github.com/tenon/tenon/internal/format"
	"github.com/tenon/tenon/internal/format/ipc"
	"github.com/tenon/tenon/internal/memory"
	"github.com/tenon/tenon/internal/spill"
)

// Inbox keeps the blocks that other processes have sent, in memory and then in a file. Release must follow.
type Inbox struct {
	env    exec.Env
	store  *spill.Store
	sides  map[int][]letter
	buffer []byte
}

// Postmark orders blocks: by their sender's stage and task, and then as that sent them.
type Postmark [3]uint32

type letter struct {
	Postmark
	spill.Block
}

// NewInbox returns an empty inbox.
func NewInbox(env exec.Env) *Inbox {
	return &Inbox{env: env, store: spill.NewStore(env), sides: map[int][]letter{}}
}

// Add has fill read a block of the given size, and keeps it among those of a side.
func (in *Inbox) Add(side int, mark Postmark, size int, fill func([]byte) error) error {
	// The task's operators are still to take their memory, and count on having most of it.
	in.store.DiskOnly = in.store.DiskOnly || int64(in.store.Resident()+size) > in.env.Pool.Limit()/4
	b, err := in.store.Fill(size, &in.buffer, fill)
	in.sides[side] = append(in.sides[side], letter{mark, b})
	return err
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
	block, err := l.Load(arena)
	if err != nil {
		return err
	}
	return visit(block[:l.Size])
}

// Source returns some columns of the rows that a Scatter sent to a side.
func (in *Inbox) Source(side int, schema column.Schema, columns []int) format.Source {
	letters := in.sides[side]
	return exec.Ranges(0, len(letters), 1, func() exec.ReadRange {
		return func(i, _ int, push exec.Push) error {
			return in.open(letters[i], func(block []byte) error {
				return ipc.ReadBlock(block, schema, columns, in.env.Settings.BatchRows, push)
			})
		}
	})
}

// Release frees the blocks.
func (in *Inbox) Release() { in.store.Release() }
