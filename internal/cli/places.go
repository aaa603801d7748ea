package cli

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/millrace/millrace/client"
	"github.com/millrace/millrace/internal/codec/input"
	"github.com/millrace/millrace/internal/codec/recordio"
	"github.com/millrace/millrace/internal/codec/tabular"
)

// placesInRequest is large, as each request has the server redraw the districts of the countries in it.
const placesInRequest = 100_000

// ImportPlaces sends files of places to a server.
type ImportPlaces struct {
	Files  []string
	Strict bool
}

// Run carries out the command, and prints the totals.
func (i ImportPlaces) Run(ctx context.Context, t Terminal, c client.Client) error {
	u := &upload{
		client: c,
		path:   client.Path("spotlight", "places"),
		header: tabular.AppendPlacesHeader(nil),
		noun:   "place",
		lines:  placesInRequest,
	}
	return u.run(ctx, t, i.Files, i.Strict, u.sendPlaceFile)
}

func (u *upload) sendPlaceFile(ctx context.Context) error {
	if u.in.file == nil || !strings.EqualFold(path.Ext(u.in.name), ".zip") {
		return u.sendPlaces(ctx, u.in)
	}
	info, err := u.in.file.Stat()
	if err != nil {
		return err
	}
	name, found := u.in.name, false
	archive, err := zip.NewReader(u.in, info.Size())
	if err != nil {
		return fmt.Errorf("reading %s: %w", name, err)
	}
	for _, file := range archive.File {
		// GeoNames adds a readme to each country's file, and macOS a hidden twin to every file.
		base := strings.ToLower(path.Base(file.Name))
		if file.FileInfo().IsDir() || strings.HasPrefix(base, "readme") || strings.HasPrefix(base, ".") {
			continue
		}
		u.in.name = name + ": " + input.Quote(file.Name)
		found = true
		text, err := file.Open()
		if err != nil {
			return fmt.Errorf("reading %s: %w", u.in.name, err)
		}
		if err := errors.Join(u.sendPlaces(ctx, text), text.Close()); err != nil {
			return err
		}
	}
	if !found {
		return fmt.Errorf("%s holds no file of places", name)
	}
	return nil
}

// sendPlaces sends only what the server keeps, which is a small part of a dump.
func (u *upload) sendPlaces(ctx context.Context, r io.Reader) error {
	var records []recordio.Record
	for place, err := range tabular.ReadPlaces(r) {
		switch {
		case err != nil:
			return errors.Join(u.sendAll(ctx, records), fmt.Errorf("reading %s: %w", u.in.name, err))
		case ctx.Err() != nil:
			return ctx.Err()
		case place.Skipped:
			u.totals.Skipped++
		case place.Err != nil:
			u.totals.Rejected++
			u.in.report(place.Line, place.Err.Error())
		default:
			records = append(records, recordio.Record{
				Line: place.Line,
				Data: bytes.TrimSuffix(tabular.AppendPlace(nil, place), []byte("\n")),
			})
		}
		if len(records) == placesInRequest {
			if err := u.sendAll(ctx, records); err != nil {
				return err
			}
			records = records[:0]
		}
	}
	return u.sendAll(ctx, records)
}

// ReadAt lets a zip file be read with progress.
func (in *inputFile) ReadAt(p []byte, offset int64) (int, error) {
	n, err := in.file.ReadAt(p, offset)
	in.progress.add(n)
	return n, err
}
