package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/tenon/tenon/internal/format/codec"
)

// compressions are those that can be written, by name.
var compressions = map[string]meta.CompressionCodec{
	"": meta.Snappy, "snappy": meta.Snappy, "zstd": meta.Zstd, "gzip": meta.Gzip, "lz4": meta.Lz4Raw, "brotli": meta.Brotli, "none": meta.Uncompressed,
}

// codecs are those that can be read, each with the most bytes that one of its bytes can stand for.
var codecs = map[meta.CompressionCodec]struct {
	codec.Codec
	expansion int64
}{
	meta.Uncompressed: {codec.None, 1}, meta.Snappy: {codec.Snappy, 32}, meta.Lz4: {codec.LZ4, 256}, meta.Lz4Raw: {codec.LZ4, 256},
	meta.Gzip: {codec.Gzip, 1 << 11}, meta.Zstd: {codec.Zstd, 1 << 16}, meta.Brotli: {codec.Brotli, 1 << 23},
}

var errCompressed = errors.New("a page does not decompress")

// checkExpansion refuses a page whose stored bytes cannot come to the size that it claims.
func checkExpansion(compression meta.CompressionCodec, stored, size int) error {
	switch c, known := codecs[compression]; {
	case !known:
		return unsupported(fmt.Sprintf("it has %v compression, which Tenon does not read", compression))
	case int64(size) > c.expansion*int64(stored):
		return errCompressed
	}
	return nil
}

// decompress fills dst exactly. Under the deprecated name LZ4, some writers put Hadoop's frames and others a bare block.
func decompress(d *codec.Decompressor, dst, src []byte, compression meta.CompressionCodec) error {
	if len(dst) == 0 || compression == meta.Lz4 && fillFromHadoop(d, dst, src) || d.Fill(dst, src, codecs[compression].Codec) == nil {
		return nil
	}
	return errCompressed
}

// fillFromHadoop reports whether src was frames that fill dst. A frame is its size, then blocks that each follow their length.
func fillFromHadoop(d *codec.Decompressor, dst, src []byte) bool {
	takeLength := func(limit int) (n int, ok bool) {
		if len(src) < 4 {
			return 0, false
		}
		n, src = int(binary.BigEndian.Uint32(src)), src[4:]
		return n, n >= 0 && n <= limit
	}
	for len(src) > 0 {
		left, ok := takeLength(len(dst))
		for ok && left > 0 {
			var stored int
			if stored, ok = takeLength(len(src) - 4); ok {
				n, err := d.Decompress(dst[:left], src[:stored], codec.LZ4)
				dst, src, left, ok = dst[n:], src[stored:], left-n, err == nil
			}
		}
		if !ok {
			return false
		}
	}
	return len(dst) == 0
}
