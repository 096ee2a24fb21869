package radix

import (
	"context"
	"testing"
)

func TestASortStopsWithItsContext(t *testing.T) {
	const groups = 8
	entries := make([]Entry, groups*manyEntries)
	for i := range entries {
		entries[i].Word = uint64(i % groups)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	reached := 0
	SortWithin(ctx, entries, make([]Entry, len(entries)), func([]Entry, int) bool {
		cancel()
		reached++
		return false
	})
	if reached != 1 {
		t.Errorf("%d groups of ties were reached", reached)
	}
}
