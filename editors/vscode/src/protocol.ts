// Generated from the method table: go test ./rpc -update

export type Advice = { cause: string; step: AdviceStep };

export type AdviceStep = "listJobs" | "listTasks" | "listSystemJobs" | "addManager" | "detectDefinition" | "replaceManager" | "removeLive" | "forgetLive" | "forgetLater" | "forgetDamaged" | "forgetLost" | "pruneUnrecorded" | "fetchElsewhere" | "isolateOrOverwrite";

export type Allocation = { account?: string; cores?: number; ends?: string; exclusive?: boolean; gpus?: number; idle: string; nodes?: number; queue?: string; ranks: number; walltime?: string };

export type AllocationFindParams = { directory?: string; launch?: Launch; mode?: LaunchMode; saved?: string };

export type AuthAnswer = { answer?: string };

export type AuthPrompt = { echo: boolean; kind: PromptKind; manager: string; message: string };

export type AwaitedInput = { rank: number };

export type BrowseKind = "file" | "folder" | "module";

export type ChangeStatus = "faster" | "slower" | "same" | "appeared" | "vanished";

export type CheckState = "pending" | "clean" | "errors" | "incomplete";

export type ClientCapabilities = { prompts?: boolean };

export type CompilerCommands = { compile: Array<string>; link: Array<string> };

export type Conflict = { files?: Array<string>; jobs?: Array<string>; remedies: Array<Remedy> };

export type ConformanceCheck = { cause?: string; jobs?: Array<string>; name: string; status: ConformanceStatus; title: string };

export type ConformanceReport = { checks: Array<ConformanceCheck>; ok: boolean };

export type ConformanceStatus = "ok" | "failed" | "unsupported" | "skipped";

export type Copying = { done: number; total: number };

export type DebugAddress = { address: string };

export type DebugAllocation = { id?: string; reason?: string };

export type DebugConfigurations = { compounds?: Array<Record<string, unknown>>; configurations: Array<Record<string, unknown>>; files: Array<DebugFile>; format: DebugFormat; program: string; ranks: Array<RankAddress>; warnings: Array<string> };

export type DebugConfigurationsParams = { format: DebugFormat; id: string; localGdb?: string; ranks?: string };

export type DebugFile = { name: string; text: string };

export type DebugFormat = "cppdbg" | "cdt" | "nvim-dap" | "gdb";

export type DebugInput = { end?: boolean; text?: string };

export type DebugJob = { id: string };

export type DebugMode = "session" | "server" | "unattended";

export type DebugOpenParams = Record<string, unknown>;

export type DebugStacksParams = { debug?: Record<string, unknown>; full?: boolean; id: string; ranks?: string; task?: number; variables?: boolean };

export type DebugTarget = { core?: string; job?: string; pid?: number; task?: number };

export type Definition = { form: Record<string, unknown>; kind?: DefinitionKind; name: string; resourcesForm?: Record<string, unknown>; source: string; title?: string };

export type DefinitionChoices = { choices: Record<string, Array<string>> };

export type DefinitionChoicesParams = { manager?: string; modules?: Array<string>; name?: string; setup?: string | Array<string> };

export type DefinitionDescribeParams = { name: string };

export type DefinitionEntry = { error?: string; kind?: DefinitionKind; name: string; source: string; title?: string };

export type DefinitionKind = "scheduler" | "launcher" | "profiler" | "debugger";

export type DefinitionList = { definitions: Array<DefinitionEntry> };

export type DefinitionListParams = { kind?: DefinitionKind };

export type DefinitionParseParams = { command: string; exitCode?: number; name: string; stderr?: string; stdout?: string };

export type DefinitionSchemaParams = Record<string, unknown>;

export type DefinitionValidateParams = { path?: string; text?: string };

export type Dependency = { id: string; on?: DependencyCondition };

export type DependencyCondition = "success" | "any";

export type EdgeReport = { callee: string; calleeId: number; caller: string; callerId: number; calls?: number; inclusive: number };

export type Empty = Record<string, unknown>;

export type EndedForward = { address?: string };

export type ErrorData = { advice?: Advice; conflict?: Conflict; job?: string; kind: ErrorKind; problems?: Array<Problem> };

export type ErrorKind = "invalid" | "notFound" | "conflict" | "unreachable" | "auth" | "rejected" | "unsupported" | "limit" | "cancelled" | "internal";

export type ExportFormat = "html" | "pprof" | "tau";

export type ExportedProfile = { output: string; warnings?: Array<string> };

export type FetchedFiles = { files: Array<string>; warnings?: Array<string> };

export type FileKind = "file" | "folder" | "other";

export type FileLine = { exclusive: number; file: string; inclusive: number; line: number; mpi: number };

export type FileReport = { exclusive: number; file: string };

export type FolderEntry = { kind: FileKind; link?: boolean; modified: string; name: string; path?: string; size?: number };

export type FolderPage = { entries: Array<FolderEntry>; next?: string; parent?: string; path: string };

export type FollowedPage = { data?: string; done: boolean; error?: string; followId?: string; id: string; next: number; offset: number; path?: string; size: number; stream: OutputKind; task?: number; text: string };

export type FormBrowse = { kind: BrowseKind; manager: string; start?: string };

export type FormEdit = { key: string; picked?: string; start?: string; text?: string };

export type FormField = { browse?: FormBrowse; choices?: Array<string>; description?: string; key: string; placeholder?: string; text: string; title: string; widget: FormWidget };

export type FormLookup = { manager: string; modules?: Array<string>; name?: string; setup?: string };

export type FormProblem = { field?: string; key: string; message: string; removable?: boolean };

export type FormSection = { fields: Array<FormField>; id: string; open: boolean; title: string };

export type FormWidget = "text" | "lines" | "checkbox" | "choice";

export type Forward = { address: string; id: string; message?: string; node: string; port: number; rank?: number; state: ForwardState; task?: number };

export type ForwardState = "waiting" | "open" | "reconnecting" | "closed";

export type FoundAllocation = { allocation?: Job; launch?: Launch; reason?: string };

export type HostAlias = { hostName?: string; name: string; user?: string };

export type HostFilesParams = { cursor?: string; job?: string; manager?: string; path?: string };

export type HostList = { hosts: Array<HostAlias> };

export type HostListParams = { sshConfig?: string };

export type HostModulesParams = { manager?: string; modules?: Array<string>; setup?: string | Array<string> };

export type HotLine = { changed?: boolean; exclusive: number; file: string; inclusive: number; line: number; mpi: number; text?: string };

export type Imbalance = { file?: string; line?: number; others: number; region: string; regionId: number; slow: number; slowRanks: string; summary: string; wait?: ImbalanceWait };

export type ImbalanceWait = { call: string; extra: number; file?: string; line?: number };

export type ImportSource = { file?: string; header?: string };

export type ImportedLaunch = { definition?: string; launch: Launch; warnings?: Array<string> };

export type InitializeParams = { capabilities?: ClientCapabilities };

export type Job = { actions?: Array<JobAction>; allocation?: Allocation; check?: JobCheck; cwd?: string; debug?: string; directory?: string; ended?: string; exitCode?: number; exitStatus?: number; explanation?: string; final?: boolean; id: string; interactive?: boolean; launch?: Record<string, unknown>; manager: string; messages?: Array<JobMessage>; name?: string; nativeId?: string; nativeState?: string; nodes?: Array<string>; origin?: string; profiler?: string; rank?: number; reason?: string; rerunOf?: string; revision: number; signal?: string; stale?: boolean; started?: string; state: JobState; stderr?: string; stdout?: string; submitted: string; summary: string; task?: number; tasks?: Record<string, number>; usage?: Usage; warnings?: Array<string>; within?: string };

export type JobAction = "cancel" | "deallocate" | "hold" | "release" | "suspend" | "resume" | "signal" | "stacks" | "attach" | "forward" | "profile" | "rerun" | "rerunFailed" | "forget";

export type JobAdoptParams = { manager: string; nativeId: unknown };

export type JobCancelParams = { id: string; task?: number };

export type JobCheck = { notes?: Array<string>; state: CheckState; summary?: string; tool: string };

export type JobFetchParams = { id: string; overwrite?: boolean; paths: Array<string>; strict?: boolean; to: string };

export type JobFollowParams = { followId?: string; id: string; limit?: number; offsets?: Record<string, number>; raw?: boolean; streams?: Array<OutputKind>; task?: number; written?: boolean };

export type JobForgetParams = { force?: boolean; id: string };

export type JobForwardParams = { debug?: Record<string, unknown>; id: string; localPort?: number; port: number; rank?: number; task?: number };

export type JobGetParams = { id: string; refresh?: boolean; task?: number; usage?: boolean };

export type JobHoldParams = { id: string; task?: number };

export type JobInputParams = { columns?: number; eof?: boolean; id: string; rows?: number; text?: string };

export type JobList = { jobs: Array<Job>; next?: string; warnings?: Array<string> };

export type JobListParams = { allocations?: boolean; cursor?: string; limit?: number; live?: boolean; manager?: string; name?: string; offline?: boolean; profiled?: boolean; state?: JobState; within?: string };

export type JobMessage = { column?: number; file: string; line?: number; message: string; ranks?: string; related?: Array<RelatedMessage>; severity?: Severity; stack?: Array<MessageFrame> };

export type JobOutputParams = { follow?: boolean; followId?: string; id: string; limit?: number; offset?: number; raw?: boolean; stream?: OutputKind; task?: number };

export type JobPreview = { command: Array<string>; files?: Record<string, string>; outline: string; script: string; stdin?: string; warnings: Array<string> };

export type JobPreviewParams = { directory?: string; launch?: Launch; mode?: LaunchMode; saved?: string };

export type JobProcessesParams = { id: string; task?: number };

export type JobPruneParams = { dryRun?: boolean; manager?: string; olderThan?: string; unrecorded?: boolean };

export type JobReference = { id: string };

export type JobReleaseParams = { id: string; task?: number };

export type JobRerunParams = { id: string; isolate?: boolean; newId?: string; overwrite?: boolean; tasks?: string; within?: string };

export type JobResumeParams = { id: string; task?: number };

export type JobRunParams = { directory?: string; follow?: boolean; followId?: string; id?: string; launch?: Launch; mode?: LaunchMode; raw?: boolean; saved?: string };

export type JobSignalParams = { id: string; signal: unknown; task?: number };

export type JobState = "submitting" | "queued" | "held" | "running" | "suspended" | "completed" | "failed" | "cancelled" | "lost";

export type JobSubmitParams = { directory?: string; id?: string; launch?: Launch; mode?: LaunchMode; saved?: string };

export type JobSuspendParams = { id: string; task?: number };

export type JobTasksParams = { cursor?: string; id: string; limit?: number; state?: JobState };

export type JobUnfollowParams = { followId?: string; id?: string; stream?: OutputKind; task?: number };

export type JobUnforwardParams = { id: string; localPort?: number; port: number; rank?: number; task?: number };

export type JobWaitParams = { id: string; task?: number; timeout?: string; until?: JobState };

export type Launch = { after?: Array<Dependency>; allocation?: LaunchAllocation; args?: Array<string>; array?: string; attributes?: Record<string, unknown>; build?: LaunchBuild; builtBy?: string; cwd?: string; debug?: Record<string, unknown>; env?: Record<string, string>; hold?: boolean; imported?: ImportSource; interactive?: boolean; labelOutput?: boolean; launcher?: string; manager?: string; mergeOutput?: boolean; modules?: Array<string>; name?: string; profile?: Record<string, unknown>; program?: string; resources?: Resources; script?: string; scriptText?: string; setup?: string | Array<string>; sourceMap?: Record<string, string>; stderr?: string; stdin?: string; stdout?: string; sync?: LaunchSync; wholeArray?: string; within?: string; wrapper?: Array<string> };

export type LaunchAllocation = { idle?: string };

export type LaunchBase = { launch?: Record<string, unknown>; name?: string };

export type LaunchBuild = { command?: string | Array<string>; flags?: string | Array<string>; only?: boolean };

export type LaunchDraft = { base?: LaunchBase; launch: Record<string, unknown>; name: string };

export type LaunchForm = { choices: Array<FormLookup>; debugMode?: DebugMode; draft: LaunchDraft; modes: Array<LaunchMode>; preview?: JobPreview; problems: Array<FormProblem>; sections: Array<FormSection>; unsaved: boolean };

export type LaunchFormParams = { directory?: string; draft?: LaunchDraft; edits?: Array<FormEdit>; mode?: LaunchMode; saved?: string };

export type LaunchGetParams = { directory?: string; launch?: Launch; mode?: LaunchMode; saved?: string };

export type LaunchImportParams = { directory?: string; manager?: string; path?: string; text?: string };

export type LaunchList = { launches: Record<string, Launch> };

export type LaunchListParams = { directory?: string; name?: string };

export type LaunchMode = "run" | "debug" | "profile";

export type LaunchRemoveParams = { directory?: string; name: string };

export type LaunchRenameParams = { directory?: string; name: string; newName: string };

export type LaunchResolveParams = { directory?: string; launch?: Launch; mode?: LaunchMode; saved?: string; target?: DebugTarget };

export type LaunchSaveParams = { base?: LaunchBase; directory?: string; launch: Launch; name: string; overwrite?: boolean };

export type LaunchScaleParams = { directory?: string; launch?: Launch; mode?: LaunchMode; saved?: string; sizes: Array<number>; study?: string };

export type LaunchSync = { copy?: boolean; exclude?: Array<string>; from?: string; isolate?: boolean; overwrite?: boolean };

export type LaunchTools = { defaults?: Record<string, unknown>; launcher?: string; manager: string; scheduler: string };

export type LaunchToolsParams = { directory?: string; launch?: Launch };

export type LineReport = { exclusive: number; inclusive: number; line: number; mpi: number };

export type LinesReport = { file?: string; files: Array<FileReport>; hottest: Array<FileLine>; lines: Array<LineReport>; metric: string; source?: SourceText; tool: string; total: number; unit: MetricUnit; warnings?: Array<string> };

export type Login = { holder: number; processes: number; since: string; until?: string };

export type Manager = { attributes?: Record<string, unknown>; capabilities?: Array<string>; commandTimeout?: string; definition?: string; directory?: string; error?: string; errorKind?: ErrorKind; host?: string; keepLogin?: string; launcher?: string; login?: Login; name?: string; pollInterval?: string; setup?: string | Array<string>; shell?: string; sshConfig?: string; state: ManagerState };

export type ManagerAddParams = { attributes?: Record<string, unknown>; commandTimeout?: string; definition?: string; directory?: string; host?: string; keepLogin?: string; launcher?: string; name?: string; pollInterval?: string; replace?: boolean; settings?: Array<string>; setup?: string | Array<string>; shell?: string; sshConfig?: string };

export type ManagerCheckParams = { attributes?: Record<string, unknown>; modules?: Array<string>; name: string; only?: Array<string>; resources?: Resources; skip?: Array<string>; timeout?: string };

export type ManagerJobDetailsParams = { job: string; name: string };

export type ManagerJobsParams = { name: string };

export type ManagerList = { managers: Array<Manager> };

export type ManagerListParams = { name?: string };

export type ManagerLogoutParams = { name: string };

export type ManagerNodesParams = { name: string };

export type ManagerQueuesParams = { name: string };

export type ManagerReference = { name: string };

export type ManagerRemoveParams = { force?: boolean; name: string };

export type ManagerStartParams = { name: string };

export type ManagerState = "stopped" | "starting" | "running" | "error";

export type ManagerStopParams = { name: string };

export type ManagerUnwatchParams = { name: string };

export type ManagerWatchParams = { name: string; whole?: boolean };

export type MergedValue = { error?: string; ranks: string; value: string };

export type MergedValues = { text: string; values: Array<MergedValue> };

export type MergedVariable = { name: string; type?: string; values: Array<MergedValue> };

export type MessageFrame = { file?: string; function?: string; line?: number; object?: string };

export type Metric = { aliases?: Array<string>; name: string; unit: MetricUnit };

export type MetricUnit = "seconds" | "count";

export type ModuleList = { modules: Array<string> };

export type Node = { cores?: number; coresUsed?: number; description: string; gpus?: number; gpusUsed?: number; jobs?: Array<string>; load?: number; memory?: number; memoryFree?: number; memoryUsed?: number; name: string; nativeState?: string; own?: boolean; queues?: Array<string>; reason?: string; shares?: Array<NodeShare>; state: NodeState; usedFraction?: number };

export type NodeCount = { nodes: number; state: NodeState };

export type NodeList = { nodes: Array<Node> };

export type NodeShare = { cores?: number; job: string; own?: boolean; user?: string };

export type NodeState = "idle" | "mixed" | "busy" | "offline" | "down" | "unknown";

export type OutputKind = "stdout" | "stderr" | "build" | "scheduler";

export type OutputPage = { data?: string; done: boolean; next: number; offset: number; path?: string; size: number; text: string };

export type ParsedOutput = { records: Array<ParsedRecord> };

export type ParsedRecord = { alias?: string; arrayId?: string; cluster?: string; cores?: number; coresUsed?: number; cpuTime?: number; default?: boolean; elapsed?: number; exitCode?: number; exitCodes?: string; features?: Array<string>; foreign?: boolean; gpus?: number; gpusUsed?: number; host?: string; jobs?: Array<string>; load?: number; maxWalltime?: number; memory?: number; memoryFree?: number; memoryUsed?: number; name?: string; nativeId?: string; nativeState?: string; nodes?: Array<string>; outside?: boolean; peakMemory?: number; peakOf?: string; pid?: number; program?: string; queue?: string; queued?: number; queues?: Array<string>; rank?: number; reason?: string; requeued?: boolean; run?: string; running?: number; shares?: Record<string, number>; signal?: string; size?: number; stamp?: string; startTime?: string; started?: string; state?: string; stderr?: string; stdout?: string; submitTime?: string; submitted?: number; tag?: string; task?: string; user?: string; value?: string; walltime?: number };

export type Problem = { file?: string; key: string; line?: number; message: string };

export type ProcessList = { missing?: string; processes: Array<RankProcess>; unfollowed?: Array<string>; unsearched?: Array<UnsearchedNode>; warnings?: Array<string> };

export type ProfileCompareParams = { after: ProfileSource; before: ProfileSource; metric?: string; rank?: number; thread?: number };

export type ProfileComparison = { after: number; before: number; metric: string; regions: Array<RegionChange>; unit: MetricUnit; warnings?: Array<string> };

export type ProfileExportParams = { editor?: string; format: ExportFormat; id?: string; metric?: string; noSource?: boolean; output: string; path?: string; rank?: number; sourceMap?: Record<string, string>; task?: number; thread?: number };

export type ProfileLinesParams = { file?: string; id?: string; metric?: string; path?: string; rank?: number; sourceMap?: Record<string, string>; task?: number; thread?: number };

export type ProfileReport = { edges: Array<EdgeReport>; hasLines?: boolean; hottest?: Array<HotLine>; imbalances?: Array<Imbalance>; metric: string; metrics: Array<Metric>; rankGroups?: Array<RankGroup>; rankSplits?: Array<RankSplit>; ranks: number; regions: Array<RegionReport>; split?: TimeSplit; threads: Array<ThreadReport>; tool: string; total: number; unit: MetricUnit; warnings?: Array<string> };

export type ProfileReportParams = { id?: string; metric?: string; path?: string; rank?: number; sourceMap?: Record<string, string>; task?: number; thread?: number };

export type ProfileScalingParams = { ids: Array<string>; output?: string };

export type ProfileSource = { id?: string; path?: string; sourceMap?: Record<string, string>; task?: number };

export type Progress = { token: unknown; value: ProgressValue };

export type ProgressKind = "begin" | "report" | "end";

export type ProgressValue = { blocked?: boolean; copying?: Copying; kind: ProgressKind; message: string; title: string };

export type PromptKind = "password" | "passphrase" | "challenge" | "hostKey";

export type PruneItem = { advice?: Advice; id?: string; kind: string; manager?: string; path?: string; reason?: string };

export type PruneResult = { kept: Array<PruneItem>; removed: Array<PruneItem>; warnings?: Array<string>; younger: number };

export type Queue = { default?: boolean; maxWalltime?: string; name: string; nativeState?: string; queued?: number; running?: number; state?: string };

export type QueueList = { queues: Array<Queue> };

export type RankAddress = { address: string; rank: number };

export type RankChoice = { ranks: string };

export type RankGroup = { computing: number; count: number; io: number; label: string; mpi: number; ranks: string; unseen?: number };

export type RankProcess = { host: string; ownRank?: number; pid: number; program?: string; rank: number };

export type RankSplit = { computing: number; io: number; mpi: number; rank: number; unseen?: number };

export type RankState = "crashed" | "stopped" | "running" | "ended";

export type RankStates = { focus?: string; groups: Array<StateGroup> };

export type RegionChange = { after: number; before: number; callsAfter?: number; callsBefore?: number; change: number; file?: string; line?: number; name: string; overlaps?: boolean; ratio?: number; status: ChangeStatus };

export type RegionReport = { calls?: number; exclusive: number; file?: string; group?: string; id: number; imbalance: number; inclusive: number; inclusiveImbalance: number; kind?: string; label?: string; line?: number; maximum: number; mean: number; minimum: number; name: string; overlaps?: boolean };

export type RegionScaling = { file?: string; kind?: string; line?: number; lost: number; name: string; overlaps?: boolean; points: Array<ScalingPoint>; trend: ScalingTrend };

export type RelatedMessage = { message: string; stack: Array<MessageFrame> };

export type Remedy = { name: string; sync?: Record<string, unknown> };

export type RepeatedRun = { id: string; time: number };

export type ResolvedLaunch = { build: Array<ResolvedStep>; compilers?: Record<string, CompilerCommands>; data?: string; processes: Array<ResolvedStep>; restartTogether: boolean; setup?: string; warnings: Array<string> };

export type ResolvedStep = { argv: Array<string>; cwd: string; env: Record<string, string>; host?: string; input?: string; rank?: number; role: string; via?: string };

export type Resources = { account?: string; exclusive?: boolean; gpus?: number; memory?: string; nodes?: number; queue?: string; ranks?: number; ranksPerNode?: number; threads?: number; walltime?: string };

export type RpcDiscoverParams = Record<string, unknown>;

export type RunResult = { build?: string; job: Job; stderr: string; stdout: string; truncated?: boolean };

export type ScaledRun = { efficiency?: number; id: string; ideal: number; mpi?: number; ranks: number; repeats?: Array<RepeatedRun>; speedup?: number; time: number };

export type ScalingPoint = { efficiency?: number; ranks: number; speedup?: number; time: number };

export type ScalingReport = { measure: string; metric: string; metricUnit: MetricUnit; regions: Array<RegionScaling>; runs: Array<ScaledRun>; tool: string; unit: MetricUnit; warnings?: Array<string> };

export type ScalingTrend = "scales" | "lags" | "serial" | "grows" | "minor";

export type SchedulerDetail = { name: string; value: string };

export type SelectedLaunch = { directory?: string; launch?: Launch };

export type ServiceInfo = { name: string; protocol: number; version: string };

export type Severity = "error" | "warning" | "note";

export type ShutdownParams = Record<string, unknown>;

export type SourceText = { changed?: boolean; problem?: string; text?: Array<string> };

export type StackFrame = { file?: string; function: string; library?: string; line?: number };

export type StackGroup = { crash?: string; frames: Array<StackFrame>; inMpi?: boolean; message?: string; ranks: string; variables?: Array<MergedVariable>; variablesOf?: string };

export type Stacks = { groups: Array<StackGroup>; missing?: string; recorded?: string; threads?: Array<StackGroup>; time?: string; warnings?: Array<string> };

export type StacksArguments = { ranks?: string; variables?: boolean };

export type StateGroup = { count: number; crash?: string; frame?: StackFrame; ranks: string; reason?: string; state: RankState; summary: string };

export type StudyJob = { directory?: string; id: string; launch: Launch };

export type StudyPlan = { chained: boolean; jobs: Array<StudyJob>; study: string; warnings?: Array<string> };

export type SystemJob = { cores?: number; expectedStart?: string; id?: string; key: string; name?: string; nativeId: string; nativeState?: string; nodes?: Array<string>; own?: boolean; queue?: string; reason?: string; started?: string; state: string; submitted?: string; task?: string; user?: string; walltime?: string };

export type SystemJobDetails = { details: Array<SchedulerDetail> };

export type SystemJobList = { jobs: Array<SystemJob> };

export type SystemRemovals = { jobs?: Array<string>; nodes?: Array<string>; queues?: Array<string> };

export type SystemSummary = { cores?: number; coresUsed?: number; gpus?: number; gpusUsed?: number; nodes: number; ownNodes: number; states: Array<NodeCount>; text: string };

export type SystemUpdate = { error?: string; jobs?: Array<SystemJob>; name: string; nodes?: Array<Node>; queues?: Array<Queue>; removed?: SystemRemovals; stale?: boolean; summary: SystemSummary };

export type TaskList = { next?: string; tasks: Array<TaskStatus> };

export type TaskStatus = { ended?: string; exitCode?: number; nativeId?: string; nativeState?: string; nodes?: Array<string>; rank?: number; reason?: string; signal?: string; stale?: boolean; started?: string; state: JobState; stderr?: string; stdout?: string; task: number; usage?: Usage };

export type ThreadReport = { rank: number; thread: number; total: number };

export type TimeSplit = { computing: number; io: number; mpi: number; unseen?: number };

export type UnsearchedNode = { host: string; reason: string };

export type Usage = { cores?: number; cpuEfficiency?: number; cpuTasks?: number; cpuTime?: number; elapsed?: number; lines: Array<UsageLine>; memory?: number; memoryOf?: UsageScope; peakMemory?: number; peakOf?: UsageScope; walltime?: number };

export type UsageLine = { name: string; text: string };

export type UsageScope = "process" | "task" | "node" | "job";

export type Validation = { problems: Array<Problem> };

export type ValuesArguments = { command?: boolean; expression: string; frameId?: number; hex?: boolean; ranks?: string };

export interface Methods {
  "initialize": [InitializeParams, ServiceInfo];
  "shutdown": [ShutdownParams, Empty];
  "rpc.discover": [RpcDiscoverParams, Record<string, unknown>];
  "definition/list": [DefinitionListParams, DefinitionList];
  "definition/describe": [DefinitionDescribeParams, Definition];
  "definition/choices": [DefinitionChoicesParams, DefinitionChoices];
  "definition/validate": [DefinitionValidateParams, Validation];
  "definition/parse": [DefinitionParseParams, ParsedOutput];
  "definition/schema": [DefinitionSchemaParams, Record<string, unknown>];
  "host/list": [HostListParams, HostList];
  "host/files": [HostFilesParams, FolderPage];
  "host/modules": [HostModulesParams, ModuleList];
  "manager/add": [ManagerAddParams, Manager];
  "manager/list": [ManagerListParams, ManagerList];
  "manager/remove": [ManagerRemoveParams, Manager];
  "manager/start": [ManagerStartParams, Manager];
  "manager/stop": [ManagerStopParams, Manager];
  "manager/logout": [ManagerLogoutParams, Manager];
  "manager/queues": [ManagerQueuesParams, QueueList];
  "manager/nodes": [ManagerNodesParams, NodeList];
  "manager/jobs": [ManagerJobsParams, SystemJobList];
  "manager/jobDetails": [ManagerJobDetailsParams, SystemJobDetails];
  "manager/watch": [ManagerWatchParams, SystemUpdate];
  "manager/unwatch": [ManagerUnwatchParams, Manager];
  "manager/check": [ManagerCheckParams, ConformanceReport];
  "job/preview": [JobPreviewParams, JobPreview];
  "job/submit": [JobSubmitParams, Job];
  "job/run": [JobRunParams, RunResult];
  "job/rerun": [JobRerunParams, Job];
  "job/get": [JobGetParams, Job];
  "job/list": [JobListParams, JobList];
  "job/tasks": [JobTasksParams, TaskList];
  "job/wait": [JobWaitParams, Job];
  "job/output": [JobOutputParams, OutputPage];
  "job/follow": [JobFollowParams, Job];
  "job/unfollow": [JobUnfollowParams, Empty];
  "job/cancel": [JobCancelParams, Job];
  "job/hold": [JobHoldParams, Job];
  "job/release": [JobReleaseParams, Job];
  "job/suspend": [JobSuspendParams, Job];
  "job/resume": [JobResumeParams, Job];
  "job/signal": [JobSignalParams, Job];
  "job/input": [JobInputParams, Job];
  "job/forget": [JobForgetParams, Job];
  "job/prune": [JobPruneParams, PruneResult];
  "job/fetch": [JobFetchParams, FetchedFiles];
  "job/adopt": [JobAdoptParams, Job];
  "job/processes": [JobProcessesParams, ProcessList];
  "job/forward": [JobForwardParams, Forward];
  "job/unforward": [JobUnforwardParams, EndedForward];
  "allocation/find": [AllocationFindParams, FoundAllocation];
  "launch/list": [LaunchListParams, LaunchList];
  "launch/save": [LaunchSaveParams, LaunchList];
  "launch/rename": [LaunchRenameParams, LaunchList];
  "launch/remove": [LaunchRemoveParams, LaunchList];
  "launch/get": [LaunchGetParams, SelectedLaunch];
  "launch/form": [LaunchFormParams, LaunchForm];
  "launch/tools": [LaunchToolsParams, LaunchTools];
  "launch/import": [LaunchImportParams, ImportedLaunch];
  "launch/resolve": [LaunchResolveParams, ResolvedLaunch];
  "launch/scale": [LaunchScaleParams, StudyPlan];
  "profile/report": [ProfileReportParams, ProfileReport];
  "profile/lines": [ProfileLinesParams, LinesReport];
  "profile/compare": [ProfileCompareParams, ProfileComparison];
  "profile/scaling": [ProfileScalingParams, ScalingReport];
  "profile/export": [ProfileExportParams, ExportedProfile];
  "debug/open": [DebugOpenParams, DebugAddress];
  "debug/configurations": [DebugConfigurationsParams, DebugConfigurations];
  "debug/stacks": [DebugStacksParams, Stacks];
  "auth/prompt": [AuthPrompt, AuthAnswer];
}

export interface Notifications {
  "job/changed": Job;
  "job/forgotten": JobReference;
  "job/outputted": FollowedPage;
  "allocation/expiring": Job;
  "forward/changed": Forward;
  "manager/changed": Manager;
  "manager/removed": ManagerReference;
  "manager/updated": SystemUpdate;
  "$/progress": Progress;
}

export interface DebugRequests {
  "slipway/ranks": [Empty, RankStates];
  "slipway/watchRanks": [Empty, Empty];
  "slipway/values": [ValuesArguments, MergedValues];
  "slipway/stacks": [StacksArguments, Stacks];
  "slipway/focus": [RankChoice, RankChoice];
  "slipway/input": [DebugInput, Empty];
}

export interface DebugEvents {
  "slipway/job": DebugJob;
  "slipway/allocation": DebugAllocation;
  "slipway/ranks": RankStates;
  "slipway/input": AwaitedInput;
}
