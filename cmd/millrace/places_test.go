package main

import (
	"archive/zip"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/client"
)

func TestImportingPlaces(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	server := startServer(t, t.TempDir())
	sh.use(server)
	var zipped strings.Builder
	archive := zip.NewWriter(&zipped)
	for name, text := range map[string]string{
		"readme.txt": "About this dump",
		"FR.txt": "1\tLyon\t\t\t45.75\t4.85\tP\tPPL\tFR\t\t\t\t\t\t520000\t\t\t\t\n" +
			"2\tA lake\t\t\t45.8\t4.9\tH\tLK\tFR\t\t\t\t\t\t0\t\t\t\t\n",
	} {
		file, err := archive.Create(name)
		require.NoError(t, err)
		_, err = io.WriteString(file, text)
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	sh.write("FR.zip", zipped.String())
	sh.write("more.csv", "City;Country;Lat;Lon;Population\r\nNowhere;FR;100;0;1\r\nLille, Nord;fr;50,63;3,06;236 000\r\n")

	got := sh.run("", "import", "places", "FR.zip", "more.csv")
	assert.Zero(t, got.code)
	assert.JSONEq(t, `{"accepted":2,"repeats":0,"skipped":1,"rejected":1}`, got.stdout)
	assert.Contains(t, got.stderr, "more.csv: line 2: the latitude")
	for position, name := range map[string]string{"lat=45&lon=5": "Lyon", "lat=50&lon=3": "Lille, Nord"} {
		reply, err := client.Call[struct{ Districts []struct{ Name string } }](t.Context(), server.Client, http.MethodGet,
			"/v1/spotlight/districts?country=FR&"+position, nil)
		require.NoError(t, err)
		require.Len(t, reply.Districts, 1)
		assert.Equal(t, name, reply.Districts[0].Name)
	}
	assert.Equal(t, 1, sh.run("", "import", "places", "--strict", "more.csv").code)
	sh.write("cut.zip", zipped.String()[:50])
	assert.Contains(t, sh.run("", "import", "places", "cut.zip").stderr, "not a valid zip file")
}
