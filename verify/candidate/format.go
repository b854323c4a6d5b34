package candidate

import (
	"bytes"
	"errors"
	"path/filepath"
	"slices"
	"strings"
)

// The magic numbers of the supported formats.
const (
	magicNPY    = "\x93NUMPY"
	magicZip    = "PK\x03\x04"
	magicHDF5   = "\x89HDF"
	magicMATLAB = "MATLAB 7.3"
)

// sniffed is the number of bytes that tell a file's format.
const sniffed = 512

const (
	fromOctave = "from Octave, write a CSV file whose first line names the columns"
	asProgram  = `load it in a program that answers states, and put that program's command after "--"`
)

// foreignFormats are common formats that are not supported, each with advice on converting it.
var foreignFormats = []struct {
	magics, extensions []string
	why                string
}{
	{magics: []string{"MATLAB 5"}, why: "this is a MAT-file of version 7 or older, which is not read: " +
		"from MATLAB, save it with -v7.3; from SciPy, use numpy.savez in place of savemat; " + fromOctave},
	{magics: []string{"Octave-1-", "# Created by Octave"}, why: "this is in Octave's own format, which is not read: " + fromOctave},
	{magics: []string{"\x1f\x8b"}, why: "this file is compressed with gzip: unpack it first, with gunzip"},
	{magics: []string{"BZh9", "\xfd7zXZ", "\x28\xb5\x2f\xfd"}, why: "this file is compressed with bzip2, xz or zstd: unpack it first"},
	{magics: []string{"CDF\x01", "CDF\x02", "CDF\x05"}, why: `this is netCDF 3, which is not read: save it as netCDF 4, as with to_netcdf(engine="h5netcdf")`},
	{magics: []string{"PAR1", "ARROW1"}, why: "this is Parquet or Feather, which is not read: save it as CSV, as with to_csv"},
	{magics: []string{"\x80\x02", "\x80\x03", "\x80\x04", "\x80\x05"}, why: "this is a Python pickle, which is not read: save its arrays with numpy.savez or, for a model, " + asProgram},
	{magics: []string{"\xd0\xcf\x11\xe0"}, extensions: []string{".xlsx", ".ods"}, why: "this is a workbook: save its sheet as CSV"},
	{extensions: []string{".onnx"}, why: "this is an ONNX model, which costogo does not run: with onnxruntime, " + asProgram},
	{extensions: []string{".pt", ".pth", ".safetensors", ".keras"}, why: "this is a saved model, which costogo does not run: " + asProgram},
}

func begins(start []byte, magics ...string) bool {
	return slices.ContainsFunc(magics, func(magic string) bool { return bytes.HasPrefix(start, []byte(magic)) })
}

// refuseForeign returns an error if the file of that name, which starts with those bytes, is in a format that is not read.
func refuseForeign(path string, start []byte) error {
	for _, f := range foreignFormats {
		if begins(start, f.magics...) || isBinary(start) && slices.Contains(f.extensions, strings.ToLower(filepath.Ext(path))) {
			return errors.New(f.why)
		}
	}
	return nil
}

// isBinary reports whether the start of a file has control characters that no text has. UTF-16 begins with its byte order mark.
func isBinary(start []byte) bool {
	return !begins(start, "\xff\xfe", "\xfe\xff") && slices.ContainsFunc(start, func(b byte) bool { return b < '\t' })
}
