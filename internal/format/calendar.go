package format

import (
	"cmp"

	"github.com/tenon/tenon/internal/column"
)

// OldCalendarNotes warns of a file that Spark wrote with Julian days before 1582, and with Java's old zones before 1900.
// Neither Parquet nor Avro has a place to say so, and Spark's metadata does not tell enough to undo it. With int96, the
// file has timestamps of that type, which Spark changed over later.
func OldCalendarNotes(path string, schema column.Schema, int96 bool, metadata map[string]string) []string {
	version := metadata["org.apache.spark.version"]
	_, old := metadata["org.apache.spark.legacyDateTime"]
	_, oldInt96 := metadata["org.apache.spark.legacyINT96"]
	before := func(release string) bool { return len(version) > 1 && version[1] == '.' && version < release }
	if !cmp.Or(old, before("3.0"), int96 && (oldInt96 || before("3.1"))) || !column.StructOf(schema...).Contains(column.Kind.IsMoment) {
		return nil
	}
	return []string{path + ": Spark wrote it in its old calendar, so any day before 1582-10-15, or time before 1900, reads as another than Spark shows"}
}
