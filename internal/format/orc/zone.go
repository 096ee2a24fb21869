package orc

import (
	"math"
	"time"

	"github.com/tenon/tenon/internal/format/calendar"
)

// clock turns datetimes into what the writer's wall clock showed. Its zero value is UTC.
type clock struct {
	name     string
	location *time.Location
	atEpoch  int64 // the offset when 2015 began
	begins   int64 // the first datetime for which the writer knew the zone's history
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
	location, err := calendar.Zone(name, byJava)
	if err != nil {
		return unsupported(err.Error())
	}
	if byJava {
		c.begins = calendar.JavaZonesBegin
	}
	c.name, c.location, c.atEpoch = name, location, epoch-time.Date(2015, 1, 1, 0, 0, 0, 0, location).Unix()
	return nil
}

func (c *clock) moveTo(seconds int64) {
	if seconds < c.begins {
		c.offset, c.start, c.end = calendar.StandardOffset(c.location), math.MinInt64, c.begins
		return
	}
	dateTime := time.Unix(seconds, 0).In(c.location)
	_, offset := dateTime.Zone()
	start, end := dateTime.ZoneBounds()
	c.offset, c.start, c.end = int64(offset), c.begins, math.MaxInt64
	if !start.IsZero() {
		c.start = max(start.Unix(), c.begins)
	}
	if !end.IsZero() {
		c.end = end.Unix()
	}
}
