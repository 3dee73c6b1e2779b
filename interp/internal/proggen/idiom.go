package proggen

import (
	"embed"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/txtar"
)

// An idiom is Go with holes, for what random expressions would seldom hit on.
// It is a section of a txtar file: declarations, a line "---", then statements.
//
//	@name   a top-level name of its own
//	$P      a type that the letter stands for throughout; see holeTypes
//	#P      an expression of that type; also #int, #float64, #string and #bool
//	#body   any statements
//
//go:embed idioms
var idiomFiles embed.FS

var (
	printingIdioms = slices.Concat(readIdioms("language"), readIdioms("generics"), readIdioms("library"))
	smoothIdioms   = readIdioms("smooth")
)

func readIdioms(name string) []txtar.File {
	text, err := idiomFiles.ReadFile("idioms/" + name + ".txtar")
	if err != nil {
		panic(err)
	}
	return txtar.Parse(text).Files
}

var holeTypes = map[string]func(*typ) bool{
	"P": (*typ).printable, "Q": (*typ).printable, "B": (*typ).boxable, "K": (*typ).keyable,
	"N": (*typ).real, "I": (*typ).integer, "O": func(t *typ) bool { return t.ordered() && t.keyable() },
}

var hole = regexp.MustCompile(`@\w+|\$[A-Z]\b|#([A-Z]|int|float64|string|bool|body)\b`)

func (g *generator) idiom(depth int) string {
	idioms := printingIdioms
	if g.smooth {
		idioms = smoothIdioms
	}
	declarations, statements, _ := strings.Cut(string(choose(g, idioms...).Data), "---\n")
	names, types := map[string]string{}, map[string]*typ{"int": intType, "float64": float64Type, "string": stringType, "bool": boolType}
	fill := func(found string) string {
		word := found[1:]
		switch {
		case found[0] == '@':
			if names[word] == "" {
				names[word] = g.global(word)
			}
			return names[word]
		case word == "body":
			return "func() {\n" + g.inner(func() string { return g.block(depth - 1) }) + "}()"
		case types[word] == nil:
			types[word] = g.someType(holeTypes[word])
		}
		if found[0] == '$' {
			return types[word].name
		}
		return "(" + g.varying(types[word], 1) + ")"
	}
	if declarations != "" {
		g.add("%s", hole.ReplaceAllStringFunc(declarations, fill))
	}
	statements = hole.ReplaceAllStringFunc(statements, fill)
	if depth == topDepth && !g.bareIdiom {
		g.bareIdiom = true
		return statements
	}
	return "{\n" + statements + "}"
}
