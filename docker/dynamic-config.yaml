# The embedded server's settings, from src/embedded/server.ts. Without them a hand-over takes
# 200 ms, a timer is a second late, and `kept status` is slower to find a stuck workflow.
history.transferProcessorMaxPollRPS: [{ value: 1000 }]
history.timerProcessorMaxPollRPS: [{ value: 1000 }]
history.queueReaderStuckCriticalAttempts: [{ value: 0 }]
history.timerProcessorMaxTimeShift: [{ value: 50ms }]
history.timerProcessorMaxPollInterval: [{ value: 15s }]
system.enableActivityEagerExecution: [{ value: true }]
matching.numTaskqueueReadPartitions: [{ value: 1 }]
matching.numTaskqueueWritePartitions: [{ value: 1 }]
system.numConsecutiveWorkflowTaskProblemsToTriggerSearchAttribute: [{ value: 2 }]
frontend.enableServerVersionCheck: [{ value: false }]
