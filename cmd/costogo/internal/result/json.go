package result

import (
	"io"
	"iter"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// WriteJSON prints v on one line, with null for every float64 that is not finite.
func WriteJSON[T any](w io.Writer, v T) error {
	nullIfNotFinite := json.MarshalToFunc(func(e *jsontext.Encoder, x float64) error {
		if !isFinite(x) {
			return e.WriteToken(jsontext.Null)
		}
		return e.WriteToken(jsontext.Float(x))
	})
	encoder := jsontext.NewEncoder(w, jsontext.AllowInvalidUTF8(true), jsontext.SpaceAfterColon(true), jsontext.SpaceAfterComma(true))
	return json.MarshalEncode(encoder, v, json.WithMarshalers(nullIfNotFinite), json.Deterministic(true))
}

// A jsonList is written as an array, an item at a time.
type jsonList[T any] iter.Seq[T]

func (l jsonList[T]) MarshalJSONTo(e *jsontext.Encoder) error {
	if err := e.WriteToken(jsontext.BeginArray); err != nil {
		return err
	}
	for item := range l {
		if err := json.MarshalEncode(e, &item); err != nil {
			return err
		}
	}
	return e.WriteToken(jsontext.EndArray)
}
