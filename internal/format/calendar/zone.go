package calendar

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"
	_ "time/tzdata" // a file's zone must be known on a machine that has none installed
)

// JavaZonesBegin is the start of 1900 in UTC. Before it, java.util.TimeZone gives every zone its StandardOffset.
const JavaZonesBegin = -2208988800

// Zone returns the zone that a file names. If Java wrote it, the zone has the history that Java gives it.
func Zone(name string, byJava bool) (*time.Location, error) {
	full := cmp.Or(shortZones[name], name)
	if byJava {
		full = asInJava(full)
	}
	if fixed, err := time.Parse("Z07:00", strings.TrimPrefix(strings.TrimPrefix(full, "GMT"), "UTC")); err == nil {
		_, offset := fixed.Zone()
		return time.FixedZone(name, offset), nil
	}
	location, err := time.LoadLocation(full)
	if err != nil || name == "Local" || name == "localtime" {
		return nil, fmt.Errorf("its timestamps were written in the zone %q, which is not known", name)
	}
	return location, nil
}

// StandardOffset returns the least offset that a zone's latest rules give, since to Java no saving is negative.
func StandardOffset(location *time.Location) int64 {
	const year = 2037 // the last that zone files spell out
	least := math.MaxInt
	for dateTime := time.Date(year, 1, 1, 0, 0, 0, 0, location); dateTime.Year() == year; dateTime = dateTime.AddDate(0, 0, 14) {
		_, offset := dateTime.Zone()
		least = min(least, offset)
	}
	return int64(least)
}
