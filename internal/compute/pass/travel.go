package pass

import (
	"encoding/json"
	"fmt"
	"reflect"
)

var travellers = map[string]reflect.Type{}

// RegisterType lets a [Tagged] hold a T, which is a pointer to a struct. Call it from an init function.
func RegisterType[T any]() {
	t := reflect.TypeFor[T]()
	travellers[t.String()] = t
}

// Tagged holds a value of the interface T. Its JSON names the value's registered type, so that it can be read back.
type Tagged[T any] struct{ Value T }

type envelope[V any] struct {
	Type  string `json:"type"`
	Value V      `json:"value"`
}

// MarshalJSON writes the value with its type.
func (t Tagged[T]) MarshalJSON() ([]byte, error) {
	name := fmt.Sprintf("%T", t.Value)
	if travellers[name] == nil {
		return nil, fmt.Errorf("the type %s is not registered", name)
	}
	return json.Marshal(envelope[T]{name, t.Value})
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (t *Tagged[T]) UnmarshalJSON(text []byte) error {
	var tag struct {
		Type string `json:"type"`
	}
	if err := json.Unmarshal(text, &tag); err != nil {
		return err
	}
	registered := travellers[tag.Type]
	if registered == nil || !registered.AssignableTo(reflect.TypeFor[T]()) {
		return fmt.Errorf("it holds a %s, which this Mercer does not know", tag.Type)
	}
	value := reflect.New(registered.Elem()).Interface()
	t.Value = value.(T)
	return json.Unmarshal(text, &envelope[any]{Value: value})
}
