// Package report pictures tables and findings, on a page of HTML that needs nothing
// else, or as PNG, SVG and PDF. All text that it is given stays text.
package report

import (
	"bytes"
	_ "embed" // for the template
	"encoding/base64"
	"errors"
	"fmt"
	"html/template"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"example.org/costogo/internal/atomicfile"
	"example.org/costogo/internal/chart"
)

// A Page is a whole report.
type Page struct {
	Title    string
	Verdict  Text // the conclusion, shown first
	Sections []Section
}

// A Section shows its fields in this order. One with nothing but a title is left out.
type Section struct {
	Title      string
	Paragraphs []string
	Header     []string
	Rows       [][]Text // without a Header, the first cell labels its row
	Pictures   []Picture
	Code       string
}

// A Text is words with a [Tone].
type Text struct {
	Words string
	Tone  Tone
}

// A Tone colours a text as good, doubtful or bad.
type Tone string

// The tones besides the plain one, "".
const (
	Good     Tone = "good"
	Doubtful Tone = "doubtful"
	Bad      Tone = "bad"
)

// Row makes a row of plain cells.
func Row(cells ...string) []Text {
	row := make([]Text, len(cells))
	for i, words := range cells {
		row[i].Words = words
	}
	return row
}

// A Picture is one plot.
type Picture struct {
	Name  string // of its file, without the extension
	Panel chart.Panel
}

// PictureFormats are those in which pictures can be saved.
var PictureFormats = []string{"png", "svg", "pdf"}

// CheckName returns an error unless a path's extension is one that [Page.Save] knows.
func CheckName(path string) error {
	if f := format(path); f != "html" && !slices.Contains(PictureFormats, f) {
		return fmt.Errorf("cannot tell what to write to %s: end its name in .html, .png, .svg or .pdf", path)
	}
	return nil
}

func format(path string) string { return strings.ToLower(strings.TrimPrefix(filepath.Ext(path), ".")) }

// Save writes the page as HTML, or all its pictures on one sheet, as the path's extension says.
func (p *Page) Save(path string) error {
	if err := CheckName(path); err != nil {
		return err
	}
	if format(path) != "html" {
		sheet := chart.Figure{Title: p.Title}
		for _, picture := range p.pictures() {
			sheet.Panels = append(sheet.Panels, picture.Panel)
		}
		sheet.Columns = min(len(sheet.Panels), 3)
		if sheet.Columns == 0 {
			return fmt.Errorf("there is no picture to put in %s: ask for HTML", path)
		}
		return sheet.Save(path)
	}
	var page bytes.Buffer
	if err := p.writeHTML(&page); err != nil {
		return err
	}
	return atomicfile.Write(path, page.Bytes())
}

// SavePictures writes each picture to a file of its own in the folder, which it makes.
func (p *Page) SavePictures(folder, format string) (paths []string, err error) {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return nil, err
	}
	for _, picture := range p.pictures() {
		paths = append(paths, filepath.Join(folder, strings.ReplaceAll(picture.Name, "/", "_")+"."+format))
	}
	return paths, drawEach(p.pictures(), func(i int, figure chart.Figure) error { return figure.Save(paths[i]) })
}

func (p *Page) pictures() (all []Picture) {
	for _, s := range p.Sections {
		all = append(all, s.Pictures...)
	}
	return all
}

// drawEach calls draw for each picture, on all cores.
func drawEach(pictures []Picture, draw func(i int, figure chart.Figure) error) error {
	var group sync.WaitGroup
	errs := make([]error, len(pictures))
	workers := runtime.GOMAXPROCS(0)
	for first := range workers {
		group.Go(func() {
			for i := first; i < len(pictures); i += workers {
				errs[i] = draw(i, chart.Figure{Panels: []chart.Panel{pictures[i].Panel}})
			}
		})
	}
	group.Wait()
	return errors.Join(errs...)
}

//go:embed page.html
var layout string

// Wrote reports whether the file at path is a page that this package wrote.
func Wrote(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	head, _ := io.ReadAll(io.LimitReader(f, 200))
	return bytes.Contains(head, []byte(`<meta name="generator" content="costogo">`))
}

func (p *Page) writeHTML(w io.Writer) error {
	pictures := p.pictures()
	sources := make([]template.URL, len(pictures))
	if err := drawEach(pictures, func(i int, figure chart.Figure) error {
		var png bytes.Buffer
		err := figure.Write(&png, "png")
		sources[i] = template.URL("data:image/png;base64," + base64.StdEncoding.EncodeToString(png.Bytes()))
		return err
	}); err != nil {
		return err
	}
	next := func() (source template.URL) { // the template meets the pictures in their order
		source, sources = sources[0], sources[1:]
		return source
	}
	return template.Must(template.New("page").Funcs(template.FuncMap{"nextSource": next}).Parse(layout)).Execute(w, p)
}
