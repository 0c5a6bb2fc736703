package lossless

import "testing"

func TestOnlyWhatComesBackIsEncoded(t *testing.T) {
	type record struct {
		Value   any
		private bool
	}
	for _, c := range []struct {
		record
		want bool
	}{
		{record{Value: map[string]any{"a": []any{int64(1), 1.5, nil, "text"}, "b": []any{}}}, true},
		{record{private: true}, false},
		{record{Value: 1}, false},
		{record{Value: "\xff"}, true},
	} {
		if _, got := Encode(c.record); got != c.want {
			t.Errorf("%#v: got %t", c.record, got)
		}
	}
}
