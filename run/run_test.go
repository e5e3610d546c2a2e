package run

import (
	"encoding/json"
	"reflect"
	"testing"
)

func TestWarningsMergeAndCount(t *testing.T) {
	first := Warnings{{Kind: FilledCells, Column: "7 row(s)", Count: 2}}
	got := first.With(
		Warning{Kind: FilledCells, Column: "b", Count: 1},
		Warning{Kind: FilledCells, Column: "7 row(s)", Count: 3},
		Warning{Kind: UnseenLevels, Column: "b", Count: 4},
	)
	want := Warnings{
		{Kind: FilledCells, Column: "7 row(s)", Count: 5},
		{Kind: FilledCells, Column: "b", Count: 1},
		{Kind: UnseenLevels, Column: "b", Count: 4},
	}
	if !reflect.DeepEqual(got, want) || first[0].Count != 2 {
		t.Errorf("got %v from %v", got, first)
	}
}

func TestWarningsAreSentencesInJSON(t *testing.T) {
	for want, warnings := range map[string]Warnings{
		`[]`: nil,
		`["column \"{count}\": 2 missing value(s) were filled with the training mean"]`: {
			{Kind: FilledCells, Column: "{count}", Count: 2},
		},
	} {
		text, err := json.Marshal(warnings)
		if err != nil || string(text) != want {
			t.Fatalf("got %s and %v, want %s", text, err, want)
		}
		var read Warnings
		if err := json.Unmarshal(text, &read); err != nil || !reflect.DeepEqual(read.Sentences(), warnings.Sentences()) {
			t.Errorf("read %v and %v", read, err)
		}
	}
}

func TestTrialsReadTheFieldsOfFormat1(t *testing.T) {
	const saved = `{"error":0.25,"gamma":0.5,"rows":100,"series":"a"}`
	var trial Trial
	if err := json.Unmarshal([]byte(saved), &trial); err != nil {
		t.Fatal(err)
	}
	want := Trial{Series: "a", Settings: map[string]float64{"gamma": 0.5, "rows": 100}, Error: 0.25}
	text, err := json.Marshal(trial)
	if err != nil || string(text) != saved || !reflect.DeepEqual(trial, want) {
		t.Errorf("read %+v, and wrote %s and %v", trial, text, err)
	}
}
