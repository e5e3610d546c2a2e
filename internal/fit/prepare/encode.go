package prepare

import (
	"slices"

	"github.com/mercer-go/mercer/feature"
	"github.com/mercer-go/mercer/run"
)

// encode learns the encoding of the inputs, which also watches the constants that were set aside.
func (p *preparation) encode(training *census) (*feature.Encoding, run.Warnings, error) {
	encoder := p.Encoder
	if p.units != nil && p.units.Copies != nil {
		encoder.CopiedShare = p.units.Copies.Share
	}
	encoding, warnings, err := encoder.FitTallies(p.tallies(training))
	if err != nil || p.data.SetAside == nil {
		return encoding, warnings, err
	}
	isInput := map[string]bool{}
	for _, name := range p.inputs {
		isInput[name] = true
	}
	aside := slices.DeleteFunc(slices.Clone(p.all.Tallies), func(t feature.Tally) bool { return isInput[t.Name] })
	encoding, err = encoding.Watching(aside)
	return encoding, warnings, err
}
