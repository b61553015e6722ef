package mission

import "slices"

func boolToInt(value bool) int {
	if value {
		return 1
	}
	return 0
}

// appendUnique appends the items that list does not contain.
func appendUnique[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// appendBounded appends item, and drops the oldest elements so that at most maxLength remain.
func appendBounded[T any](list []T, item T, maxLength int) []T {
	return append(list[max(0, len(list)+1-maxLength):], item)
}

// removeItem removes the first occurrence of item in place.
func removeItem[T comparable](list []T, item T) []T {
	if i := slices.Index(list, item); i >= 0 {
		return slices.Delete(list, i, i+1)
	}
	return list
}

// deduplicate removes duplicates and empty strings in place, and keeps the order.
func deduplicate(values []string) []string {
	seen := map[string]bool{"": true}
	return slices.DeleteFunc(values, func(value string) bool {
		isDuplicate := seen[value]
		seen[value] = true
		return isDuplicate
	})
}
