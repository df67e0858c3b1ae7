package yamldoc

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/okdiso/okdiso/pkg/internal/textfile"
	"github.com/okdiso/okdiso/pkg/internal/words"
	"github.com/okdiso/okdiso/pkg/report"
)

const (
	notUTF8    = '\uFFFD'
	saveAsUTF8 = "Save the file as UTF-8."
)

// clean turns what an editor saved into text that the YAML parser takes. Where
// it has to guess it reports that and repairs the text, so that the rest of the
// file is still checked.
func (p *parser) clean(data []byte) ([]byte, bool) {
	start := p.File.At(1, 1)
	if len(data) > textfile.MaxSize {
		p.report(start, RuleLimit, "the file is "+textfile.ErrTooLarge.Error(), "Check that this is the right file.")
		return nil, false
	}
	if p.dialect == Installer && textfile.IsBareUTF16(data) {
		p.report(start, RuleEncoding, "the file is UTF-16 without a byte order mark, which the installer cannot read", saveAsUTF8)
	}
	data = textfile.Normalize(data)
	if !utf8.Valid(data) {
		data = bytes.ToValidUTF8(data, []byte(string(notUTF8)))
		if p.dialect == Installer {
			at := p.offset(data, bytes.IndexRune(data, notUTF8))
			p.report(at, RuleEncoding, "this line holds bytes that are not UTF-8, which the installer refuses even in a comment", saveAsUTF8)
		}
	}
	if i := bytes.IndexFunc(data, isControl); i >= 0 {
		r, _ := utf8.DecodeRune(data[i:])
		p.report(p.offset(data, i), RuleEncoding, fmt.Sprintf("this line holds the control character %U, so the file is not plain text", r),
			"Remove the character, or check that this is the right file.")
		return nil, false
	}
	// The parser builds its whole tree before any value can be counted.
	if bytes.Count(data, []byte("\n"))+bytes.Count(data, []byte(",")) > MaxValues {
		p.report(start, RuleLimit, fmt.Sprintf("the file holds more than %d lines and values", MaxValues), "Check that this is the right file.")
		return nil, false
	}
	p.File.Text = string(data)
	if bytes.ContainsFunc(data, func(r rune) bool { return r >= utf8.RuneSelf }) {
		data = p.replaceLookalikes()
	}
	return data, true
}

func isControl(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }

// offset gives no snippet: the line is not text.
func (p *parser) offset(data []byte, i int) report.Origin {
	lineStart := bytes.LastIndexByte(data[:i], '\n') + 1
	return report.Origin{File: p.File.Name, Line: bytes.Count(data[:i], []byte("\n")) + 1, Column: utf8.RuneCount(data[lineStart:i]) + 1}
}

// lookalike is a character that word processors and web pages put in place of YAML's own.
type lookalike struct{ name, ascii string }

var lookalikes = map[rune]lookalike{
	'\u00a0': {"a non-breaking space", " "}, '\u202f': {"a non-breaking space", " "}, '\u2007': {"a non-breaking space", " "},
	'\u3000': {"a full-width space", " "}, '\u2002': {"a wide space", " "}, '\u2003': {"a wide space", " "}, '\u2009': {"a thin space", " "},
	'\u200b': {"an invisible character", ""}, '\u2060': {"an invisible character", ""}, '\ufeff': {"an invisible character", ""},
	'\u200e': {"an invisible character", ""}, '\u200f': {"an invisible character", ""}, '\u00ad': {"an invisible character", ""},
	'“': {"a curly quote", `"`}, '”': {"a curly quote", `"`}, '„': {"a curly quote", `"`}, '‘': {"a curly quote", "'"}, '’': {"a curly quote", "'"},
	'：': {"a full-width colon", ":"}, '–': {"a long dash", "-"}, '—': {"a long dash", "-"}, '\u2011': {"a long dash", "-"},
}

// replaceLookalikes reports each kind of look-alike once: pasted text has hundreds.
func (p *parser) replaceLookalikes() []byte {
	type sighting struct {
		at    report.Origin
		r     rune
		lines int
	}
	var (
		out   bytes.Buffer
		order []string
		seen  = map[string]*sighting{}
	)
	for i, line := range p.File.Lines() {
		counted := map[string]bool{}
		out.WriteString(repairLine(line, func(column int, r rune) {
			name := lookalikes[r].name
			if seen[name] == nil {
				seen[name], order = &sighting{at: p.File.At(i+1, column), r: r}, append(order, name)
			}
			if !counted[name] {
				counted[name] = true
				seen[name].lines++
			}
		}))
		out.WriteByte('\n')
	}
	for _, name := range order {
		s := seen[name]
		message := fmt.Sprintf("this is %s (%U), probably pasted from a web page or document", name, s.r)
		if s.lines > 1 {
			message += "; " + words.Count(s.lines, "line") + " have one"
		}
		fix := "Delete it."
		if ascii := lookalikes[s.r].ascii; ascii == " " {
			fix = "Replace it with an ordinary space."
		} else if ascii != "" {
			fix = "Replace it with a plain " + ascii + " character."
		}
		p.report(s.at, RuleLookalike, message, fix)
	}
	return out.Bytes()[:out.Len()-1]
}

var bareKey = regexp.MustCompile(`^[\s-]*[\w.-]+$`)

// repairLine replaces the look-alikes that stand where YAML's syntax would.
// Those in comments, in quotes and in the middle of a value are the user's text.
func repairLine(line string, found func(column int, r rune)) string {
	var (
		out    strings.Builder
		quote  rune // the open ASCII quote
		curly  bool // inside a repaired curly quote
		column int
	)
	for i, r := range line {
		column++
		before := strings.TrimRight(out.String(), " \t")
		opens := before == "" || strings.ContainsRune(":-,[{", rune(before[len(before)-1]))
		like, odd := lookalikes[r]
		switch {
		case quote != 0:
			if odd = false; r == quote {
				quote = 0
			}
		case r == '#' && (out.Len() == 0 || len(before) < out.Len()):
			return out.String() + line[i:]
		case (r == '"' || r == '\'') && opens:
			quote = r
		case like.ascii == " ":
			rest := strings.TrimLeftFunc(line[i:], unicode.IsSpace)
			odd = opens || rest == "" || rest[0] == '#'
		case like.ascii == `"` || like.ascii == "'":
			odd = opens || curly
			curly = curly || opens
		case like.ascii == ":":
			odd = bareKey.MatchString(before)
		case like.ascii == "-":
			odd = before == ""
		}
		if odd {
			found(column, r)
			out.WriteString(like.ascii)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
