package spotlight

import (
	"math"
	"slices"
)

// Outlines returns, for each centre, a closed ring of [lon, lat] around where it is the nearest, drawn anticlockwise.
// Borders are not known, so a ring ends at most reachKM out. Rings are for maps: membership goes by distance alone.
func Outlines(centres []Centre, reachKM float64) [][][2]float64 {
	const corners, kmPerDegree = 48, earthKM * math.Pi / 180
	rings := make([][][2]float64, len(centres))
	for i, c := range centres {
		// On a plane in kilometres around the centre, which is true enough this near to it.
		narrow := max(0.05, math.Cos(c.Lat*math.Pi/180))
		cell := make([][2]float64, corners)
		for n := range cell {
			sin, cos := math.Sincos(2 * math.Pi * float64(n) / corners)
			cell[n] = [2]float64{reachKM * cos, reachKM * sin}
		}
		for _, other := range centres {
			x, y := math.Remainder(other.Lon-c.Lon, 360)*narrow*kmPerDegree, (other.Lat-c.Lat)*kmPerDegree
			if square := x*x + y*y; square > 0 && square < 4*reachKM*reachKM {
				cell = nearerThan(cell, x, y)
			}
		}
		for _, p := range append(cell, cell[0]) {
			lon, lat := c.Lon+p[0]/narrow/kmPerDegree, c.Lat+p[1]/kmPerDegree
			rings[i] = append(rings[i], [2]float64{rounded(lon, 180), rounded(lat, 90)})
		}
	}
	return rings
}

func rounded(degrees, most float64) float64 {
	return math.Round(min(most, max(-most, degrees))*1e5) / 1e5
}

// nearerThan cuts a convex cell around the origin down to where that is nearer than the point x, y.
func nearerThan(cell [][2]float64, x, y float64) [][2]float64 {
	beyond := func(p [2]float64) float64 { return p[0]*x + p[1]*y - (x*x+y*y)/2 }
	if !slices.ContainsFunc(cell, func(p [2]float64) bool { return beyond(p) > 0 }) {
		return cell
	}
	var kept [][2]float64
	for i, p := range cell {
		q := cell[(i+1)%len(cell)]
		if beyond(p) <= 0 {
			kept = append(kept, p)
		}
		if (beyond(p) <= 0) != (beyond(q) <= 0) {
			t := beyond(p) / (beyond(p) - beyond(q))
			kept = append(kept, [2]float64{p[0] + t*(q[0]-p[0]), p[1] + t*(q[1]-p[1])})
		}
	}
	return kept
}
