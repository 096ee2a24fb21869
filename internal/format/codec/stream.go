package codec

import (
	"compress/bzip2"
	"errors"
	"fmt"
	"io"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"github.com/ulikunitz/xz"
)

// mostWindow is the history that a zstd or xz stream may ask to have kept. It is that of zstd's --long, and twice that of
// xz -9. The xz reader grows its history only as bytes come, so a new one for each small block costs little.
const mostWindow = 128 << 20

// NewReader returns what a stream holds. It starts no goroutine, and needs no closing.
func NewReader(source io.Reader, codec Codec) (io.Reader, error) { return reopen(nil, source, codec) }

// reopen is NewReader, but that it uses an earlier reader of the same codec again, where that is not nil and saves much.
func reopen(earlier, source io.Reader, codec Codec) (io.Reader, error) {
	switch reader := earlier.(type) {
	case *gzip.Reader:
		return reader, reader.Reset(source)
	case flate.Resetter:
		return earlier, reader.Reset(source, nil)
	case *brotli.Reader:
		return reader, reader.Reset(source)
	case *lz4.Reader:
		reader.Reset(source)
		return reader, nil
	}
	switch codec {
	case Gzip:
		return gzip.NewReader(source)
	case Deflate:
		return flate.NewReader(source), nil
	case Zstd:
		return zstd.NewReader(source, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(mostWindow))
	case SnappyFrames:
		return s2.NewReader(source), nil
	case LZ4Frames:
		return lz4.NewReader(source), nil
	case Brotli:
		return brotli.NewReader(source), nil
	case Bzip2:
		return bzip2.NewReader(source), nil
	case XZ:
		return xz.ReaderConfig{DictCap: mostWindow}.NewReader(&xzSource{Reader: source})
	}
	return nil, fmt.Errorf("%s has no streams", codec)
}

// xzSource ends soundly only after a stream's footer and any padding. The library also accepts an end before or within a
// block's header, and would then give the earlier blocks as the whole.
type xzSource struct {
	io.Reader
	last [2]byte // that were not zero
}

func (s *xzSource) Read(dst []byte) (int, error) {
	n, err := s.Reader.Read(dst)
	for _, c := range dst[:n] {
		if c != 0 {
			s.last = [2]byte{s.last[1], c}
		}
	}
	if errors.Is(err, io.EOF) && string(s.last[:]) != "YZ" {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

type resetWriter interface {
	io.WriteCloser
	Reset(io.Writer)
}

func newWriter(codec Codec) (resetWriter, error) {
	switch codec {
	case Gzip:
		return gzip.NewWriter(nil), nil
	case Deflate:
		return flate.NewWriter(nil, flate.DefaultCompression)
	case SnappyFrames:
		return s2.NewWriter(nil, s2.WriterSnappyCompat(), s2.WriterConcurrency(1)), nil
	case LZ4Frames:
		writer := lz4.NewWriter(nil)
		return writer, writer.Apply(lz4.BlockSizeOption(lz4.Block256Kb))
	case Brotli:
		const quickLevel = 2
		return brotli.NewWriterLevel(nil, quickLevel), nil
	}
	return nil, fmt.Errorf("%s cannot be written", codec)
}
