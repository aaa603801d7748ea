package api

import (
	"context"
	"io"
	"math"
	"net/http"
	"strconv"

	"github.com/danielgtaylor/huma/v2"

	"github.com/millrace/millrace/internal/api/respond"
	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/router"
	"github.com/millrace/millrace/internal/api/wire"
	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/tabular"
	"github.com/millrace/millrace/internal/ingest"
	"github.com/millrace/millrace/internal/spotlight"
)

const (
	geoJSONType = "application/geo+json"
	// outlineKM is how far from its centre a district is drawn, where no other is nearer.
	outlineKM = 200
	// placesPerBatch are saved together.
	placesPerBatch = 50_000
)

// CountryCode is the part of an input that names a country. It is exported for huma to see it when embedded.
type CountryCode struct {
	Code string `path:"code" doc:"Its two letters, such as FR."`
}

type district struct {
	ID         string   `json:"id" doc:"That of the place at its centre."`
	Name       string   `json:"name" doc:"The name of the place at its centre."`
	DistanceKM *float64 `json:"distance_km,omitempty" doc:"To its centre, if a position was given."`
}

type districtList struct {
	Districts []district `json:"districts" doc:"A country's districts, or those that a point belongs to."`
}

type featureCollection struct {
	Type     string    `json:"type" doc:"Always FeatureCollection."`
	Features []feature `json:"features" doc:"One for each district."`
}

type feature struct {
	Type       string           `json:"type" doc:"Always Feature."`
	ID         string           `json:"id" doc:"The district's id."`
	Geometry   polygon          `json:"geometry" doc:"Where this district's centre is the nearest, up to 200 km out."`
	Properties districtOnTheMap `json:"properties" doc:"The place at its centre."`
}

type polygon struct {
	Type        string         `json:"type" doc:"Always Polygon."`
	Coordinates [][][2]float64 `json:"coordinates" doc:"One ring of longitudes and latitudes."`
}

type districtOnTheMap struct {
	district
	Lat        float64 `json:"lat" doc:"The latitude of its centre, in degrees."`
	Lon        float64 `json:"lon" doc:"The longitude of its centre, in degrees."`
	Population int64   `json:"population" doc:"How many people live there."`
}

func roundedKM(km float64) float64 { return math.Round(km*1000) / 1000 }

func (s *Server) addDistrictRoutes() {
	rt := spotlightRoute("get-country", "GET", "/countries/{code}", "Read how a country is divided", 0)
	router.Handle(s.Router, rt, s.getCountry)

	rt = spotlightRoute("put-country", "PUT", "/countries/{code}",
		"Say how a country is divided, and move its live entries", memberBytes)
	router.Handle(s.Router, rt, s.putCountry)

	rt = spotlightRoute("put-places", "POST", "/places", "Add or replace places", 0)
	rt.Description = "The body is a GeoNames dump, or CSV with a header, of any length, plain or gzipped."
	rt.RequestBody = &huma.RequestBody{
		Required: true,
		Content:  route.Content("text/csv", &huma.Schema{Type: huma.TypeString}),
	}
	rt.Responses = s.bulkResponses("Every accepted place is on disk.")
	s.HandleRaw(rt, func(w http.ResponseWriter, r *http.Request) error { return s.serveBulk(w, r, s.putPlaces) })

	rt = spotlightRoute("list-districts", "GET", "/districts",
		"List the districts of a position, nearest first, or of a country, largest first", 0)
	country := route.Param("query", "country", huma.TypeString, "Its two letters.")
	country.Required = true
	rt.Parameters = []*huma.Param{
		country,
		route.Param("query", "lat", huma.TypeNumber, "With lon."),
		route.Param("query", "lon", huma.TypeNumber, "With lat."),
		route.Param("query", "format", huma.TypeString, "geojson, as does Accept: application/geo+json."),
	}
	districts := route.JSONReply("The districts.", router.SchemaOf[districtList](s.Router))
	districts.Content[geoJSONType] = &huma.MediaType{Schema: router.SchemaOf[featureCollection](s.Router)}
	rt.Responses = map[string]*huma.Response{"200": districts}
	s.HandleRaw(rt, s.listDistricts)
}

func (s *Server) getCountry(ctx context.Context, in *CountryCode) (*reply[wire.Country], error) {
	code, err := spotlight.CountryCode(in.Code)
	if err != nil {
		return nil, err
	}
	country, err := s.Spotlight.Country(ctx, code)
	return &reply[wire.Country]{wire.Country(country)}, err
}

func (s *Server) putCountry(ctx context.Context, in *struct {
	CountryCode
	Body wire.Country
}) (*reply[wire.Country], error) {
	code, err := spotlight.CountryCode(in.Code)
	if err != nil {
		return nil, err
	}
	country, err := s.Spotlight.PutCountry(ctx, code, spotlight.Country(in.Body))
	return &reply[wire.Country]{wire.Country(country)}, err
}

func (s *Server) putPlaces(ctx context.Context, body io.Reader) (ingest.Result, error) {
	type row = ingest.Row[tabular.Place]
	rows := func(yield func(row, error) bool) {
		for p, err := range tabular.ReadPlaces(body) {
			if !yield(row{Line: p.Line, Value: p, Size: len(p.ID) + len(p.Name), Err: p.Err, Skipped: p.Skipped}, err) {
				return
			}
		}
	}
	save := func(places []tabular.Place) error { return s.Spotlight.PutPlaces(ctx, places) }
	return ingest.InBatches(rows, placesPerBatch, save)
}

func (s *Server) listDistricts(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	code, err := spotlight.CountryCode(query.Get("country"))
	if err != nil {
		return err
	}
	centres, err := s.Spotlight.Centres(r.Context(), code)
	if err != nil {
		return err
	}
	var list districtList
	if query.Has("lat") || query.Has("lon") {
		lat, latErr := strconv.ParseFloat(query.Get("lat"), 64)
		lon, lonErr := strconv.ParseFloat(query.Get("lon"), 64)
		inRange := math.Abs(lat) <= 90 && math.Abs(lon) <= 180
		if latErr != nil || lonErr != nil || !inRange {
			return fault.New(fault.Invalid, "invalid_request",
				"Write lat from -90 to 90 and lon from -180 to 180, with a decimal point, or leave out both.")
		}
		found, err := s.Spotlight.Districts(r.Context(), code, lat, lon)
		if err != nil {
			return err
		}
		for _, d := range found {
			list.Districts = append(list.Districts, district{d.ID, d.Name, new(roundedKM(d.DistanceKM))})
		}
	} else {
		for _, c := range centres {
			list.Districts = append(list.Districts, district{ID: c.ID, Name: c.Name})
		}
	}

	switch name := query.Get("format"); {
	case name == "geojson" || name == "" && r.Header.Get("Accept") == geoJSONType:
		w.Header().Set("Content-Type", geoJSONType)
		_ = respond.Marshal(w, geoJSONOf(list.Districts, centres)) // the client has gone
	case name == "" || name == "native":
		respond.JSON(w, list)
	default:
		return fault.New(fault.Malformed, "unknown_format", "There is no format %s. Use native or geojson.", input.Quote(name))
	}
	return nil
}

func geoJSONOf(districts []district, centres []spotlight.Centre) featureCollection {
	index := map[string]int{}
	rings := spotlight.Outlines(centres, outlineKM)
	for i, c := range centres {
		index[c.ID] = i
	}
	all := featureCollection{Type: "FeatureCollection"}
	for _, d := range districts {
		if i, drawn := index[d.ID]; drawn {
			c := centres[i]
			all.Features = append(all.Features, feature{
				Type:       "Feature",
				ID:         d.ID,
				Geometry:   polygon{Type: "Polygon", Coordinates: rings[i : i+1]},
				Properties: districtOnTheMap{district: d, Lat: c.Lat, Lon: c.Lon, Population: c.Population},
			})
		}
	}
	return all
}
