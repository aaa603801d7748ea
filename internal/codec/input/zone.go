package input

import (
	"strings"
	"time"
)

// ZoneError is a time whose zone is unknown, or has a name that several zones share.
type ZoneError struct {
	Name string
	// Assumed is the offset of the zone that most often goes by the name, or zero.
	Assumed time.Duration
}

func (e *ZoneError) Error() string {
	if e.Assumed == 0 {
		return "the zone " + e.Name + " is unknown"
	}
	return "several zones are called " + e.Name
}

// zoneHours has the abbreviations that have one meaning. For those of North America, that is the one in RFC 822.
var zoneHours = map[string]float64{
	"": 0, "z": 0, "ut": 0, "utc": 0, "gmt": 0, "wet": 0,
	"west": 1, "cet": 1, "met": 1, "mez": 1, "wat": 1,
	"cest": 2, "mest": 2, "mesz": 2, "eet": 2, "sast": 2, "cat": 2,
	"eest": 3, "msk": 3, "eat": 3, "trt": 3, "idt": 3, "irst": 3.5, "msd": 4, "pkt": 5, "npt": 5.75,
	"ict": 7, "wib": 7, "hkt": 8, "sgt": 8, "myt": 8, "pht": 8, "awst": 8, "wita": 8, "jst": 9, "kst": 9, "wit": 9,
	"acst": 9.5, "aest": 10, "acdt": 10.5, "aedt": 11, "nzst": 12, "nzdt": 13,
	"ndt": -2.5, "nst": -3.5, "brst": -2, "brt": -3, "art": -3, "adt": -3, "clst": -3, "clt": -4, "cot": -5, "pet": -5,
	"edt": -4, "est": -5, "cdt": -5, "mdt": -6, "mst": -7, "pdt": -7, "pst": -8, "akdt": -8, "akst": -9, "hst": -10,
}

// sharedZoneHours has the abbreviations that are in wide use for several zones, each with its usual one.
var sharedZoneHours = map[string]float64{"cst": -6, "bst": 1, "ist": 5.5, "ast": -4, "gst": 4}

// zoneOffset returns how far a zone is ahead of UTC. Its name is in lower case. An offset wins over a name.
func zoneOffset(name, offset string) (time.Duration, error) {
	if offset != "" {
		return numericOffset(offset)
	}
	if hours, known := zoneHours[name]; known {
		return time.Duration(hours * float64(time.Hour)), nil
	}
	assumed := time.Duration(sharedZoneHours[name] * float64(time.Hour))
	return assumed, &ZoneError{Name: strings.ToUpper(name), Assumed: assumed}
}

// numericOffset reads +8, +08, +530, +0530 or +05:30.
func numericOffset(offset string) (time.Duration, error) {
	digits := strings.Replace(offset[1:], ":", "", 1)
	hours, minutes := number(digits), 0
	if len(digits) > 2 {
		hours, minutes = hours/100, hours%100
	}
	if hours > 14 || minutes > 59 {
		return 0, ErrNotATime
	}
	ahead := time.Duration(hours)*time.Hour + time.Duration(minutes)*time.Minute
	if offset[0] == '-' {
		return -ahead, nil
	}
	return ahead, nil
}
