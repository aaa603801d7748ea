package native

import (
	"slices"

	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/post"
)

func (d *Decoder) point() *post.Point {
	given := d.in.Kind() != 'n'
	var lat, lon *float64
	for name := range d.in.Fields {
		switch name {
		case "lat", "latitude":
			lat = d.in.Number(-90, 90)
		case "lon", "lng", "longitude":
			lon = d.in.Number(-180, 180)
		default:
			d.passOver("geo.", name)
		}
	}
	if lat != nil && lon != nil {
		return &post.Point{Lat: *lat, Lon: *lon}
	}
	if given {
		d.in.Failf(`needs both "lat" and "lon"`)
	}
	return nil
}

func (d *Decoder) place() *post.Place {
	var p post.Place
	if d.in.Kind() == '"' {
		p.Name = d.in.Text()
	} else {
		d.placeFields(&p)
	}
	if p == (post.Place{}) {
		return nil
	}
	return &p
}

func (d *Decoder) placeFields(p *post.Place) {
	for name := range d.in.Fields {
		switch name {
		case "id":
			p.ID = d.in.Name()
		case "name":
			p.Name = d.in.Text()
		case "full_name":
			p.FullName = d.in.Text()
		case "country", "country_code":
			if country := d.in.Text(); len(country) == 2 || p.Country == "" {
				p.Country = country
			}
		case "bbox":
			p.BBox = d.box()
		default:
			d.passOver("place.", name)
		}
	}
}

func (d *Decoder) box() *[4]float64 {
	edges := input.List(&d.in, func() *float64 { return d.in.Number(-180, 180) })
	if edges == nil {
		return nil
	}
	if len(edges) != 4 || slices.Contains(edges, nil) || *edges[1] < -90 || *edges[1] > *edges[3] || *edges[3] > 90 {
		d.in.Failf("must be [west, south, east, north]")
		return nil
	}
	return &[4]float64{*edges[0], *edges[1], *edges[2], *edges[3]}
}
