package orc

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"
	_ "time/tzdata" // a file's zone must be known on a machine that has none installed
)

// javaZonesBegin is the start of 1900 in UTC. Before it, java.util.TimeZone gives every zone its present standard offset.
const javaZonesBegin = -2208988800

// clock turns moments into what the writer's wall clock showed. Its zero value is UTC.
type clock struct {
	name     string
	location *time.Location
	atEpoch  int64 // the offset when 2015 began
	begins   int64 // the first moment for which the writer knew the zone's history
	// The offset holds from start up to end.
	offset, start, end int64
}

func (c *clock) set(name string, byJava bool) error {
	if name == c.name {
		return nil
	}
	if *c = (clock{begins: math.MinInt64}); name == "" || name == "UTC" || name == "GMT" {
		return nil
	}
	full := cmp.Or(shortZones[name], name)
	if byJava {
		full, c.begins = asInJava(full), javaZonesBegin
	}
	location, err := time.LoadLocation(full)
	if fixed, fixedErr := time.Parse("-07:00", strings.TrimPrefix(strings.TrimPrefix(full, "GMT"), "UTC")); fixedErr == nil {
		_, offset := fixed.Zone()
		location = time.FixedZone(name, offset)
	} else if err != nil || name == "Local" || name == "localtime" {
		return unsupported(fmt.Sprintf("its timestamps were written in the zone %q, which is not known", name))
	}
	c.name, c.location, c.atEpoch = name, location, epoch-time.Date(2015, 1, 1, 0, 0, 0, 0, location).Unix()
	return nil
}

func (c *clock) moveTo(seconds int64) {
	if seconds < c.begins {
		c.offset, c.start, c.end = standardOffset(c.location), math.MinInt64, c.begins
		return
	}
	moment := time.Unix(seconds, 0).In(c.location)
	_, offset := moment.Zone()
	start, end := moment.ZoneBounds()
	c.offset, c.start, c.end = int64(offset), c.begins, math.MaxInt64
	if !start.IsZero() {
		c.start = max(start.Unix(), c.begins)
	}
	if !end.IsZero() {
		c.end = end.Unix()
	}
}

// standardOffset returns the least offset that a zone's latest rules give, since to Java no saving is negative.
func standardOffset(location *time.Location) int64 {
	const year = 2037 // the last that zone files spell out
	least := math.MaxInt
	for moment := time.Date(year, 1, 1, 0, 0, 0, 0, location); moment.Year() == year; moment = moment.AddDate(0, 0, 14) {
		_, offset := moment.Zone()
		least = min(least, offset)
	}
	return int64(least)
}
