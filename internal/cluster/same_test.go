package cluster

import (
	"reflect"
	"testing"
)

// eachChange yields, for every field of T, a value that differs from the zero value only there.
func eachChange[T any](yield func(path string, changed []T)) {
	var value T
	var visit func(path string, v reflect.Value)
	visit = func(path string, v reflect.Value) {
		switch v.Kind() {
		case reflect.Struct:
			for i := range v.NumField() {
				visit(path+"."+v.Type().Field(i).Name, v.Field(i))
			}
			return
		case reflect.Slice:
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		case reflect.String:
			v.SetString("x")
		case reflect.Bool:
			v.SetBool(true)
		default:
			v.SetInt(1)
		}
		yield(path, []T{value})
		v.SetZero()
	}
	visit("", reflect.ValueOf(&value).Elem())
}

func TestEqualityCoversEveryField(t *testing.T) {
	eachChange(func(path string, changed []Partition) {
		if EqualPartitions(changed, make([]Partition, 1)) || !EqualPartitions(changed, []Partition{changed[0]}) {
			t.Errorf("Partition%s is not compared", path)
		}
	})
	eachChange(func(path string, changed []Member) {
		if EqualMembers(changed, make([]Member, 1)) || !EqualMembers(changed, []Member{changed[0]}) {
			t.Errorf("Member%s is not compared", path)
		}
	})
}
