package report

import (
	"strconv"
	"strings"
)

// Path names a field, as in "agent/hosts/0/role". It is a JSON Pointer whose
// first segment is the document.
type Path string

var (
	escapeSegment   = strings.NewReplacer("~", "~0", "/", "~1")
	unescapeSegment = strings.NewReplacer("~1", "/", "~0", "~")
)

// Key returns the path of a field below p, one key for each level.
func (p Path) Key(keys ...string) Path {
	for _, key := range keys {
		if strings.ContainsAny(key, "~/") {
			key = escapeSegment.Replace(key)
		}
		p += "/" + Path(key)
	}
	return p
}

// Index returns the path of a list's item.
func (p Path) Index(i int) Path {
	return p + "/" + Path(strconv.Itoa(i))
}

// Within reports whether p is outer or lies below it.
func (p Path) Within(outer Path) bool {
	rest, ok := strings.CutPrefix(string(p), string(outer))
	return ok && (rest == "" || rest[0] == '/')
}

// parent is empty for a document.
func (p Path) parent() Path {
	return p[:max(strings.LastIndexByte(string(p), '/'), 0)]
}

// segments splits the part of a path that follows one of its ancestors.
func (p Path) segments() []string {
	keys := strings.Split(string(p), "/")[1:]
	for i, key := range keys {
		if strings.Contains(key, "~") {
			keys[i] = unescapeSegment.Replace(key)
		}
	}
	return keys
}
