package mercer_test

import (
	"reflect"
	"testing"

	"github.com/mercer-go/mercer"
	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/internal/fit/method"
	"github.com/mercer-go/mercer/run"
)

func TestEveryTaggedFieldIsADeclaredParameter(t *testing.T) {
	declared := map[string]reflect.Type{}
	for _, use := range method.Uses() {
		d := use.Describe()
		if declared[d.Name] != nil {
			t.Errorf("two parameters are named %s", d.Name)
		}
		declared[d.Name] = d.Type
	}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[mercer.Settings]()) {
		own := field.Type
		if own.Kind() == reflect.Pointer {
			own = own.Elem()
		}
		if name, tagged := field.Tag.Lookup("parameter"); tagged && declared[name] != own {
			t.Errorf("%s is a %v, and the parameter %s a %v", field.Name, own, name, declared[name])
		}
	}
}

func TestSettingsAreRefusedBeforeAnyData(t *testing.T) {
	for problem, s := range map[string]mercer.Settings{
		"method must be one of":                             {Method: "forest"},
		"cost does not apply to method ols: it needs svm":   {Method: mercer.OLS, Cost: new(1.0)},
		"lambda does not apply to method knn":               {Method: mercer.KNN, Tune: []string{"lambda"}},
		"radius cannot be tuned":                            {Method: mercer.Ridge, Tune: []string{"radius"}},
		"lambda must be 0 or more":                          {Method: mercer.Ridge, Lambda: new(-1.0)},
		"lambda must be a float64, not a int":               {Method: mercer.Ridge, Parameters: map[string]any{"lambda": 1}},
		"depth is not a parameter":                          {Parameters: map[string]any{"depth": 1}},
		"radius takes the place of lambda":                  {Lambda: new(1.0), Radius: new(1.0)},
		"centers does not apply to method logistic without": {Method: mercer.Logistic, Centers: new(5)},
		"degree does not apply to method logistic with a":   {Method: mercer.Logistic, Gamma: new(1.0), Degree: 2},
		"sigma applies only with certify":                   {Method: mercer.OLS, Sigma: new(1.0)},
		"radius must bound":                                 {Method: mercer.KRR, Certify: true},
	} {
		s.Target = "y"
		testkit.Fails[*run.SettingError](t, s.Validate(), problem)
	}
	idle := mercer.Settings{Target: "y", Method: mercer.KNN, Degree: 1, Parameters: map[string]any{"robust": false}}
	testkit.Must(t, idle.Validate())
}

func TestAFitLeavesItsSettingsAsTheyWere(t *testing.T) {
	settings := func() mercer.Settings {
		return mercer.Settings{
			Target: "cost", Method: mercer.Subset, Force: []string{"KIND"}, Drop: append(make([]string, 0, 9), "grade"),
			Parameters: map[string]any{"size": 3},
		}
	}
	s := settings()
	if selected := fit(t, s, shops(60)).Summary().Selected; len(selected) != 3 {
		t.Errorf("it selected %v", selected)
	}
	if !reflect.DeepEqual(s, settings()) || s.Drop[:2][1] != "" {
		t.Errorf("the settings are now %+v", s)
	}
}
