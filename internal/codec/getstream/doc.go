// Package getstream turns GetStream's import files into lines that Millrace imports, and says what it leaves behind.
//
// It reads the envelopes of version 3, {"type","data"}, the instructions of version 2, and version 2's activities as
// its API returns them. Who may see an activity depends on feeds that may be declared after it, so a [Converter] takes
// two passes: [Converter.Read] over every line, and then [Converter.Convert] over the records, a [Phase] at a time.
//
// Nothing becomes more public than it was. What Millrace cannot restrict in the same way is left out.
package getstream
