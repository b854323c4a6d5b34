package candidate

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"example.org/costogo/verify"
)

// notJSON matches Python's spellings of what is not finite, and the strings within which they do not count.
var notJSON = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|-?Infinity|NaN`)

// parseReply reads a program's answer to a batch of states.
func (m *mapping) parseReply(line []byte, k int, states [][]float64) (*verify.Answers, *frame, error) {
	strict := line
	if bytes.Contains(line, []byte("NaN")) || bytes.Contains(line, []byte("Infinity")) {
		strict = notJSON.ReplaceAllFunc(line, func(word []byte) []byte {
			if word[0] == '"' {
				return word
			}
			return fmt.Appendf(nil, "%q", word)
		})
	}
	var members map[string]json.RawMessage
	if err := json.Unmarshal(strict, &members); err != nil || len(members) == 0 || len(members) > MaxColumns {
		return nil, nil, fmt.Errorf(`it answered %s, which is not a line of JSON such as {"value": [1.5, 2]}; any other output must go to standard error`, excerpt(string(line)))
	}
	var s sheet
	for _, name := range slices.Sorted(maps.Keys(members)) {
		s = append(s, entry{name: name, load: func() (array, error) {
			a, err := parseNumbers(members[name], 3)
			if err != nil {
				return array{}, fmt.Errorf("its %s: %w", excerpt(name), err)
			}
			return newArray(a.shape, a.data), nil
		}})
	}
	f := &frame{lookup: m.lookIn(s), like: newArray([]int{len(states)}, nil), known: map[string]series{}}
	for d, name := range m.states {
		column := make([]float64, len(states))
		for i, x := range states {
			column[i] = x[d]
		}
		f.known[name] = vector(column).pick
	}
	if m.hasHorizon {
		f.known[stepName] = func(rows []int) []float64 { return slices.Repeat([]float64{float64(k)}, len(rows)) }
	}
	out, err := f.outputs()
	if err != nil {
		return nil, nil, err
	}
	return out.answers(upTo(len(states))), f, nil
}

// parseNumbers reads valid JSON: a number, or lists of one length within one another, up to a depth. null is NaN.
func parseNumbers(text json.RawMessage, depth int) (array, error) {
	inside, isList := strings.CutPrefix(string(text), "[")
	if !isList {
		x, ok := number(strings.Trim(inside, `"`), '.')
		if !ok {
			return array{}, notNumbers{fmt.Errorf("%s is not a number", excerpt(inside))}
		}
		return array{data: []float64{x}}, nil
	}
	if depth == 0 {
		return array{}, errors.New("the lists are nested too deeply")
	}
	var items []json.RawMessage
	if err := json.Unmarshal(text, &items); err != nil {
		return array{}, err
	}
	list := array{shape: []int{len(items)}}
	for i, item := range items {
		a, err := parseNumbers(item, depth-1)
		if err != nil {
			return array{}, err
		}
		if i == 0 {
			list.shape = append(list.shape, a.shape...)
		} else if !slices.Equal(a.shape, list.shape[1:]) {
			return array{}, errors.New("the lists differ in length")
		}
		list.data = append(list.data, a.data...)
	}
	return list, nil
}
