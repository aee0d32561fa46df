package opencl

// Each constant is named as in CL/cl.h, where a test looks it up.
const (
	platformVersion = 0x0901
	platformName    = 0x0902

	deviceTypeCPU = 1 << 1
	deviceTypeGPU = 1 << 2
	deviceTypeAll = 0xFFFFFFFF

	deviceType                   = 0x1000
	deviceMaxComputeUnits        = 0x1002
	deviceMaxWorkGroupSize       = 0x1004
	deviceMaxWorkItemSizes       = 0x1005
	deviceMaxMemAllocSize        = 0x1010
	deviceMaxParameterSize       = 0x1017
	deviceSingleFPConfig         = 0x101B
	deviceGlobalMemSize          = 0x101F
	deviceLocalMemSize           = 0x1023
	deviceName                   = 0x102B
	deviceVendor                 = 0x102C
	driverVersion                = 0x102D
	deviceVersion                = 0x102F
	deviceExtensions             = 0x1030
	devicePartitionEqually       = 0x1086
	fpCorrectlyRoundedDivideSqrt = 1 << 7

	contextPlatform = 0x1084

	queueContext                  = 0x1090
	queueDevice                   = 0x1091
	queueProperties               = 0x1093
	queueOutOfOrderExecModeEnable = 1 << 0
	queueProfilingEnable          = 1 << 1

	memReadWrite    = 1 << 0
	memAllocHostPtr = 1 << 4
	memType         = 0x1100
	memSize         = 0x1102
	memContext      = 0x1106
	memObjectBuffer = 0x10F0
	mapRead         = 1 << 0
	mapWrite        = 1 << 1

	programBinarySizes = 0x1165
	programBinaries    = 0x1166
	programBuildLog    = 0x1183

	eventCommandExecutionStatus = 0x11D3
	complete                    = 0

	profilingCommandQueued = 0x1280
	profilingCommandStart  = 0x1282
	profilingCommandEnd    = 0x1283

	memObjectAllocationFailure status = -4
	outOfResources             status = -5
	outOfHostMemory            status = -6
	buildProgramFailure        status = -11
	platformNotFoundKHR        status = -1001
)

var statusNames = map[status]string{
	-1:  "CL_DEVICE_NOT_FOUND",
	-2:  "CL_DEVICE_NOT_AVAILABLE",
	-3:  "CL_COMPILER_NOT_AVAILABLE",
	-4:  "CL_MEM_OBJECT_ALLOCATION_FAILURE",
	-5:  "CL_OUT_OF_RESOURCES",
	-6:  "CL_OUT_OF_HOST_MEMORY",
	-11: "CL_BUILD_PROGRAM_FAILURE",
	-14: "CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST",
	-18: "CL_DEVICE_PARTITION_FAILED",
	-30: "CL_INVALID_VALUE",
	-33: "CL_INVALID_DEVICE",
	-34: "CL_INVALID_CONTEXT",
	-36: "CL_INVALID_COMMAND_QUEUE",
	-38: "CL_INVALID_MEM_OBJECT",
	-42: "CL_INVALID_BINARY",
	-46: "CL_INVALID_KERNEL_NAME",
	-51: "CL_INVALID_ARG_SIZE",
	-54: "CL_INVALID_WORK_GROUP_SIZE",
	-58: "CL_INVALID_EVENT",
	-59: "CL_INVALID_OPERATION",
	-61: "CL_INVALID_BUFFER_SIZE",
	-63: "CL_INVALID_GLOBAL_WORK_SIZE",
}
