package codec

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"testing"

	"github.com/ulikunitz/xz"
)

func readAll(stream []byte, codec Codec) ([]byte, error) {
	reader, err := NewReader(bytes.NewReader(stream), codec)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(reader)
}

// TestAStreamThatIsCutOffIsRefused cuts the second of two, so that the text before the cut could pass for all of it.
func TestAStreamThatIsCutOffIsRefused(t *testing.T) {
	text := bytes.Repeat([]byte("a,b\n"), 20)
	var blocks bytes.Buffer
	writer, err := xz.WriterConfig{BlockSize: 30}.NewWriter(&blocks)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := writer.Write(text); errors.Join(err, writer.Close()) != nil {
		t.Fatal("xz was not written")
	}
	streams := map[Codec][]byte{XZ: blocks.Bytes()}
	for _, codec := range []Codec{Gzip, Zstd, LZ4Frames, SnappyFrames} {
		if streams[codec], err = (&Compressor{Codec: codec}).Compress(text); err != nil {
			t.Fatal(err)
		}
	}
	for codec, stream := range streams {
		if got, err := readAll(slices.Concat(stream, stream), codec); err != nil || !bytes.Equal(got, slices.Concat(text, text)) {
			t.Errorf("%s: got %q, %v", codec, got, err)
		}
		for cut := 1; cut < len(stream); cut++ {
			const snappyMagic = 10 // Snappy's chunks have no end marker after them
			if _, err := readAll(slices.Concat(stream, stream[:cut]), codec); err == nil && (codec != SnappyFrames || cut != snappyMagic) {
				t.Errorf("%s: %d of %d bytes were accepted", codec, cut, len(stream))
			}
		}
	}
	if _, err := readAll(append(blocks.Bytes(), 0, 0, 0, 0), XZ); err != nil {
		t.Errorf("xz with padding: %v", err)
	}
}
