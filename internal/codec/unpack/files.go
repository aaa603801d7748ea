package unpack

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/ulikunitz/xz"
)

// The limits of Files.
const (
	// fileWindowBytes is the most that zstd --long can use.
	fileWindowBytes = 2 << 30
	// maxLayers allows for gzipped files in a tar.gz in a zip. It stops an archive that contains itself.
	maxLayers = 4
)

// Visitor receives the files of an archive.
type Visitor struct {
	// Wants says whether to read the file with this path. Folders, hidden files and documents such as a readme are never
	// offered.
	Wants func(name string) bool
	// Read takes a file's plain contents. Its name is empty if it is not in an archive.
	Read func(name string, contents io.Reader) error
}

// Seekable is a file that can be read at any offset, which spares a zip file a temporary copy.
type Seekable interface {
	io.ReaderAt
	// Size is negative if it is unknown, as a pipe's is.
	Size() int64
}

// Files passes v the contents of r. That may be plain, compressed with gzip, zstd, bzip2 or xz, or a tar or zip
// archive of such files. Those of a zip file come in the order of their names. Nothing is written under those names.
func Files(r io.Reader, v Visitor) error {
	w := walker{Visitor: v}
	err := w.open("", r, 0)
	if err == nil && w.read == 0 {
		return errors.New("the archive holds no file of the kind that this command reads")
	}
	return err
}

type walker struct {
	Visitor
	read int
}

func (w *walker) open(name string, r io.Reader, layers int) error {
	buffered := bufio.NewReader(r)
	kind, err := sniff(buffered)
	switch {
	case err != nil:
		return err
	case kind == "":
		w.read++
		return w.Read(name, buffered)
	case layers == maxLayers:
		return fmt.Errorf("it is packed in more than the limit of %d layers", maxLayers)
	case kind == tarred:
		return w.openTar(tar.NewReader(buffered), layers+1)
	case kind == zipped:
		if file, ok := r.(Seekable); ok && file.Size() >= 0 {
			return w.openZip(file, file.Size(), layers+1)
		}
		return w.openZipStream(buffered, layers+1)
	}
	var contents io.Reader
	if kind == xzipped {
		contents, err = xz.NewReader(buffered)
	} else {
		contents, err = decompress(kind, buffered, fileWindowBytes)
	}
	if err != nil {
		return err
	}
	return w.open(name, contents, layers+1)
}

func (w *walker) openTar(archive *tar.Reader, layers int) error {
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if header.Typeflag == tar.TypeReg && w.wants(header.Name) {
			if err := w.open(header.Name, archive, layers); err != nil {
				return err
			}
		}
	}
}

// openZipStream copies a zip file to disk, since its directory is at its end.
func (w *walker) openZipStream(r io.Reader, layers int) error {
	file, err := os.CreateTemp("", "millrace-*.zip")
	if err != nil {
		return err
	}
	size, err := io.Copy(file, r)
	if err == nil {
		err = w.openZip(file, size, layers)
	}
	return errors.Join(err, file.Close(), os.Remove(file.Name()))
}

func (w *walker) openZip(r io.ReaderAt, size int64, layers int) error {
	archive, err := zip.NewReader(r, size)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(archive.File, marksOfficeFile) {
		return errors.New("this is a workbook or a document; save it as CSV or as plain text")
	}
	slices.SortFunc(archive.File, func(a, b *zip.File) int { return cmp.Compare(a.Name, b.Name) })
	for _, file := range archive.File {
		if !file.Mode().IsRegular() || !w.wants(file.Name) {
			continue
		}
		const encrypted = 1
		if file.Flags&encrypted != 0 {
			return errors.New("the zip file has a password; unpack it first")
		}
		contents, err := file.Open()
		if err != nil {
			return err
		}
		if err := cmp.Or(w.open(file.Name, contents, layers), contents.Close()); err != nil {
			return err
		}
	}
	return nil
}

// marksOfficeFile knows the files of Office and of OpenDocument, which are zip files too.
func marksOfficeFile(file *zip.File) bool {
	return file.Name == "[Content_Types].xml" || file.Name == "mimetype"
}

// notData are the extensions of the pictures, pages and documents that exports hold beside their data.
var notData = strings.Fields(`.jpg .jpeg .png .gif .webp .avif .heic .svg .ico .mp4 .mov .webm .m4v .mp3 .m4a .ogg .oga
	.opus .wav .flac .html .htm .css .woff .woff2 .ttf .eot .pdf .md`)

func (w *walker) wants(name string) bool {
	base := strings.ToLower(path.Base(name))
	stem := strings.TrimSuffix(base, path.Ext(base))
	// macOS adds a hidden twin of every file.
	if strings.HasPrefix(base, ".") || stem == "readme" || stem == "license" || slices.Contains(notData, path.Ext(base)) {
		return false
	}
	return w.Wants == nil || w.Wants(name)
}
