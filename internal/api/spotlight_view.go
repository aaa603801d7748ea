package api

import (
	"net/http"
	"strconv"

	"github.com/danielgtaylor/huma/v2"

	"github.com/millrace/millrace/internal/api/route"
	"github.com/millrace/millrace/internal/api/router"
	"github.com/millrace/millrace/internal/api/wire"
	"github.com/millrace/millrace/internal/base/fault"
	"github.com/millrace/millrace/internal/codec/input"
)

// spotlightView describes what getView writes.
type spotlightView struct {
	District district    `json:"district" doc:"The nearest."`
	Slots    int         `json:"slots" doc:"The photos that a block holds."`
	Refresh  float64     `json:"refresh_seconds" doc:"The block shifts no more often than this."`
	AsOf     string      `json:"as_of" doc:"When the view was made."`
	Entries  []wire.Face `json:"entries" doc:"First place first."`
}

func (s *Server) addViewRoute() {
	rt := spotlightRoute("get-view", "GET", "/views/{user}", "Read the block that a member sees", 0)
	since := route.Param("query", "since", huma.TypeString,
		"The as_of of the read before. Entries that were showing then count no further view.")
	rt.Parameters = []*huma.Param{userParam(), since}
	block := route.JSONReply("The block.", router.SchemaOf[spotlightView](s.Router))
	rt.Responses = map[string]*huma.Response{"200": block}
	rt.ForUser = true
	rt.Token = route.ReadsOwn
	s.HandleRaw(rt, s.getView)
}

// getView writes its JSON by hand, since every page view of every member calls it.
func (s *Server) getView(w http.ResponseWriter, r *http.Request) error {
	user, err := s.livingUser(r)
	if err != nil {
		return err
	}
	var since int64
	if text := r.URL.Query().Get("since"); text != "" {
		if since, err = strconv.ParseInt(text, 10, 64); err != nil {
			return fault.New(fault.Malformed, "invalid_request", `Send the "as_of" of an earlier reply as since, unchanged.`)
		}
	}
	var space [16]string
	view, err := s.Spotlight.View(r.Context(), user, since, space[:])
	if err != nil {
		return err
	}
	buffer := pageBuffers.Get().(*[]byte)
	defer pageBuffers.Put(buffer)
	out := append((*buffer)[:0], `{"district":{"id":`...)
	out = input.AppendString(out, view.District.ID)
	out = append(out, `,"name":`...)
	out = input.AppendString(out, view.District.Name)
	out = append(out, `,"distance_km":`...)
	out = strconv.AppendFloat(out, roundedKM(view.District.DistanceKM), 'f', -1, 64)
	out = append(out, `},"slots":`...)
	out = strconv.AppendInt(out, int64(view.Settings.Slots), 10)
	out = append(out, `,"refresh_seconds":`...)
	out = strconv.AppendFloat(out, view.Settings.MinInterval, 'f', -1, 64)
	out = append(out, `,"as_of":"`...)
	out = strconv.AppendInt(out, view.AsOf, 10)
	out = append(out, `","entries":[`...)
	for i, face := range view.Faces {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(out, face...)
	}
	*buffer = append(out, "]}\n"...)
	header := w.Header()
	header["Content-Type"] = []string{"application/json"}
	header["Cache-Control"] = []string{"no-store"}
	header["Content-Length"] = []string{strconv.Itoa(len(*buffer))}
	_, _ = w.Write(*buffer) // the client has gone
	return nil
}
