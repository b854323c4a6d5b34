package tablefile

import (
	"errors"
	"hash/crc32"
	"math"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"example.org/costogo/internal/hdf5"
	"example.org/costogo/solver"
)

// program marks the files that this package writes.
const program = "costogo"

// texts are the root's attributes of text, whose CRC-32 in this order is its attribute "checksum":
// HDF5 itself guards no attribute that is too long for the root's header.
type texts struct{ name, version, problem, overrides, settings, details string }

type namedText struct {
	name string
	text *string
}

func (t *texts) all() []namedText {
	return []namedText{
		{"name", &t.name}, {"program_version", &t.version}, {"problem", &t.problem},
		{"overrides", &t.overrides}, {"settings", &t.settings}, {"details", &t.details},
	}
}

func (t *texts) checksum() uint32 {
	var sum uint32
	for _, a := range t.all() {
		sum = crc32.Update(sum, crc32.IEEETable, []byte(*a.text))
	}
	return sum
}

func writeAttributes(f *hdf5.File, s *solver.Solution, o Origin) error {
	t := texts{name: s.Problem.Name, version: o.Version, problem: o.Text}
	converged := int64(0)
	if s.Converged {
		converged = 1
	}
	errs := []error{
		encode(&t.overrides, o.Overrides),
		encode(&t.settings, newSettings(o.Settings)),
		encode(&t.details, newDetails(s)),
		f.SetText(hdf5.Root, "program", program),
		hdf5.SetNumbers(f, hdf5.Root, "format_version", int64(FormatVersion)),
		hdf5.SetNumbers(f, hdf5.Root, "converged", converged),
		hdf5.SetNumbers(f, hdf5.Root, "residual", s.Residual),
		hdf5.SetNumbers(f, hdf5.Root, "error_bar", s.Error.Total),
		hdf5.SetNumbers(f, hdf5.Root, "checksum", int64(t.checksum())),
	}
	for _, a := range t.all() {
		errs = append(errs, f.SetText(hdf5.Root, a.name, *a.text))
	}
	return errors.Join(errs...)
}

// readAttributes returns a solution that lacks its functions, grids, tables and history.
func readAttributes(f *hdf5.File) (*solver.Solution, Origin, error) {
	var t texts
	sum, err := f.Number(hdf5.Root, "checksum")
	for _, a := range t.all() {
		if err == nil {
			*a.text, err = f.Text(hdf5.Root, a.name)
		}
	}
	if err != nil {
		return nil, Origin{}, err
	}
	if sum != float64(t.checksum()) {
		return nil, Origin{}, errors.New("its attributes do not match their checksum")
	}
	var (
		d     details
		asked settings
	)
	o := Origin{Text: t.problem, Version: t.version}
	err = errors.Join(decode(t.overrides, &o.Overrides), decode(t.settings, &asked), decode(t.details, &d))
	o.Settings = asked.restore()
	return d.restore(t.name), o, err
}

// encode writes v as JSON, with the strings "+Inf", "-Inf" and "NaN" for the numbers that JSON lacks.
func encode[T any](text *string, v T) error {
	data, err := json.Marshal(v, json.Deterministic(true), json.FormatNilSliceAsNull(true), jsontext.AllowInvalidUTF8(true),
		json.WithMarshalers(json.MarshalToFunc(func(e *jsontext.Encoder, x float64) error {
			if math.IsNaN(x) || math.IsInf(x, 0) {
				return e.WriteToken(jsontext.String(strconv.FormatFloat(x, 'g', -1, 64)))
			}
			return e.WriteToken(jsontext.Float(x))
		})))
	*text = string(data)
	return err
}

func decode[T any](text string, v *T) error { return json.Unmarshal([]byte(text), v, decoding()) }

func decoding() json.Options {
	return json.JoinOptions(json.MatchCaseInsensitiveNames(true),
		json.WithUnmarshalers(json.UnmarshalFromFunc(func(d *jsontext.Decoder, x *float64) error {
			token, err := d.ReadToken()
			if err == nil {
				*x, err = strconv.ParseFloat(token.String(), 64)
			}
			return err
		})))
}
