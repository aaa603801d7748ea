package spotlight

import (
	"math"
	"slices"
)

// Outlines returns each centre's Voronoi cell, as a closed anticlockwise ring of [lon, lat].
// Borders are not known, so a ring ends at most reachKM out. Rings are for maps: membership goes by distance alone.
func Outlines(centres []Centre, reachKM float64) [][][2]float64 {
	const corners = 48
	rings := make([][][2]float64, len(centres))
	for i := range centres {
		around := planeAt(&centres[i])
		cell := make([][2]float64, corners)
		for n := range cell {
			sin, cos := math.Sincos(2 * math.Pi * float64(n) / corners)
			cell[n] = [2]float64{reachKM * cos, reachKM * sin}
		}
		for j := range centres {
			x, y := around.place(&centres[j])
			if square := x*x + y*y; square > 0 && square < 4*reachKM*reachKM {
				cell = nearerThan(cell, x, y)
			}
		}
		rings[i] = around.ring(cell)
	}
	return rings
}

// Extents is like Outlines, but each ring covers the whole district: everywhere that its centre is at most extraKM
// further away than the nearest. A ring is found by casting rays from the centre.
func Extents(centres []Centre, extraKM, reachKM float64) [][][2]float64 {
	// The smaller the districts, the fewer corners each needs.
	rays := make([][2]float64, min(180, max(12, 30_000/max(1, len(centres)))))
	for n := range rays {
		rays[n][1], rays[n][0] = math.Sincos(2 * math.Pi * float64(n) / float64(len(rays)))
	}
	rings := make([][][2]float64, len(centres))
	for i := range centres {
		around := planeAt(&centres[i])
		lengths := slices.Repeat([]float64{reachKM}, len(rays))
		longest := reachKM
		for j := range centres {
			x, y := around.place(&centres[j])
			square := x*x + y*y
			if near := 2*longest - extraKM; near <= 0 || square >= near*near {
				continue
			}
			for n, ray := range rays {
				// The ray ends on the hyperbola where the other centre is nearer by just extraKM.
				if towards := ray[0]*x + ray[1]*y - extraKM; towards > 0 {
					lengths[n] = min(lengths[n], (square-extraKM*extraKM)/(2*towards))
				}
			}
			longest = slices.Max(lengths)
		}
		cell := make([][2]float64, len(rays))
		for n, ray := range rays {
			cell[n] = [2]float64{lengths[n] * ray[0], lengths[n] * ray[1]}
		}
		rings[i] = around.ring(cell)
	}
	return rings
}

// plane is a flat projection in kilometres east and north of a centre. It is accurate enough near that centre.
type plane struct{ lon, lat, kmPerLon float64 }

const kmPerDegree = earthKM * math.Pi / 180

func planeAt(c *Centre) plane {
	return plane{c.Lon, c.Lat, max(0.05, math.Cos(c.Lat*math.Pi/180)) * kmPerDegree}
}

func (p plane) place(c *Centre) (x, y float64) {
	east := c.Lon - p.lon
	return (east - 360*math.Round(east/360)) * p.kmPerLon, (c.Lat - p.lat) * kmPerDegree
}

func (p plane) ring(cell [][2]float64) (ring [][2]float64) {
	for _, corner := range append(cell, cell[0]) {
		ring = append(ring, [2]float64{rounded(p.lon+corner[0]/p.kmPerLon, 180), rounded(p.lat+corner[1]/kmPerDegree, 90)})
	}
	return ring
}

func rounded(degrees, most float64) float64 {
	return math.Round(min(most, max(-most, degrees))*1e5) / 1e5
}

// nearerThan clips a convex cell to the half-plane that is nearer to the origin than to the point x, y.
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
