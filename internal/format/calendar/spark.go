package calendar

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/tenon/tenon/internal/column"
)

// SparkKeys begins the entries that Spark adds to a file's metadata.
const SparkKeys = "org.apache.spark."

// Rebase gives the dates and instants of a Parquet or Avro file the meaning that they had to Spark, which wrote them in
// the hybrid calendar. It is safe for concurrent use.
type Rebase struct {
	zone func() (writersZone, error)
}

type writersZone struct {
	*time.Location
	standard int64
}

var errNoZone = errors.New("it has a time before 1900 in Spark's old calendar, whose meaning depends on the writer's zone, which the file does not name; " +
	"have Spark 3.2 or later, running in that zone, read the file and write it again")

// OfSpark returns what a file's metadata calls for, which is mostly nil. INT96 left the old calendar later than other types.
func OfSpark(metadata map[string]string, int96 bool) *Rebase {
	since, key := "3.0", "legacyDateTime"
	if int96 {
		since, key = "3.1", "legacyINT96"
	}
	version := metadata[SparkKeys+"version"]
	if _, legacy := metadata[SparkKeys+key]; !legacy && (len(version) < 2 || version[1] != '.' || version >= since) {
		return nil
	}
	return &Rebase{sync.OnceValues(func() (writersZone, error) {
		name := metadata[SparkKeys+"timeZone"]
		if name == "" {
			return writersZone{}, errNoZone
		}
		location, err := Zone(name, true)
		if err != nil {
			return writersZone{}, err
		}
		return writersZone{location, StandardOffset(location)}, nil
	})}
}

// Concerns reports whether Spark rebases a flat type. It leaves timestamp_ntz alone.
func Concerns(t column.Type) bool {
	return t.Kind == column.Date || t.Kind == column.Timestamp && t.Zoned
}

// Apply rebases the first n rows of a vector of dates or timestamps in place, but for those that valid, unless nil, makes null.
func (r *Rebase) Apply(v *column.Vector, n int, valid column.Bitmap) (err error) {
	if v.Type.Kind == column.Date {
		days := column.Values[int32](v)[:n]
		for i := 0; i < n && err == nil; i++ {
			if days[i] < firstGregorianDay && (valid == nil || valid.Get(i)) {
				var day int64
				day, err = FromJulianDay(int64(days[i]))
				days[i] = int32(day) // which is nearer to 1970
			}
		}
		return err
	}
	ticks, begins := column.Values[int64](v)[:n], JavaZonesBegin*v.Type.Unit.PerSecond()
	for i := 0; i < n && err == nil; i++ {
		if ticks[i] < begins && (valid == nil || valid.Get(i)) {
			ticks[i], err = r.instant(ticks[i], v.Type)
		}
	}
	return err
}

// instant keeps what the writer's wall clock showed, by java.util.TimeZone, and gives that the offset that the zone truly had.
func (r *Rebase) instant(ticks int64, t column.Type) (int64, error) {
	zone, err := r.zone()
	if err != nil {
		return 0, err
	}
	seconds, fraction := floorDivide(ticks, t.Unit.PerSecond())
	wall, err := FromJulianSeconds(seconds + zone.standard)
	if err != nil {
		return 0, err
	}
	// A time that the clocks showed twice is the later, and one that they skipped has the earlier offset.
	offset := zone.offsetAt(wall + column.SecondsPerDay)
	if zone.offsetAt(wall-offset) != offset {
		offset = zone.offsetAt(wall - column.SecondsPerDay)
	}
	dateTime := column.DateTime{Seconds: wall - offset, Nanos: int32(fraction * (1e9 / t.Unit.PerSecond())), HasClock: true}
	ticks, fits := dateTime.Ticks(t.Unit)
	if !fits {
		return 0, fmt.Errorf("%s does not fit in %s", dateTime.AppendText(nil), t)
	}
	return ticks, nil
}

func (z writersZone) offsetAt(seconds int64) int64 {
	_, offset := time.Unix(seconds, 0).In(z.Location).Zone()
	return int64(offset)
}
