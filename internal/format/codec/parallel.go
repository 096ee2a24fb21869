package codec

import "io"

// blockBytes is large enough that compressing blocks apart costs under a hundredth of the size.
const blockBytes = 512 << 10

// Writer compresses a stream in blocks, several at a time. Only Write and Close touch the output, so one that is abandoned
// leaves nothing running for long.
type Writer struct {
	out     io.Writer
	blocks  []*block // a ring, in which the one at next is being filled, and the others may be being compressed
	next    int
	started bool
}

type block struct {
	Compressor
	plain, compressed []byte
	done              chan error // nil unless it is being compressed
}

// NewWriter returns a writer for a codec whose results may be put one after another.
func NewWriter(out io.Writer, codec Codec, threads int) *Writer {
	w := &Writer{out: out}
	for range threads + 1 {
		w.blocks = append(w.blocks, &block{Compressor: Compressor{Codec: codec}})
	}
	return w
}

func (w *Writer) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0; {
		b := w.blocks[w.next]
		n := min(len(rest), blockBytes-len(b.plain))
		if b.plain, rest = append(b.plain, rest[:n]...), rest[n:]; len(b.plain) == blockBytes {
			w.start()
			if err := w.advance(); err != nil {
				return 0, err
			}
		}
	}
	return len(data), nil
}

func (w *Writer) start() {
	b := w.blocks[w.next]
	b.done, w.started = make(chan error, 1), true
	go func(done chan<- error) {
		var err error
		b.compressed, err = b.Compress(b.plain)
		done <- err
	}(b.done)
}

// advance moves on to the oldest block, once that has been written.
func (w *Writer) advance() error {
	w.next = (w.next + 1) % len(w.blocks)
	b := w.blocks[w.next]
	if b.done == nil {
		return nil
	}
	err := <-b.done
	if b.done, b.plain = nil, b.plain[:0]; err == nil {
		_, err = w.out.Write(b.compressed)
	}
	return err
}

// Close writes what is left.
func (w *Writer) Close() (err error) {
	if len(w.blocks[w.next].plain) > 0 || !w.started {
		w.start()
	}
	for i := 0; i < len(w.blocks) && err == nil; i++ {
		err = w.advance()
	}
	return err
}
