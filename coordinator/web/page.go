package web

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/http"
	"sort"
	"strconv"
)

const (
	defaultPageLimit = 100
	maxPageLimit     = 1000
)

// page is one page of a list.
type page[T any] struct {
	Items []T `json:"items"`
	Total int `json:"total"`
	// Next is the cursor of the following page, and empty on the last.
	Next string `json:"next,omitempty"`
}

// paginate returns the page that the query parameters limit and cursor select. Keys must increase with the index.
// A cursor is the key of the previous page's last item, so insertions and removals between requests do not shift pages.
func paginate[T any](r *http.Request, items []T, getKey func(int) string) (page[T], error) {
	query := r.URL.Query()
	limit, err := strconv.Atoi(cmp.Or(query.Get("limit"), strconv.Itoa(defaultPageLimit)))
	if err != nil || limit < 1 || limit > maxPageLimit {
		return page[T]{}, newStatusErrorf(http.StatusBadRequest, "limit must be a number from 1 to %d", maxPageLimit)
	}
	lastKey, err := decodeCursor(query.Get("cursor"))
	if err != nil {
		return page[T]{}, newStatusErrorf(http.StatusBadRequest, "cursor must be the next field of an earlier page")
	}
	start := sort.Search(len(items), func(i int) bool { return getKey(i) > lastKey })
	return slicePage(items, start, limit, getKey), nil
}

// decodeCursor returns the sort key in cursor, or "" for an empty cursor.
func decodeCursor(cursor string) (string, error) {
	decoded, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil || len(decoded) == 0 {
		return "", err
	}
	key := string(decoded)
	_, err = strconv.ParseUint(key[:min(len(key), sortKeyDigits)], 10, 64)
	return key, err
}

func slicePage[T any](items []T, start, limit int, getKey func(int) string) page[T] {
	end := min(start+limit, len(items))
	p := page[T]{Items: append([]T{}, items[start:end]...), Total: len(items)}
	if end < len(items) {
		p.Next = base64.RawURLEncoding.EncodeToString([]byte(getKey(end - 1)))
	}
	return p
}

const sortKeyDigits = 19

// formatSortKey returns the prefix of a sort key. It pads n with zeros, so that string order equals numeric order.
func formatSortKey[N int | int64](n N) string { return fmt.Sprintf("%0*d", sortKeyDigits, n) }
