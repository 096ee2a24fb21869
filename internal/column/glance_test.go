package column

import (
	"strings"
	"testing"
)

func TestAGlanceAgreesWithAFullReading(t *testing.T) {
	starts := strings.Fields(`January feb MAR Apr may Jun jul Aug Sept oct Nov dec true FALSE t inf Infinity NaN null NA n/a lei kr Kr zł Ft Fr. Rs Rp TL
		USD R$ US$ id Oslo kyoto AB 1 12 123 -1 0 007 0.5 1.5 19.90 1.500 -1.500 1234.500 0.500 12345678.9012 1234567.8901 1.23456789 1. 00.5`)
	ends := []string{"", " ", "5", " 5", "5.50", " 5, 2024", "-", "x", "00"}
	words, fractions := 0, 0
	for _, start := range starts {
		for _, end := range ends {
			v := TextVector([]string{start + end})
			var glanced, read Evidence
			glanced.ObserveAll(v, DatePattern{})
			if read.Observe(v.Bytes(0), DatePattern{}); glanced != read {
				t.Errorf("%q is %+v at a glance, and %+v in full", start+end, glanced, read)
			}
			if view := &v.Views()[0]; beginsWord(*view) {
				words++
			} else if isPlainFraction(view) {
				fractions++
			}
		}
	}
	if min(words, fractions) < len(ends) {
		t.Errorf("only %d words and %d fractions were known at a glance", words, fractions)
	}
}
