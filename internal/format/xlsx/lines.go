package xlsx

import (
	"bytes"
	"encoding/binary"
	"io"

	"github.com/tenon/tenon/internal/storage"
)

// lines keeps a sheet's rows in a temporary file, since all must be as wide as the widest.
// Each is its number of cells and its size, in four bytes each, and then its text.
type lines struct {
	temp        *storage.Temp
	unwritten   []byte
	size, count int64
	width       int
	skipped     int64 // the first rows are kept blank, so that each is one line to skip, whatever its cells hold
}

func (l *lines) reset() { *l = lines{temp: l.temp, skipped: l.skipped} }

func (l *lines) add(text []byte, cells int) error {
	if l.count < l.skipped {
		text, cells = nil, 0
	}
	l.unwritten = append(binary.LittleEndian.AppendUint64(l.unwritten, uint64(cells)|uint64(len(text))<<32), text...)
	if l.width, l.count = max(l.width, cells), l.count+1; len(l.unwritten) < 256<<10 {
		return nil
	}
	return l.flush()
}

func (l *lines) flush() error {
	err := l.temp.WriteAt(l.unwritten, l.size)
	l.size, l.unwritten = l.size+int64(len(l.unwritten)), l.unwritten[:0]
	return err
}

func (l *lines) padded() io.Reader { return &paddedLines{lines: l} }

type paddedLines struct {
	*lines
	offset int64
	block  []byte
	ready  bytes.Buffer
}

func (p *paddedLines) Read(dst []byte) (int, error) {
	for p.ready.Len() < len(dst) && (p.offset < p.size || len(p.block) > 0) {
		if len(p.block) >= 8 && len(p.block) >= 8+int(binary.LittleEndian.Uint32(p.block[4:])) {
			cells, end := int(binary.LittleEndian.Uint32(p.block)), 8+binary.LittleEndian.Uint32(p.block[4:])
			p.ready.Write(p.block[8:end])
			if cells > 0 { // one stray cell far away would otherwise make gigabytes of commas
				p.ready.Write(bytes.Repeat([]byte{','}, p.width-cells))
			}
			p.ready.WriteByte('\n')
			p.block = p.block[end:]
			continue
		}
		more := make([]byte, min(p.size-p.offset, 256<<10))
		if err := p.temp.ReadAt(more, p.offset); err != nil {
			return 0, err
		}
		p.block, p.offset = append(p.block, more...), p.offset+int64(len(more))
	}
	return p.ready.Read(dst)
}
