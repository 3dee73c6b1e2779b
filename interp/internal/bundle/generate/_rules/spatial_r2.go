package r2

func Unit(p Vec) Vec { return Scale(1/Norm(p), p) }
