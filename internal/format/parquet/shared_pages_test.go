package parquet

import (
	"testing"

	meta "github.com/parquet-go/parquet-go/format"
)

func TestWorkersHoldOneCopyOfALargePage(t *testing.T) {
	const size = 1 << 20
	values := make([]int32, (size-padding)/4)
	file := craft(int64(len(values)), []meta.SchemaElement{primitive(meta.Required, "n", meta.Int32)},
		[]page{{entries: len(values), values: meta.Plain, body: ints(values...)}})
	env := newEnv(100, 1000)
	if _, err := dump(env, file); err != nil {
		t.Fatal(err)
	}
	if peak := env.Pool.Peak(); peak < size || peak >= 2*size {
		t.Errorf("two readers of a page of %d bytes held %d", size, peak)
	}
}
