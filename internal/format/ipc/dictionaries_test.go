package ipc

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	arrowipc "github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

func TestAFileMayNotReplaceADictionary(t *testing.T) {
	schema := arrow.NewSchema([]arrow.Field{{Name: "a", Type: &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.String}}}, nil)
	record, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(`[{"a":"x"}]`))
	if err != nil {
		t.Fatal(err)
	}
	var content bytes.Buffer
	writer, err := arrowipc.NewFileWriter(&content, arrowipc.WithSchema(schema))
	if err = errors.Join(err, writer.Write(record), writer.Close()); err != nil {
		t.Fatal(err)
	}
	file := within(content.Bytes())
	end, err := readFooter(file, int64(content.Len()))
	known := newDictionaries(end.fields, end.fields, nil)
	if err = errors.Join(err, known.addBlock(end.dictionaries[0], file)); err != nil {
		t.Fatal(err)
	}
	if err := known.addBlock(end.dictionaries[0], file); err == nil || !strings.Contains(err.Error(), "replaces a dictionary") {
		t.Errorf("got %v", err)
	}
}
