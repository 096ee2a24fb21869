package simd

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"testing"

	"github.com/klauspost/compress/snappy"
)

// snappyBlock returns random elements of every kind, and what they stand for.
func snappyBlock(random *rand.Rand, elements int) (block, plain []byte) {
	var body []byte
	for range elements {
		length, kind := 1+random.IntN(1<<random.IntN(7)), random.IntN(4)
		if kind == 0 || len(plain) == 0 {
			if extra := random.IntN(20); extra < 4 {
				length += random.IntN(190)
				body = append(append(body, byte(60+extra)<<2), binary.LittleEndian.AppendUint32(nil, uint32(length-1))[:extra+1]...)
			} else {
				length = min(length, 60)
				body = append(body, byte(length-1)<<2)
			}
			for range length {
				plain = append(plain, byte(random.Uint32()))
			}
			body = append(body, plain[len(plain)-length:]...)
			continue
		}
		offset := 1 + random.IntN(min(len(plain), 1<<random.IntN(12)+1, 2047))
		switch kind {
		case 1:
			length = 4 + length%8
			body = append(body, byte(offset>>8<<5|(length-4)<<2|1), byte(offset))
		case 2:
			body = binary.LittleEndian.AppendUint16(append(body, byte(length-1)<<2|2), uint16(offset))
		default:
			body = binary.LittleEndian.AppendUint32(append(body, byte(length-1)<<2|3), uint32(offset))
		}
		for range length {
			plain = append(plain, plain[len(plain)-offset])
		}
	}
	return append(binary.AppendUvarint(nil, uint64(len(plain))), body...), plain
}

// agreesWithSnappy checks a block, sound or not, against the library's strict decoder, and that nothing around dst changes.
func agreesWithSnappy(t *testing.T, block []byte) {
	t.Helper()
	const fence = 128
	size, err := snappy.DecodedLen(block)
	if err != nil || size > 1<<20 {
		return
	}
	room := bytes.Repeat([]byte{0xa5}, fence+size+fence)
	sound := Unsnappy(room[fence:fence+size], block)
	if want, err := snappy.DecodeStrict(nil, block); err == nil && (!sound || !bytes.Equal(room[fence:fence+size], want)) || err != nil && sound && useAVX2 {
		t.Fatalf("%x: sound is %v, and the library says %v", block, sound, err)
	}
	if bytes.Count(room[:fence], []byte{0xa5})+bytes.Count(room[fence+size:], []byte{0xa5}) != 2*fence {
		t.Fatalf("%x: wrote outside its room", block)
	}
}

func TestUnsnappyAgreesWithTheLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 3000 {
		block, plain := snappyBlock(random, i%200)
		if got := make([]byte, len(plain)); !Unsnappy(got, block) || !bytes.Equal(got, plain) {
			t.Fatalf("%x gave %x, and not %x", block, got, plain)
		}
		agreesWithSnappy(t, block[:random.IntN(len(block))])
		for range 4 {
			block[random.IntN(len(block))] ^= 1 << random.IntN(8)
			agreesWithSnappy(t, block)
		}
	}
}

func FuzzUnsnappy(f *testing.F) {
	for seed := range uint64(8) {
		block, _ := snappyBlock(rand.New(rand.NewPCG(seed, 0)), 60)
		f.Add(block)
	}
	f.Fuzz(agreesWithSnappy)
}
