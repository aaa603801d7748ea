package api

import (
	"context"

	"github.com/millrace/millrace/internal/api/router"
	"github.com/millrace/millrace/internal/api/wire"
	"github.com/millrace/millrace/internal/spotlight"
)

type countryList struct {
	Countries []wire.KnownCountry `json:"countries" doc:"Those that have places or blocks."`
}

type districtPreview struct {
	Settings  wire.Country        `json:"settings" doc:"Those that were used. PUT them to the country to save them."`
	Districts []previewedDistrict `json:"districts" doc:"Largest first."`
	Places    [][2]float64        `json:"places" doc:"The [lon, lat] of the country's 3,000 largest places."`
}

type previewedDistrict struct {
	ID         string       `json:"id" doc:"The id of the place at its centre."`
	Name       string       `json:"name" doc:"That place's name."`
	Lat        float64      `json:"lat" doc:"Its latitude, in degrees."`
	Lon        float64      `json:"lon" doc:"Its longitude, in degrees."`
	Population int64        `json:"population" doc:"How many people live there."`
	Outline    [][2]float64 `json:"outline" doc:"A ring of [lon, lat] around where this centre is the nearest, up to 1,000 km out."`
	Extent     [][2]float64 `json:"extent" doc:"The same for all who belong to the district, by extra_km too."`
}

type blockList struct {
	Blocks []wire.LiveBlock `json:"blocks" doc:"Those that show anyone, largest district first."`
	Total  int              `json:"total" doc:"How many there are without the limit."`
	Slots  int              `json:"slots" doc:"The photos that a block holds."`
}

func (s *Server) addSpotlightInsightRoutes() {
	rt := insightRoute("list-countries", "GET", "/countries", "List the countries that have places or spotlight entries", "")
	router.Handle(s.Router, rt, s.listCountries)

	rt = insightRoute("preview-districts", "GET", "/countries/{code}/districts",
		"Draw a country's districts as other settings would make them", "It saves nothing.")
	router.Handle(s.Router, rt, s.previewDistricts)

	rt = insightRoute("list-live-blocks", "GET", "/countries/{code}/blocks",
		"Read what a country's blocks show now", "It counts no view.")
	router.Handle(s.Router, rt, s.listBlocks)
}

func (s *Server) listCountries(ctx context.Context, _ *struct{}) (*reply[countryList], error) {
	countries, err := s.Spotlight.Countries(ctx)
	list := wire.Map(countries, func(c spotlight.KnownCountry) wire.KnownCountry { return wire.KnownCountry(c) })
	return &reply[countryList]{countryList{list}}, err
}

func (s *Server) previewDistricts(ctx context.Context, in *struct {
	CountryCode
	MinPopulation int64   `query:"min_population" minimum:"-1" default:"-1" doc:"With -1, the saved one."`
	ExtraKM       float64 `query:"extra_km" minimum:"-1" maximum:"20000" default:"-1" doc:"With -1, the saved one."`
}) (*reply[districtPreview], error) {
	const mostKM = 1000
	code, err := spotlight.CountryCode(in.Code)
	if err != nil {
		return nil, err
	}
	var trial spotlight.Country
	if in.MinPopulation >= 0 {
		trial.MinPopulation = &in.MinPopulation
	}
	if in.ExtraKM >= 0 {
		trial.ExtraKM = &in.ExtraKM
	}
	survey, err := s.Spotlight.Preview(ctx, code, trial)
	if err != nil {
		return nil, err
	}
	preview := districtPreview{Settings: wire.Country(survey.Country), Places: survey.Places}
	outlines := spotlight.Outlines(survey.Centres, mostKM)
	extents := spotlight.Extents(survey.Centres, *survey.ExtraKM, mostKM)
	for i, c := range survey.Centres {
		preview.Districts = append(preview.Districts, previewedDistrict{
			ID:         c.ID,
			Name:       c.Name,
			Lat:        c.Lat,
			Lon:        c.Lon,
			Population: c.Population,
			Outline:    outlines[i],
			Extent:     extents[i],
		})
	}
	return &reply[districtPreview]{preview}, nil
}

func (s *Server) listBlocks(ctx context.Context, in *struct {
	CountryCode
	District string `query:"district" doc:"The id of the only district to look at."`
	InsightLimit
}) (*reply[blockList], error) {
	code, err := spotlight.CountryCode(in.Code)
	if err != nil {
		return nil, err
	}
	blocks, total, err := s.Spotlight.LiveBlocks(ctx, code, in.District, in.Limit)
	list := blockList{Blocks: wire.Map(blocks, wire.LiveBlockOf), Total: total, Slots: s.Spotlight.Settings().Slots}
	return &reply[blockList]{list}, err
}
