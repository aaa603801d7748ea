package input

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEverySpellingWithOneMeaningIsRead(t *testing.T) {
	for _, text := range []string{
		"2024-03-14T10:00", "2024-03-14t10:00:00z", "2024/3/14 10:00:00", "2024-03-14 12:00:00 +02", "2024-03-14T15:30:00+0530",
		"2024-03-14 10:00:00,000 UTC", "20240314T100000Z", "1710410400", "1710410400000", "2024年3月14日 10:00",
		"Thu, 14 Mar 2024 19:00:00+0900", "Thu, 14 Mar 2024 12:00:00 MEST", "Thu, 14 Mar 2024 19:00:00 JST",
		"Thu, 14 Mar 2024 20:00:00 AEST", "Thu, 14 Mar 2024 18:00:00 GMT+8", "Thurs,14 March 24 05:00 EST",
		"Thu Mar 14 10:00:00 +0000 2024", "Thu Mar 14 03:00:00 PDT 2024", "Thursday, 14-Mar-24 10:00:00 GMT",
		"Thu Mar 14 2024 18:00:00 GMT+0800 (China Standard Time)", "March 14th, 2024 at 10:00 a.m.", "3/14/2024 7:00\u202fPM KST",
		"14/03/2024 - 10:00", "14.3.2024 11:00 MEZ", "Do, 14 Mär 2024 11:00:00 +0100", "jeu., 14 mars 2024 10:00:00 GMT",
		"Thu, 14 Mar 2024 04:00:00 CST -0600",
	} {
		got, err := ReadTime(text)
		require.NoError(t, err, text)
		assert.Equal(t, "2024-03-14T10:00:00Z", got.UTC().Format(time.RFC3339Nano), text)
	}
	for text, want := range map[string]string{
		"26 Sept 2005": "2005-09-26T00:00:00Z", "01.02.2026": "2026-02-01T00:00:00Z", "mar, 02 ene 2024": "2024-01-02T00:00:00Z",
		"2024-03-14 12:05 AM": "2024-03-14T00:05:00Z", "2024-03-14 10:00:00.25": "2024-03-14T10:00:00.25Z",
	} {
		got, err := ReadTime(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, got.Format(time.RFC3339Nano), text)
	}
}

func TestATimeInDoubtSaysWhy(t *testing.T) {
	for text, want := range map[string]error{
		"01/02/2026": ErrDayOrMonth, "01-02-2026 10:00": ErrDayOrMonth, "1/2/26": ErrNotATime, "yesterday": ErrNotATime,
		"2024-02-30": ErrNotATime, "2024-03-14 25:00": ErrNotATime, "14 jui 2024": ErrNotATime, "20260131": ErrNotATime,
		"2024-03-14 10:00 +9900": ErrNotATime, "14 Mar 2024 10:00 Europe/Paris": ErrNotATime,
		"14 Mar 2024 10:00 IST": &ZoneError{"IST", 330 * time.Minute}, "14 Mar 2024 10:00 XYZ": &ZoneError{Name: "XYZ"},
	} {
		_, err := ReadTime(text)
		assert.Equal(t, want, err, text)
		_, ok := ParseTime(text)
		assert.False(t, ok, text)
	}
}

func FuzzReadTime(f *testing.F) {
	f.Add("Thu, 14 Mar 2024 18:00:00.5 pm GMT+8 (x)", uint32(1710410400), int8(-7))
	f.Fuzz(func(t *testing.T, anything string, seconds uint32, quarters int8) {
		_, _ = ReadTime(anything)
		want := time.Unix(int64(seconds), 0).In(time.FixedZone("", int(quarters%56)*900))
		for _, layout := range []string{time.RFC1123Z, time.RubyDate, "January 2, 2006 3:04:05 PM -07:00"} {
			got, err := ReadTime(want.Format(layout))
			require.NoError(t, err)
			require.True(t, want.Equal(got), want.Format(layout))
		}
	})
}
