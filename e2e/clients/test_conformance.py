"""Jupyter's own tests for kernels, with a sample for every feature."""

import jupyter_kernel_test


class Conformance(jupyter_kernel_test.KernelTests):
    kernel_name = "nabla"
    language_name = "go"
    file_extension = ".go"

    code_hello_world = 'fmt.Println("hello, world")'
    code_stderr = 'fmt.Fprintln(os.Stderr, "careful")'
    completion_samples = [{"text": "math.Sq", "matches": {"Sqrt", "Sqrt2", "SqrtE", "SqrtPhi", "SqrtPi"}}]
    complete_code_samples = ["1", "x := 1", "func f() {\n}", "%who", "?math.Sin"]
    incomplete_code_samples = ["func f() {", "x := []int{1,", "s := `text", "1 +"]
    invalid_code_samples = ["x := )", "1 = = 2"]
    code_page_something = "?math.Sin"
    code_generate_error = 'panic("boom")'
    code_execute_result = [
        {"code": "1 + 2 + 3", "result": "6"},
        {"code": "Grad(math.Exp)(0)", "result": "1"},
        {"code": "tensor.Eye(2)", "mime": "text/html"},
    ]
    code_display_data = [
        {"code": 'display.Show(display.HTML("<b>bold</b>"))', "mime": "text/html"},
        {"code": "display.Show(display.Plot(0, 1, math.Sin))", "mime": "image/png"},
    ]
    code_history_pattern = "1 + 2*"
    supported_history_operations = ("tail", "range", "search")
    code_inspect_sample = "strings.Repeat"
    code_clear_output = "display.Clear()"


class Welcome(jupyter_kernel_test.IopubWelcomeTests):
    kernel_name = "nabla"
    support_iopub_welcome = True
