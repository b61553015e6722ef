package loader

import (
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/muster/muster/shared/spec"
)

func getScalarText(n *yaml.Node) (string, error) {
	switch {
	case n.Kind == yaml.MappingNode:
		return "", errors.New(`expected one value, found keys and values; put text that contains ": " or starts with { in quotes`)
	case n.Kind == yaml.SequenceNode:
		return "", errors.New("expected one value, found a list; put text that starts with [ in quotes")
	case hasTag(n):
		return "", errors.New("YAML drops a leading !, so put the whole value in quotes")
	case strings.ContainsRune(n.Value, 0):
		return "", errors.New("the value contains a NUL byte")
	}
	return n.Value, nil
}

func setScalar(n *yaml.Node, v reflect.Value, normalize rule) error {
	text, err := getScalarText(n)
	if err == nil && normalize != nil {
		text, err = normalize(text)
	}
	if values := enums[v.Type()]; err == nil && values != nil {
		text, err = parseEnum(text, values)
	}
	if err != nil {
		return err
	}
	if target, ok := reflect.TypeAssert[encoding.TextUnmarshaler](v.Addr()); ok {
		return target.UnmarshalText([]byte(text))
	}
	switch {
	case v.Kind() == reflect.Bool:
		b, err := parseBool(text)
		v.SetBool(b)
		return err
	case v.CanInt():
		i, err := strconv.ParseInt(text, 10, v.Type().Bits())
		v.SetInt(i)
		return err
	case v.CanFloat():
		f, err := strconv.ParseFloat(text, v.Type().Bits())
		v.SetFloat(f)
		return err
	}
	v.SetString(text)
	return nil
}

func parseEnum(text string, values []string) (string, error) {
	for _, value := range values {
		if strings.EqualFold(strings.TrimSpace(text), value) {
			return value, nil
		}
	}
	return "", fmt.Errorf("%s is not one of %s", spec.QuoteText(text), strings.Join(values, ", "))
}

func parseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		return true, nil
	case "false", "no", "off":
		return false, nil
	}
	return false, fmt.Errorf("%s is not true or false", spec.QuoteText(text))
}
