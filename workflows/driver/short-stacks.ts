// The SDK captures a stack, and maps it to source, for every promise that a workflow makes. At the default
// depth that is half of a workflow's CPU time. Three frames still say where an error was thrown.
// The build preloads this module, because the sandbox freezes `Error` before any workflow runs.
Error.stackTraceLimit = 3;
