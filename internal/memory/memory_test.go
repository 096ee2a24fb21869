package memory

import "testing"

func TestPoolsShareABudgetAndReturnIt(t *testing.T) {
	budget := NewBudget(8 << 20)
	first, second := NewPool(budget), NewPool(budget)
	block, err := first.Get(6 << 20)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := second.Get(4 << 20); !Refused(err) {
		t.Fatalf("beyond the budget: %v", err)
	}
	first.Put(block)
	if _, err := second.Get(8 << 20); err != nil {
		t.Fatalf("an idle block was not given up: %v", err)
	}
	first.Close()
	second.Close()
	if budget.Used() != 0 || second.Peak() != 8<<20 {
		t.Fatalf("used %d, peak %d", budget.Used(), second.Peak())
	}
}

func TestGrowKeepsTheBytesAndChargesForThemAll(t *testing.T) {
	budget := NewBudget(128 << 20)
	pool := NewPool(budget)
	defer pool.Close()
	var bytes []byte
	for i := range 40 {
		var err error
		if bytes, err = pool.Grow(bytes, 1<<20); err != nil || budget.Used() < int64(cap(bytes)) {
			t.Fatalf("%d of %d bytes are charged, with %v", budget.Used(), cap(bytes), err)
		}
		bytes = bytes[:len(bytes)+1<<20]
		bytes[len(bytes)-1] = byte(i)
	}
	if same, err := pool.Grow(bytes, 100<<20); !Refused(err) || len(same) != len(bytes) {
		t.Fatalf("beyond the budget: %v", err)
	}
	for i := range 40 {
		if got := bytes[(i+1)<<20-1]; got != byte(i) {
			t.Fatalf("megabyte %d ends in %d", i, got)
		}
	}
	pool.Put(bytes)
	if pool.AssertIdle(); budget.Used() != 0 {
		t.Fatalf("%d bytes stay charged", budget.Used())
	}
}

func TestPagedKeepsValuesAcrossPages(t *testing.T) {
	pool := NewPool(NewBudget(0))
	defer pool.Close()
	var paged Paged[uint64]
	run := make([]uint64, 1000)
	for paged.Len() < 2*pageLen+1 {
		for i := range run {
			run[i] = uint64(paged.Len() + i)
		}
		if err := paged.Append(pool, run, nil); err != nil {
			t.Fatal(err)
		}
	}
	for i := range uint32(paged.Len()) {
		if *paged.At(i) != uint64(i) {
			t.Fatalf("value %d is %d", i, *paged.At(i))
		}
	}
}

func TestParseSize(t *testing.T) {
	for text, want := range map[string]int64{
		"256MB": 256 << 20, "1.5g": 3 << 29, "0.5GB": 1 << 29, "2 GiB": 2 << 30, "4096": 4096, "64k": 64 << 10,
		"": 0, "0": 0, "-1GB": 0, "MB": 0, "1MM": 0, "lots": 0, "1e30": 0, "NaN": 0,
	} {
		if got, err := ParseSize(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q: got %d, %v", text, got, err)
		}
	}
}
