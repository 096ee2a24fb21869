// Package spark runs a job as stages of tasks, which Spark schedules, shuffles between and retries.
package spark

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/tenon/tenon/internal/diag"
	"github.com/tenon/tenon/internal/diag/opt"
)

// Kind says what a frame's payload is.
type Kind uint32

// The kinds of frame. A task's last frame is a result or an error, and all before it are blocks.
const (
	BlockFrame  Kind = 1 + iota // rows as an Arrow IPC stream, or what a task has learnt about its rows
	ResultFrame                 // a Result, as JSON
	ErrorFrame                  // a Failure, as JSON
)

// Everyone is the partition of a block that is broadcast, and of a result or an error.
const Everyone = math.MaxUint32

// Header comes before each payload, as seven little-endian words in this order.
type Header struct {
	Kind  Kind
	Stage uint32
	// Side tells apart the things that tasks receive, such as the two inputs of a join.
	Side           uint32
	Task, Sequence uint32
	// Partition is the number of the task that gets the block in any stage that reads this one by shuffle, or Everyone.
	Partition uint32
	Length    uint32
}

// HeaderSize is the bytes of a Header.
const HeaderSize = 28

// WriteFrame writes a header, whose length it sets, and the pieces of a payload.
func WriteFrame(out io.Writer, h Header, payload ...[]byte) error {
	length := 0
	for _, piece := range payload {
		length += len(piece)
	}
	if length > math.MaxInt32 {
		return diag.Errorf(diag.DataError, "a row takes over 2GB, which is more than Spark moves at once").Hintf("run this without %v", opt.Spark)
	}
	h.Length = uint32(length)
	err := binary.Write(out, binary.LittleEndian, h)
	for i := 0; i < len(payload) && err == nil; i++ {
		_, err = out.Write(payload[i])
	}
	return err
}

// ReadHeader reads the next frame's header, after which its payload is to be read. It returns io.EOF if there is no frame.
func ReadHeader(in io.Reader) (h Header, err error) {
	switch err = binary.Read(in, binary.LittleEndian, &h); {
	case errors.Is(err, io.EOF):
		return h, io.EOF
	case err != nil:
		return h, brokenFrames(err)
	case h.Kind < BlockFrame || h.Kind > ErrorFrame || h.Length > math.MaxInt32:
		return h, brokenFrames(fmt.Errorf("a header has kind %d and length %d", h.Kind, h.Length))
	}
	return h, nil
}

func brokenFrames(cause error) error {
	return &diag.Error{Kind: diag.IOError, Problem: diag.Textf("the frames between Spark and a task are damaged or cut off: %s", cause), Cause: cause}
}
