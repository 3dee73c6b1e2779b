package shader

import (
	"fmt"
	"strings"
)

const wgslPrelude = `alias idx = u32;
alias word = vec2<u32>;
alias i64 = vec2<u32>;
@group(0) @binding(0) var<uniform> words: array<vec4<u32>, %d>;
`

func writeWGSL(text *strings.Builder, k *Kernel, body string) {
	fmt.Fprintf(text, wgslPrelude, MaxWords/2)
	for _, f := range WGSL.needed(body) {
		text.WriteString(f.text)
	}
	binding := 1
	for i, o := range k.Operands {
		access := "read"
		if o.Written {
			access = "read_write"
		}
		for page := range o.Pages {
			fmt.Fprintf(text, "@group(0) @binding(%d) var<storage, %s> b%d_%d: array<%s>;\n", binding, access, i, page, TypeName(o.DType))
			binding++
		}
		writeAccessors(text, i, o, k.PageBytes/Bytes(o.DType))
	}
	for _, a := range k.Arrays {
		fmt.Fprintf(text, "var<workgroup> %s: array<%s, %d>;\n", a.Name, TypeName(a.DType), a.Size)
	}
	fmt.Fprintf(text, `@compute @workgroup_size(%d)
fn %s(@builtin(workgroup_id) place: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
let group = words[0].x + place.x;
let id = group * %[1]du + lane;
%[3]s}
`, GroupSize, Entry, strings.ReplaceAll(body, "barrier()", "workgroupBarrier()"))
}

// writeAccessors hides that an operand longer than one binding lies in several.
func writeAccessors(text *strings.Builder, i int, o Operand, perPage int) {
	eachPage := func(action string) {
		for page := o.Pages - 1; page > 0; page-- {
			fmt.Fprintf(text, "if (i >= %du) { "+action+" } ", page*perPage, fmt.Sprintf("b%d_%d[i - %du]", i, page, page*perPage))
		}
		fmt.Fprintf(text, action+" }\n", fmt.Sprintf("b%d_0[i]", i))
	}
	fmt.Fprintf(text, "fn load%d(i: idx) -> %s { ", i, TypeName(o.DType))
	eachPage("return %s;")
	if o.Written {
		fmt.Fprintf(text, "fn store%d(i: idx, v: %s) { ", i, TypeName(o.DType))
		eachPage("%s = v; return;")
	}
}
