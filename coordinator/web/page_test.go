package web

import (
	"net/http/httptest"
	"slices"
	"testing"
)

func TestCursorIsStableWhileListChanges(t *testing.T) {
	readPage := func(query string, items ...int) page[int] {
		p, err := paginate(httptest.NewRequest("GET", "/?"+query, nil), items, func(i int) string { return formatSortKey(items[i]) })
		if err != nil {
			t.Fatal(err)
		}
		return p
	}
	first := readPage("limit=2", 8, 9, 10, 11)
	if rest := readPage("limit=2&cursor="+first.Next, 1, 2, 8, 10, 11); !slices.Equal(rest.Items, []int{10, 11}) || rest.Next != "" {
		t.Errorf("the page after %v is %v, expected the last items 10 and 11", first, rest)
	}
}
