// Package gpu opens GPUs for package tensor.
//
//	dev, err := gpu.Open("")
//	y := autodiff.Batch(f)(xs.As(tensor.Float32).To(dev))
//
// Whatever is computed from a tensor on a device runs there, and its result
// stays there. What a device cannot do is an error: nothing falls back to the
// CPU or loses width in silence.
//
// "cuda" is an NVIDIA GPU, in float32 and float64. It needs the driver and NVRTC.
// "webgpu" is any GPU with Metal, Vulkan or Direct3D 12, in float32. It needs
// wgpu-native. The libraries are loaded when first asked for, so a program that
// imports this package needs no cgo and starts without them.
package gpu
