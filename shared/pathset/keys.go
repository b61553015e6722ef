package pathset

import "slices"

const (
	// indexedDepth is the number of elements at each end of a variant that have keys.
	indexedDepth = 4
	// positionalTrieCount has one trie for the start and one for the end of each of those elements.
	positionalTrieCount = 2 * 2 * indexedDepth

	// Two more tries pair a file's path with the globs that require one of its elements, as **/a/** requires a.
	requiredElementTrie = positionalTrieCount
	pathElementTrie     = positionalTrieCount + 1
	trieCount           = positionalTrieCount + 2
)

// getKeys returns, for each trie, the keys under which the variant is inserted and the keys that are searched for it.
// If two variants overlap, then in each trie an insert key of one is related to a search key of the other. The empty
// key is related to every key.
func (f patternVariant) getKeys() (insertKeys, searchKeys [trieCount][]string) {
	elements := f.elements
	if f.file != "" {
		elements = elements[:len(elements)-1]
	}
	// If a variant has a directory such as three.js, a path with that name may have descendants.
	if slices.ContainsFunc(elements[:len(elements)-1], looksLikeFile) {
		elements = nil
	}
	reversed := slices.Clone(elements)
	slices.Reverse(reversed)
	for i, key := range slices.Concat(getPositionalKeys(f.elements), getPositionalKeys(reversed)) {
		insertKeys[i] = []string{key}
	}
	searchKeys = insertKeys

	required := []string{""}
	if last := slices.IndexFunc(reversed, IsLiteral); last >= 0 {
		required[0] = reversed[last]
	}
	path := []string{""}
	if elements != nil && !slices.ContainsFunc(elements, func(element string) bool { return !IsLiteral(element) }) {
		path = elements
	}
	insertKeys[requiredElementTrie] = required
	searchKeys[requiredElementTrie] = path
	insertKeys[pathElementTrie] = path
	searchKeys[pathElementTrie] = required
	return insertKeys, searchKeys
}

// getPositionalKeys returns the literal prefix and the reversed literal suffix of each of the first indexedDepth
// elements. An element after a ** has no fixed position, so its keys are empty.
func getPositionalKeys(elements []string) []string {
	keys := make([]string, 2*indexedDepth)
	for depth, element := range elements {
		if depth == indexedDepth || element == anyDepth {
			break
		}
		end := []byte(getLiteralSuffix(element))
		slices.Reverse(end)
		keys[2*depth] = getLiteralPrefix(element)
		keys[2*depth+1] = string(end)
	}
	return keys
}
