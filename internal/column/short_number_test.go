package column

import (
	"math"
	"reflect"
	"testing"

	"pgregory.net/rapid"
)

// Whatever the short path takes, it must read as the general one does.
func TestShortNumbersAgreeWithTheGeneralPath(t *testing.T) {
	spellings := rapid.OneOf(rapid.StringMatching(`-?[0-9]{0,16}(\.[0-9]{0,15})?`), rapid.StringMatching(`[-+0-9.,e/: \x00]{0,18}`))
	rapid.Check(t, func(t *rapid.T) {
		for _, text := range rapid.SliceOfN(spellings, 50, 200).Draw(t, "cells") {
			var b, out Builder
			b.Start(Of(Text), 1)
			b.SetBytes(0, []byte(text))
			v := b.Finish()
			var short Profile
			if len(text)%2 == 1 { // the first integer takes another way
				short.add(isInteger, "")
			}
			general := short
			if short.observeShort(v, 0) == 0 {
				continue
			}
			if general.observeValue([]byte(text), []byte(text)); !reflect.DeepEqual(short, general) {
				t.Fatalf("%q: profile %+v, want %+v", text, short, general)
			}
			floats := out.Start(Of(Float64), 1)
			want, _ := NearestFloat([]byte(text))
			if castShort(floats, v, 0) != 1 || math.Float64bits(floats.Float(0)) != math.Float64bits(want) {
				t.Fatalf("%q: float %v, want %v", text, floats.Float(0), want)
			}
			ints := out.Start(Of(Int64), 1)
			if want, isInt := PlainInt([]byte(text)); isInt != (castShort(ints, v, 0) == 1) || isInt && Values[int64](ints)[0] != want {
				t.Fatalf("%q: integer %d, want %d", text, Values[int64](ints)[0], want)
			}
		}
	})
}

func TestWhichNumbersAreShort(t *testing.T) {
	for text, want := range map[string]bool{
		"0": true, "-7": true, "0.50": true, "-0.5": true, "12345678.9": true, "123456789.012345": true, "-123456789012345": true,
		"": false, "-": false, "-0": false, "007": false, "+1": false, "1.": false, ".5": false, "1e3": false, "1234567890123456": false,
	} {
		view := ViewOf([]byte(text), 0, 0)
		if _, _, _, ok := shortNumber(&view, [][]byte{[]byte(text)}); ok != want {
			t.Errorf("%q: got %v", text, ok)
		}
	}
}
