package webgpu

import (
	"fmt"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"testing"
)

// The C compiler checks each claim about the headers. A field's Go name is its C name unless it is listed.
func TestStructsAndConstantsAreThoseOfTheHeaders(t *testing.T) {
	headers := os.Getenv("NABLA_TEST_WEBGPU")
	if headers == "" {
		t.Fatal("NABLA_TEST_WEBGPU does not name the folder of wgpu.h; run the tests with scripts/test")
	}
	var source strings.Builder
	claim := func(format string, args ...any) { fmt.Fprintf(&source, "static_assert("+format+");\n", args...) }
	source.WriteString("#include <cstddef>\n#include <wgpu.h>\n")
	for _, s := range []struct {
		value        any
		name, fields string
	}{
		{stringView{}, "StringView", ""},
		{instanceDescriptor{}, "InstanceDescriptor", "extras=nextInChain"},
		{extras{}, "InstanceExtras", ""},
		{chain{}, "ChainedStruct", "next=next"},
		{adapterInfo{}, "AdapterInfo", ""},
		{limits{}, "Limits", ""},
		{callbackInfo{}, "RequestDeviceCallbackInfo", "Padding="},
		{callbackInfo{}, "BufferMapCallbackInfo", "Padding="},
		{callbackInfo{}, "DeviceLostCallbackInfo", "Padding="},
		{deviceDescriptor{}, "DeviceDescriptor", "lost=deviceLostCallbackInfo onError=uncapturedErrorCallbackInfo.callback errorUserdata=uncapturedErrorCallbackInfo.userdata1"},
		{bufferDescriptor{}, "BufferDescriptor", ""},
		{moduleDescriptor{}, "ShaderModuleDescriptor", "source=nextInChain"},
		{wgslSource{}, "ShaderSourceWGSL", ""},
		{groupLayoutEntry{}, "BindGroupLayoutEntry", "bufferType=buffer.type"},
		{groupLayoutDescriptor{}, "BindGroupLayoutDescriptor", "count=entryCount"},
		{pipelineLayoutDescriptor{}, "PipelineLayoutDescriptor", "count=bindGroupLayoutCount layouts=bindGroupLayouts"},
		{pipelineDescriptor{}, "ComputePipelineDescriptor", "module=compute.module entryPoint=compute.entryPoint"},
		{groupEntry{}, "BindGroupEntry", ""},
		{groupDescriptor{}, "BindGroupDescriptor", "count=entryCount"},
	} {
		names := map[string]string{"_": "", "next": "nextInChain", "Next": "nextInChain"}
		for _, pair := range strings.Fields(s.fields) {
			ours, theirs, _ := strings.Cut(pair, "=")
			names[ours] = theirs
		}
		typ := reflect.TypeOf(s.value)
		claim("sizeof(WGPU%s) == %d", s.name, typ.Size())
		for field := range typ.Fields() {
			name, listed := names[field.Name]
			if !listed {
				name = strings.ToLower(field.Name[:1]) + field.Name[1:]
			}
			if name != "" {
				claim("offsetof(WGPU%s, %s) == %d && sizeof(WGPU%[1]s{}.%[2]s) == %[4]d", s.name, name, field.Offset, field.Type.Size())
			}
		}
	}
	for name, value := range map[string]uint64{
		"SType_ShaderSourceWGSL": shaderSourceWGSL, "SType_InstanceExtras": instanceExtras,
		"InstanceBackend_Primary": backendsPrimary, "InstanceFlag_DiscardHalLabels": discardLabels,
		"AdapterType_DiscreteGPU": discreteGPU, "AdapterType_CPU": softwareGPU,
		"BufferUsage_MapRead": usageMapRead, "BufferUsage_CopySrc": usageCopySrc, "BufferUsage_CopyDst": usageCopyDst,
		"BufferUsage_Uniform": usageUniform, "BufferUsage_Storage": usageStorage,
		"BufferBindingType_Uniform": bindingUniform, "BufferBindingType_Storage": bindingStorage, "BufferBindingType_ReadOnlyStorage": bindingReadOnly,
		"ShaderStage_Compute": stageCompute, "MapMode_Read": mapRead, "CallbackMode_AllowSpontaneous": allowSpontaneous,
		"RequestDeviceStatus_Success": success, "MapAsyncStatus_Success": success, "ErrorType_OutOfMemory": errorOutOfMemory, "_WHOLE_SIZE": wholeSize,
	} {
		claim("WGPU%s == %dull", name, value)
	}
	source.WriteString("template <class R, class... A> constexpr size_t shape(R (*)(A...)) { size_t s = 0; ((s = s * 41 + sizeof(A)), ...); return s; }\n")
	for field := range reflect.TypeFor[api]().Fields() {
		var shape uintptr
		for parameter := range field.Type.Ins() {
			shape = shape*41 + parameter.Size()
		}
		claim("shape(%s) == %d", field.Tag.Get("c"), shape)
	}
	command := exec.Command("g++", "-std=c++17", "-fsyntax-only", "-I"+headers, "-x", "c++", "-")
	command.Stdin = strings.NewReader(source.String())
	if output, err := command.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}
