package parquet

import (
	"errors"
	"hash/crc32"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/tenon/tenon/internal/format/codec"
	"github.com/tenon/tenon/internal/memory"
	"github.com/tenon/tenon/internal/storage"
)

// padding is how far past its end a page may be read, by loads of whole words.
const padding = 64

// pageReader fetches pages for one worker's columns.
type pageReader struct {
	in           *storage.Input
	pool         *memory.Pool
	shared       *sharedPages
	header       []byte
	stored       []byte // a page as it is in the file
	decompressor codec.Decompressor
}

// readHeader returns the header at offset, and the offset of its page.
func (p *pageReader) readHeader(offset int64) (header meta.PageHeader, body int64, err error) {
	// Most headers are tiny, but statistics can hold whole values.
	for size := int64(256); ; size *= 8 {
		left := p.in.Size() - offset
		if offset < 0 || left <= 0 {
			return header, 0, errors.New("a page lies outside the file")
		}
		p.header = append(p.header[:0], make([]byte, min(size, left))...)
		if err := p.in.ReadAt(p.header, offset); err != nil {
			return header, 0, err
		}
		n, err := decodeStruct(p.header, &header)
		if errors.Is(err, errShort) && size < left && size < 64<<20 {
			continue
		}
		if stored := int64(header.CompressedPageSize); err == nil && (stored < 0 || stored > left-int64(n) || header.UncompressedPageSize < 0) {
			err = errors.New("a page lies outside the file")
		}
		return header, offset + int64(n), err
	}
}

// readBody returns a page's bytes, decompressed and with padding in their capacity, in buffer or its replacement.
func (p *pageReader) readBody(buffer []byte, header *meta.PageHeader, offset int64, compression meta.CompressionCodec) ([]byte, error) {
	size, stored := int(header.UncompressedPageSize), int(header.CompressedPageSize)
	levels := 0 // a version 2 page keeps them uncompressed
	if v2, ok := header.DataPageHeaderV2.Get(); ok {
		levels = int(v2.DefinitionLevelsByteLength) + int(v2.RepetitionLevelsByteLength)
		if v2.DefinitionLevelsByteLength < 0 || v2.RepetitionLevelsByteLength < 0 || levels > min(size, stored) {
			return buffer, errors.New("a page's levels are longer than the page")
		}
		if compressed, given := v2.IsCompressed.Get(); given && !compressed {
			compression = meta.Uncompressed
		}
	}
	if compression == meta.Uncompressed {
		size = stored
	} else if err := checkExpansion(compression, stored, size); err != nil {
		return buffer, err
	}
	buffer, err := p.pool.Grow(buffer[:0], size+padding)
	if err != nil {
		return buffer, err
	}
	buffer = buffer[:size]
	if compression == meta.Uncompressed {
		return buffer, p.fetch(buffer, header, offset)
	}
	if p.stored, err = p.pool.Grow(p.stored[:0], stored); err != nil {
		return buffer, err
	}
	p.stored = p.stored[:stored]
	if err := p.fetch(p.stored, header, offset); err != nil {
		return buffer, err
	}
	copy(buffer, p.stored[:levels])
	return buffer, decompress(&p.decompressor, buffer[levels:], p.stored[levels:], compression)
}

func (p *pageReader) fetch(dst []byte, header *meta.PageHeader, offset int64) error {
	if err := p.in.ReadAt(dst, offset); err != nil {
		return err
	}
	if header.CRC != 0 && crc32.ChecksumIEEE(dst) != uint32(header.CRC) {
		return errors.New("a page does not match its checksum")
	}
	return nil
}

func (p *pageReader) close() {
	p.pool.Put(p.stored)
	p.stored = nil
}
