package clause

import "math"

const (
	earthRadiusKM = 6371.0088
	radians       = math.Pi / 180
)

// Box is an area between two meridians and two parallels, in degrees. It
// crosses the date line when West is greater than East. A point is a box of no size.
type Box struct {
	West, South, East, North float64
}

// Width returns the box's extent in degrees of longitude.
func (b Box) Width() float64 {
	if b.West > b.East {
		return b.East - b.West + 360
	}
	return b.East - b.West
}

// Region is a box or, if it has a radius, a circle about the box's south-west corner.
type Region struct {
	Box
	RadiusKM float64
}

// Contains reports whether all of b lies inside r.
func (r Region) Contains(b Box) bool {
	if r.RadiusKM > 0 {
		return r.reaches(b.South, b.West) &&
			(b.South == b.North && b.West == b.East ||
				r.reaches(b.South, b.East) && r.reaches(b.North, b.West) && r.reaches(b.North, b.East))
	}
	offset := math.Mod(b.West-r.West+360, 360)
	const rounding = 1e-10
	return r.South <= b.South && b.North <= r.North && (r.Width() == 360 || offset+b.Width() <= r.Width()+rounding)
}

// reaches applies the haversine formula.
func (r Region) reaches(lat, lon float64) bool {
	up := math.Sin((lat - r.South) * radians / 2)
	across := math.Sin((lon - r.West) * radians / 2)
	h := up*up + math.Cos(lat*radians)*math.Cos(r.South*radians)*across*across
	return 2*earthRadiusKM*math.Asin(math.Sqrt(min(h, 1))) <= r.RadiusKM
}

// Bounds returns a box around r.
func (r Region) Bounds() Box {
	if r.RadiusKM == 0 {
		return r.Box
	}
	angle := r.RadiusKM / earthRadiusKM
	south := r.South - angle/radians
	north := r.South + angle/radians
	if south <= -90 || north >= 90 {
		return Box{-180, max(south, -90), 180, min(north, 90)}
	}
	half := math.Asin(min(math.Sin(angle)/math.Cos(r.South*radians), 1)) / radians
	return Box{math.Remainder(r.West-half, 360), south, math.Remainder(r.West+half, 360), north}
}
