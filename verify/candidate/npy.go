package candidate

import (
	"archive/zip"
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// readNPZ lists the arrays of a NumPy archive.
func readNPZ(r io.ReaderAt, size int64) (sheet, error) {
	archive, err := zip.NewReader(r, size)
	if err != nil {
		return nil, fmt.Errorf("the .npz archive is damaged or cut short: %w", err)
	}
	var s sheet
	for _, member := range archive.File {
		if name, isArray := strings.CutSuffix(member.Name, ".npy"); isArray {
			s = append(s, entry{name: name, load: func() (array, error) { return readMember(member) }})
		}
	}
	if len(s) == 0 {
		return nil, errors.New("this archive holds no NumPy arrays; a workbook must be saved as CSV, and a model run as a program")
	}
	return s, nil
}

func readMember(member *zip.File) (array, error) {
	r, err := member.Open()
	if err != nil {
		return array{}, err
	}
	defer r.Close()
	a, err := readNPY(bufio.NewReader(r), int64(member.UncompressedSize64))
	if err != nil {
		return array{}, fmt.Errorf("%s: %w", excerpt(member.Name), err)
	}
	return a, nil
}

// readNPY reads one array, from a file of that size.
func readNPY(r *bufio.Reader, size int64) (array, error) {
	kind, fortran, shape, err := readNPYHeader(r)
	if err != nil {
		return array{}, err
	}
	count, err := countNumbers(shape)
	if err != nil {
		return array{}, err
	}
	var order binary.ByteOrder = binary.LittleEndian
	if strings.HasPrefix(kind, ">") {
		order = binary.BigEndian
	}
	read := map[string]func(io.Reader, binary.ByteOrder, []float64) error{
		"f8": readNumbers[float64], "f4": readNumbers[float32],
		"i8": readNumbers[int64], "i4": readNumbers[int32], "i2": readNumbers[int16], "i1": readNumbers[int8],
		"u8": readNumbers[uint64], "u4": readNumbers[uint32], "u2": readNumbers[uint16], "u1": readNumbers[uint8], "b1": readNumbers[uint8],
	}[strings.TrimLeft(kind, "<>|=")]
	if read == nil {
		err := fmt.Errorf("the array's type is %s: save plain numbers, as with .astype(float)", excerpt(kind))
		if strings.ContainsAny(kind, "SU") {
			err = notNumbers{err}
		}
		return array{}, err
	}
	if size > 0 && int64(count) > size { // a pipe has no size
		return array{}, errors.New("the array is damaged or cut short")
	}
	data := make([]float64, count)
	if err := read(r, order, data); err != nil {
		return array{}, fmt.Errorf("the array is damaged or cut short: %w", err)
	}
	// Reading to the end also has an archive check its checksum.
	if _, err := r.ReadByte(); err != io.EOF {
		return array{}, errors.Join(errors.New("the array is damaged, or something follows it: save several arrays with numpy.savez"), err)
	}
	if fortran {
		slices.Reverse(shape)
		return newArray(shape, data).reversed(), nil
	}
	return newArray(shape, data), nil
}

// The header is a Python dictionary, which each writer spells in its own way.
var (
	npyKind    = regexp.MustCompile(`['"]descr['"]\s*:\s*['"]([^'"]*)['"]`)
	npyFields  = regexp.MustCompile(`['"]descr['"]\s*:\s*\[`)
	npyFortran = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	npyShape   = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([\d\s,L]*)\)`)
)

// readNPYHeader reads versions 1 to 3, which differ only in the size of the header's length, and in its encoding.
func readNPYHeader(r io.Reader) (kind string, fortran bool, shape []int, err error) {
	const longest = 1 << 20
	errDamaged := errors.New("the array's header is damaged")
	start, length := make([]byte, len(magicNPY)+2), make([]byte, 4)
	if _, err := io.ReadFull(r, start); err != nil || !begins(start, magicNPY) {
		return "", false, nil, errDamaged
	}
	version := int(start[len(magicNPY)])
	if version < 1 || version > 3 {
		return "", false, nil, fmt.Errorf("the array has version %d of the .npy format, and versions 1 to 3 are read", version)
	}
	_, err = io.ReadFull(r, length[:min(2*version, 4)])
	text := make([]byte, min(binary.LittleEndian.Uint32(length), longest))
	if err == nil {
		_, err = io.ReadFull(r, text)
	}
	kinds := npyKind.FindSubmatch(text)
	orders := npyFortran.FindSubmatch(text)
	shapes := npyShape.FindSubmatch(text)
	if kinds == nil && npyFields.Match(text) {
		return "", false, nil, errors.New("the array has named fields, not plain numbers: save each under its name, with numpy.savez")
	}
	if err != nil || len(text) == longest || kinds == nil || orders == nil || shapes == nil {
		return "", false, nil, errDamaged
	}
	for digits := range strings.FieldsFuncSeq(string(shapes[1]), func(r rune) bool { return !unicode.IsDigit(r) }) {
		n, _ := strconv.Atoi(digits) // one that is too large becomes the largest int
		shape = append(shape, n)
	}
	return string(kinds[1]), string(orders[1]) == "True", shape, nil
}

func readNumbers[T float64 | float32 | int64 | int32 | int16 | int8 | uint64 | uint32 | uint16 | uint8](r io.Reader, order binary.ByteOrder, data []float64) error {
	chunk := make([]T, min(len(data), 1<<16))
	for part := range slices.Chunk(data, 1<<16) {
		if err := binary.Read(r, order, chunk[:len(part)]); err != nil {
			return err
		}
		for i := range part {
			part[i] = float64(chunk[i])
		}
	}
	return nil
}
