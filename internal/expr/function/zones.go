package function

import (
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // a zone must be known on a machine that has none installed

	"github.com/tenon/tenon/internal/column"
	"github.com/tenon/tenon/internal/expr/eval"
)

const notZone = "is not a time zone such as 'UTC' or 'Europe/Oslo'"

// zoneNamed refuses the names that mean another zone on each machine.
func zoneNamed(name string) (*time.Location, bool) {
	if strings.EqualFold(name, "UTC") {
		return time.UTC, true
	}
	zone, err := time.LoadLocation(name)
	return zone, err == nil && name != "" && name != "Local" && name != "localtime"
}

// atTimeZone turns an instant into the zone's local time, and a local time into its instant.
func atTimeZone(c *Call) error {
	if name := c.Args[0].Constant; name != nil {
		if _, ok := zoneNamed(string(name)); !ok {
			return c.Args[0].Errorf("this " + notZone)
		}
	}
	switch c.Type = c.Args[1].Type; c.Type.Kind {
	case column.Time:
		return c.Args[1].Errorf("a time of day needs a date to be in a zone")
	case column.Date:
		c.Type = timestamp(true)
	case column.Timestamp:
		c.Type.Zoned = !c.Type.Zoned
	}
	var zones sync.Map
	c.Each = func(r *eval.Row) error {
		known, ok := zones.Load(string(r.Text(0)))
		if !ok {
			if known, ok = zoneNamed(string(r.Text(0))); !ok {
				return eval.BadText{Problem: notZone}
			}
			zones.Store(string(r.Text(0)), known)
		}
		m, zone := r.DateTime(1), known.(*time.Location)
		if m.Zoned {
			m.Seconds += offsetAt(zone, m.Seconds)
		} else {
			m.Seconds = instantOf(zone, m.Seconds)
		}
		m.HasClock, m.Zoned = true, !m.Zoned
		return r.SetDateTime(m)
	}
	return nil
}

func offsetAt(zone *time.Location, instant int64) int64 {
	_, offset := time.Unix(instant, 0).In(zone).Zone()
	return int64(offset)
}

// instantOf takes the later of a local time that comes twice, and reads one that was skipped by the clock before the change.
// time.Date promises neither.
func instantOf(zone *time.Location, local int64) int64 {
	if later := offsetAt(zone, local+column.SecondsPerDay); offsetAt(zone, local-later) == later {
		return local - later
	}
	return local - offsetAt(zone, local-column.SecondsPerDay)
}
