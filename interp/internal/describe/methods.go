package describe

import (
	"go/types"
	"reflect"
	"slices"

	"github.com/nabla-go/nabla/interp/internal/check"
	"github.com/nabla-go/nabla/interp/internal/rtype"
	"github.com/nabla-go/nabla/interp/internal/vm"
)

// methodSet returns the methods that a concrete type's descriptor lists.
func methodSet(t types.Type) []*types.Selection {
	if types.IsInterface(t) {
		return nil
	}
	return slices.Collect(types.NewMethodSet(t).Methods())
}

// methodTable links the methods of e, for cell code and for compiled code.
func (b *builder) methodTable(e *entry, set []*types.Selection) (table []rtype.Method) {
	if b.link == nil {
		b.link = b.linker()
	}
	e.methods = map[string]*vm.Function{}
	for _, selection := range set {
		obj, signature := selection.Obj(), selection.Type().(*types.Signature)
		function := b.link(selection)
		e.methods[obj.Id()] = function
		method := rtype.Method{Name: obj.Name(), PkgPath: privateTo(obj), Signature: b.unnamed(e, signature)}
		if obj.Exported() || !check.IsOurs(obj) && !check.IsImported(obj) {
			params := append([]reflect.Type{e.reflected}, slices.Collect(method.Signature.Ins())...)
			withReceiver := reflect.FuncOf(params, slices.Collect(method.Signature.Outs()), signature.Variadic())
			method.Code = b.code(b.ns.Key(selection.Recv()) + " " + obj.Id() + " " + b.ns.Key(signature))
			method.Code.Set(b.machine.FuncValue(withReceiver, function))
		}
		table = append(table, method)
	}
	return table
}

// code returns the address of a method, which its type's earlier descriptors share.
func (r *Registry) code(key string) rtype.Code {
	if r.codes[key] == 0 {
		code, err := rtype.NewCode()
		if err != nil {
			panic(err)
		}
		r.codes[key] = code
	}
	return r.codes[key]
}
