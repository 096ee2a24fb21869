package parquet

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	meta "github.com/parquet-go/parquet-go/format"
)

var codecs = map[string]meta.CompressionCodec{
	"": meta.Snappy, "snappy": meta.Snappy, "zstd": meta.Zstd, "gzip": meta.Gzip, "none": meta.Uncompressed,
}

// decompressor keeps one worker's decoders.
type decompressor struct {
	zstd *zstd.Decoder
	gzip gzip.Reader
}

// decompress fills dst exactly.
func (d *decompressor) decompress(dst, src []byte, codec meta.CompressionCodec) (err error) {
	if len(dst) == 0 {
		return nil
	}
	var size int
	switch codec {
	case meta.Snappy:
		if size, err = s2.DecodedLen(src); err == nil && size == len(dst) {
			_, err = s2.Decode(dst, src)
		}
	case meta.Zstd:
		size, err = d.unzstd(dst, src)
	case meta.Gzip:
		size, err = d.gunzip(dst, src)
	default:
		return unsupported(fmt.Sprintf("%v compression cannot be read yet; Snappy, zstd and gzip can", codec))
	}
	if err != nil || size != len(dst) {
		return errors.New("a page does not decompress")
	}
	return nil
}

func (d *decompressor) unzstd(dst, src []byte) (size int, err error) {
	if d.zstd == nil {
		if d.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true)); err != nil {
			return 0, err
		}
	}
	out, err := d.zstd.DecodeAll(src, dst[:0])
	if len(out) > 0 && &out[0] != &dst[0] {
		copy(dst, out)
	}
	return len(out), err
}

func (d *decompressor) gunzip(dst, src []byte) (int, error) {
	if err := d.gzip.Reset(bytes.NewReader(src)); err != nil {
		return 0, err
	}
	size, err := io.ReadFull(&d.gzip, dst)
	if err != nil {
		return size, err
	}
	extra, err := io.CopyN(io.Discard, &d.gzip, 1) // reaching the end verifies the checksum
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return size + int(extra), err
}

// compressor keeps one worker's encoder.
type compressor struct {
	codec  meta.CompressionCodec
	zstd   *zstd.Encoder
	gzip   *gzip.Writer
	output []byte
}

// compress returns src compressed, valid until the next call.
func (c *compressor) compress(src []byte) (_ []byte, err error) {
	switch c.codec {
	case meta.Snappy:
		c.output = s2.EncodeSnappy(c.output[:cap(c.output)], src)
	case meta.Zstd:
		if c.zstd == nil {
			c.zstd, err = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
				zstd.WithZeroFrames(true))
			if err != nil {
				return nil, err
			}
		}
		c.output = c.zstd.EncodeAll(src, c.output[:0])
	case meta.Gzip:
		out := bytes.NewBuffer(c.output[:0])
		if c.gzip == nil {
			c.gzip = gzip.NewWriter(out)
		}
		c.gzip.Reset(out)
		_, err = c.gzip.Write(src)
		err = errors.Join(err, c.gzip.Close())
		c.output = out.Bytes()
	default:
		return src, nil
	}
	return c.output, err
}
