package run

import (
	"encoding/json"
	"math"
)

// A Trial is one choice of settings that a tuner tried. In JSON each setting is a field, beside "series" and "error".
type Trial struct {
	// Series names the trials that belong on one curve of a plot. It is empty if all do.
	Series string
	// Settings holds what was tried by name, such as "gamma" and "lambda", and the "rows" that it was tried on.
	Settings map[string]float64
	// Error is the loss on rows that the fit did not see. Each tuner says which loss.
	Error float64
}

// MarshalJSON writes the trial as one flat object.
func (t Trial) MarshalJSON() ([]byte, error) {
	fields := map[string]any{"error": Number(t.Error)}
	if t.Series != "" {
		fields["series"] = t.Series
	}
	for name, value := range t.Settings {
		fields[name] = Number(value)
	}
	return json.Marshal(fields)
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (t *Trial) UnmarshalJSON(text []byte) error {
	var fields map[string]any
	if err := json.Unmarshal(text, &fields); err != nil {
		return err
	}
	*t = Trial{Settings: map[string]float64{}}
	for name, field := range fields {
		value, isNumber := field.(float64)
		if !isNumber {
			value = math.NaN()
		}
		switch name {
		case "series":
			t.Series, _ = field.(string)
		case "error":
			t.Error = value
		default:
			t.Settings[name] = value
		}
	}
	return nil
}
