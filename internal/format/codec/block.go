// Package codec compresses and decompresses: blocks within the binary formats, and streams around the text ones.
package codec

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/tenon/tenon/internal/simd"
)

// Codec is a way to compress.
type Codec string

// The codecs. Snappy and LZ4 are bare blocks; SnappyFrames and LZ4Frames are the same within their framing for streams.
// Bzip2 and XZ can only be read.
const (
	None         Codec = "none"
	Snappy       Codec = "snappy"
	SnappyFrames Codec = "snappy frames"
	LZ4          Codec = "lz4"
	LZ4Frames    Codec = "lz4 frames"
	Zstd         Codec = "zstd"
	Gzip         Codec = "gzip"
	Deflate      Codec = "deflate"
	Brotli       Codec = "brotli"
	Bzip2        Codec = "bzip2"
	XZ           Codec = "xz"
)

var (
	// ErrDamaged is compressed bytes that do not decompress.
	ErrDamaged = errors.New("the compressed bytes are damaged")
	// ErrNoRoom is compressed bytes that hold more than there was room for. With LZ4, they may also be damaged.
	ErrNoRoom = errors.New("the compressed bytes hold more than was said")
)

// Decompressor keeps one worker's decoders. Its zero value is ready to use.
type Decompressor struct {
	zstd    *zstd.Decoder
	source  bytes.Reader
	streams map[Codec]io.Reader
}

// Decompress puts all that src holds at the start of dst, and returns its size. It allocates little, whatever src claims.
func (d *Decompressor) Decompress(dst, src []byte, codec Codec) (size int, err error) {
	switch codec {
	case None:
		if copy(dst, src) < len(src) {
			return 0, ErrNoRoom
		}
		return len(src), nil
	case Snappy:
		if size, err = s2.DecodedLen(src); err == nil && size > len(dst) {
			return 0, ErrNoRoom
		} else if err == nil && size > 0 {
			if !simd.Unsnappy(dst[:size], src) {
				err = ErrDamaged
			}
		}
	case LZ4:
		if size, err = lz4.UncompressBlock(src, dst); err != nil {
			return 0, ErrNoRoom
		}
	case Zstd:
		size, err = d.unzstd(dst, src)
	default:
		size, err = d.readStream(dst, src, codec)
	}
	if err != nil && !errors.Is(err, ErrNoRoom) {
		err = ErrDamaged
	}
	return size, err
}

// Fill is Decompress for bytes that must fill dst exactly.
func (d *Decompressor) Fill(dst, src []byte, codec Codec) error {
	if size, err := d.Decompress(dst, src, codec); err != nil || size != len(dst) {
		return ErrDamaged
	}
	return nil
}

func (d *Decompressor) unzstd(dst, src []byte) (size int, err error) {
	if d.zstd == nil {
		if d.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true)); err != nil {
			return 0, err
		}
	}
	out, err := d.zstd.DecodeAll(src, dst[:0])
	if errors.Is(err, zstd.ErrDecoderSizeExceeded) || len(out) > len(dst) {
		return 0, ErrNoRoom
	}
	if len(out) > 0 && &out[0] != &dst[0] {
		copy(dst, out)
	}
	return len(out), err
}

func (d *Decompressor) readStream(dst, src []byte, codec Codec) (size int, err error) {
	if d.source.Reset(src); d.streams == nil {
		d.streams = map[Codec]io.Reader{}
	}
	stream, err := reopen(d.streams[codec], &d.source, codec)
	if err != nil {
		return 0, err
	}
	d.streams[codec] = stream
	for err == nil { // reading to the end verifies any checksum
		var n int
		if size < len(dst) {
			n, err = stream.Read(dst[size:])
		} else if n, err = stream.Read(make([]byte, 1)); n > 0 {
			return 0, ErrNoRoom
		}
		size += n
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return size, err
}

// Compressor keeps one worker's encoder.
type Compressor struct {
	Codec Codec

	zstd   *zstd.Encoder
	lz4    lz4.Compressor
	stream resetWriter
	output []byte
}

// Compress returns src compressed, valid until the next call. With Gzip, Zstd and the framed codecs, results that are put
// one after another are a valid stream.
func (c *Compressor) Compress(src []byte) (_ []byte, err error) {
	switch c.Codec {
	case None:
		return src, nil
	case Snappy:
		c.output = s2.EncodeSnappy(c.output[:cap(c.output)], src)
	case LZ4:
		c.output = slices.Grow(c.output[:0], lz4.CompressBlockBound(len(src)))
		size, err := c.lz4.CompressBlock(src, c.output[:cap(c.output)])
		return c.output[:size], err
	case Zstd:
		if c.zstd == nil {
			const window = 512 << 10 // each encoder keeps about twice this, outside the memory budget
			c.zstd, err = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true),
				zstd.WithWindowSize(window))
			if err != nil {
				return nil, err
			}
		}
		c.output = c.zstd.EncodeAll(src, c.output[:0])
	default:
		if c.stream == nil {
			if c.stream, err = newWriter(c.Codec); err != nil {
				return nil, err
			}
		}
		out := bytes.NewBuffer(c.output[:0])
		c.stream.Reset(out)
		_, err = c.stream.Write(src)
		err = errors.Join(err, c.stream.Close())
		c.output = out.Bytes()
	}
	return c.output, err
}
