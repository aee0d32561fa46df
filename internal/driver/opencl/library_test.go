package opencl

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/strewn-go/strewn/internal/require"
)

const (
	query  = "cl_uint, size_t, void *, size_t *"
	events = "cl_uint, const cl_event *, cl_event *"
	listed = "cl_uint, cl_device_id *, cl_uint *"
)

// signatures are those that the calls in this package assume.
var signatures = map[*function]string{
	clBuildProgram:               "cl_int (cl_program, cl_uint, const cl_device_id *, const char *, void (*)(cl_program, void *), void *)",
	clCreateBuffer:               "cl_mem (cl_context, cl_ulong, size_t, void *, cl_int *)",
	clCreateCommandQueue:         "cl_command_queue (cl_context, cl_device_id, cl_ulong, cl_int *)",
	clCreateContext:              "cl_context (const intptr_t *, cl_uint, const cl_device_id *, void (*)(const char *, const void *, size_t, void *), void *, cl_int *)",
	clCreateKernel:               "cl_kernel (cl_program, const char *, cl_int *)",
	clCreateProgramWithBinary:    "cl_program (cl_context, cl_uint, const cl_device_id *, const size_t *, const unsigned char **, cl_int *, cl_int *)",
	clCreateProgramWithSource:    "cl_program (cl_context, cl_uint, const char **, const size_t *, cl_int *)",
	clCreateSubDevices:           "cl_int (cl_device_id, const intptr_t *, " + listed + ")",
	clEnqueueBarrierWithWaitList: "cl_int (cl_command_queue, " + events + ")",
	clEnqueueCopyBuffer:          "cl_int (cl_command_queue, cl_mem, cl_mem, size_t, size_t, size_t, " + events + ")",
	clEnqueueMapBuffer:           "void *(cl_command_queue, cl_mem, cl_uint, cl_ulong, size_t, size_t, " + events + ", cl_int *)",
	clEnqueueMarkerWithWaitList:  "cl_int (cl_command_queue, " + events + ")",
	clEnqueueNDRangeKernel:       "cl_int (cl_command_queue, cl_kernel, cl_uint, const size_t *, const size_t *, const size_t *, " + events + ")",
	clEnqueueReadBuffer:          "cl_int (cl_command_queue, cl_mem, cl_uint, size_t, size_t, void *, " + events + ")",
	clEnqueueUnmapMemObject:      "cl_int (cl_command_queue, cl_mem, void *, " + events + ")",
	clEnqueueWriteBuffer:         "cl_int (cl_command_queue, cl_mem, cl_uint, size_t, size_t, const void *, " + events + ")",
	clFlush:                      "cl_int (cl_command_queue)",
	clGetCommandQueueInfo:        "cl_int (cl_command_queue, " + query + ")",
	clGetDeviceIDs:               "cl_int (cl_platform_id, cl_ulong, " + listed + ")",
	clGetDeviceInfo:              "cl_int (cl_device_id, " + query + ")",
	clGetEventInfo:               "cl_int (cl_event, " + query + ")",
	clGetEventProfilingInfo:      "cl_int (cl_event, " + query + ")",
	clGetMemObjectInfo:           "cl_int (cl_mem, " + query + ")",
	clGetPlatformIDs:             "cl_int (cl_uint, cl_platform_id *, cl_uint *)",
	clGetPlatformInfo:            "cl_int (cl_platform_id, " + query + ")",
	clGetProgramBuildInfo:        "cl_int (cl_program, cl_device_id, " + query + ")",
	clGetProgramInfo:             "cl_int (cl_program, " + query + ")",
	clReleaseCommandQueue:        "cl_int (cl_command_queue)",
	clReleaseDevice:              "cl_int (cl_device_id)",
	clReleaseEvent:               "cl_int (cl_event)",
	clReleaseMemObject:           "cl_int (cl_mem)",
	clReleaseProgram:             "cl_int (cl_program)",
	clRetainEvent:                "cl_int (cl_event)",
	clSetEventCallback:           "cl_int (cl_event, cl_int, void (*)(cl_event, cl_int, void *), void *)",
	clSetKernelArg:               "cl_int (cl_kernel, cl_uint, size_t, const void *)",
}

func TestAgainstHeader(t *testing.T) {
	compile := func(source string) ([]byte, error) {
		cmd := exec.Command("cc", "-fsyntax-only", "-DCL_TARGET_OPENCL_VERSION=120", "-x", "c", "-")
		cmd.Stdin = strings.NewReader("#include <CL/cl.h>\n#include <CL/cl_ext.h>\n" + source)
		return cmd.CombinedOutput()
	}
	if _, err := compile(""); err != nil {
		require.Missing(t, "opencl", "cc cannot include CL/cl.h (Debian: opencl-headers)")
	}
	var source strings.Builder
	state := func(format string, args ...any) {
		fmt.Fprintf(&source, "_Static_assert(%s, %[1]q);\n", fmt.Sprintf(format, args...))
	}
	state("sizeof(cl_int) == 4 && sizeof(cl_mem_object_type) == 4 && sizeof(cl_command_queue_properties) == 8")
	state("sizeof(size_t) == 8 && sizeof(cl_mem) == 8 && CL_SUCCESS == 0 && CL_TRUE == 1 && CL_FALSE == 0")
	for _, f := range functions {
		state("__builtin_types_compatible_p(__typeof__(%s), %s)", f.name, signatures[f])
	}
	for code, name := range statusNames {
		state("%s == %d", name, int32(code))
	}
	// The constants come from their source, so that none can be left out.
	file := must(parser.ParseFile(token.NewFileSet(), "constants.go", nil, 0))(t)
	boundary := regexp.MustCompile(`([a-z])([A-Z])|(FP)([A-Z])`)
	for _, spec := range file.Decls[0].(*ast.GenDecl).Specs {
		c := spec.(*ast.ValueSpec)
		name := boundary.ReplaceAllString(boundary.ReplaceAllString(c.Names[0].Name, "${1}${3}_${2}${4}"), "${1}${3}_${2}${4}")
		state("CL_%s == (%s)", strings.ToUpper(name), types.ExprString(c.Values[0]))
	}
	if out, err := compile(source.String()); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}
