package loader

import (
	"reflect"

	"github.com/muster/muster/shared/spec"
)

// FindConflictingKey returns the first key, other than tasks and version, that expected sets to a different value than
// actual has, or "" if there is none.
func FindConflictingKey(expected, actual *spec.Mission) string {
	for _, k := range getKeySet(missionType).keys {
		expectedValue := reflect.ValueOf(expected).Elem().FieldByIndex(k.Index)
		actualValue := reflect.ValueOf(actual).Elem().FieldByIndex(k.Index)
		if k.name != "tasks" && k.name != "version" && !expectedValue.IsZero() && !reflect.DeepEqual(expectedValue.Interface(), actualValue.Interface()) {
			return k.name
		}
	}
	return ""
}
