// Generated from the method table: go test ./rpc -update

export type ErrorData = { advice?: { cause: string; step: "listJobs" | "listTasks" | "listSystemJobs" | "addManager" | "detectDefinition" | "replaceManager" | "forgetLive" | "forgetLater" | "forgetDamaged" | "forgetLost" | "pruneUnrecorded" | "fetchElsewhere" | "isolateOrOverwrite" }; conflict?: { files?: Array<string>; jobs?: Array<string>; remedies: Array<{ name: string; sync?: Record<string, unknown> }> }; job?: string; kind: string; problems?: Array<{ file?: string; key: string; line?: number; message: string }> };

export type Job = { cwd?: string; debug?: string; directory?: string; ended?: string; exitCode?: number; exitStatus?: number; explanation?: string; id: string; interactive?: boolean; launch?: Record<string, unknown>; manager: string; messages?: Array<{ column?: number; file: string; line?: number; message: string; severity?: string }>; name?: string; nativeId?: string; nativeState?: string; nodes?: Array<string>; profiler?: string; rank?: number; reason?: string; revision: number; signal?: string; stale?: boolean; started?: string; state: "submitting" | "queued" | "held" | "running" | "suspended" | "completed" | "failed" | "cancelled" | "lost"; stderr?: string; stdout?: string; submitted: string; task?: number; tasks?: Record<string, number>; warnings?: Array<string> };

export type Launch = { after?: Array<{ id: string; on?: "success" | "any" }>; args?: Array<string>; array?: string; attributes?: Record<string, unknown>; build?: { command?: string | Array<string>; flags?: string | Array<string>; only?: boolean }; cwd?: string; debug?: Record<string, unknown>; env?: Record<string, string>; hold?: boolean; imported?: { file?: string; header?: string }; interactive?: boolean; labelOutput?: boolean; launcher?: string; manager?: string; mergeOutput?: boolean; modules?: Array<string>; name?: string; profile?: Record<string, unknown>; program?: string; resources?: { account?: string; exclusive?: boolean; gpus?: number; memory?: string; nodes?: number; queue?: string; ranks?: number; ranksPerNode?: number; threads?: number; walltime?: string }; script?: string; scriptText?: string; setup?: string | Array<string>; sourceMap?: Record<string, string>; stderr?: string; stdin?: string; stdout?: string; sync?: { copy?: boolean; exclude?: Array<string>; from?: string; isolate?: boolean; overwrite?: boolean }; wrapper?: Array<string> };

export type Manager = { attributes?: Record<string, unknown>; capabilities?: Array<string>; commandTimeout?: string; definition?: string; directory?: string; error?: string; errorKind?: string; host?: string; launcher?: string; name?: string; pollInterval?: string; setup?: string | Array<string>; shell?: string; sshConfig?: string; state: "stopped" | "starting" | "running" | "error" };

export type Node = { cores?: number; coresUsed?: number; gpus?: number; gpusUsed?: number; jobs?: Array<string>; name: string; nativeState?: string; queues?: Array<string>; reason?: string; state: string };

export type Queue = { default?: boolean; maxWalltime?: string; name: string; nativeState?: string; queued?: number; running?: number; state?: string };

export type SystemJob = { cores?: number; id?: string; name?: string; nativeId: string; nativeState?: string; nodes?: Array<string>; own?: boolean; queue?: string; reason?: string; state: string; task?: string; user?: string };

export interface Methods {
  "initialize": [{ capabilities?: { prompts?: boolean } }, { name: string; protocol: number; version: string }];
  "shutdown": [Record<string, unknown>, Record<string, unknown>];
  "rpc.discover": [Record<string, unknown>, Record<string, unknown>];
  "definition/list": [{ kind?: "scheduler" | "launcher" | "profiler" | "debugger" }, { definitions: Array<{ error?: string; kind?: "scheduler" | "launcher" | "profiler" | "debugger"; name: string; source: string; title?: string }> }];
  "definition/describe": [{ name: string }, { form: Record<string, unknown>; kind?: "scheduler" | "launcher" | "profiler" | "debugger"; name: string; resourcesForm?: Record<string, unknown>; source: string; title?: string }];
  "definition/choices": [{ manager?: string; name?: string }, { choices: Record<string, Array<string>> }];
  "definition/validate": [{ path?: string; text?: string }, { problems: Array<{ file?: string; key: string; line?: number; message: string }> }];
  "definition/parse": [{ command: string; exitCode?: number; name: string; stderr?: string; stdout?: string }, { records: Array<{ alias?: string; arrayId?: string; cluster?: string; cores?: number; coresUsed?: number; default?: boolean; exitCode?: number; exitCodes?: string; features?: Array<string>; foreign?: boolean; gpus?: number; gpusUsed?: number; host?: string; jobs?: Array<string>; maxWalltime?: number; name?: string; nativeId?: string; nativeState?: string; nodes?: Array<string>; outside?: boolean; pid?: number; program?: string; queue?: string; queued?: number; queues?: Array<string>; rank?: number; reason?: string; requeued?: boolean; run?: string; running?: number; signal?: string; size?: number; stamp?: string; started?: string; state?: string; stderr?: string; stdout?: string; submitted?: number; tag?: string; task?: string; user?: string; value?: string }> }];
  "definition/schema": [Record<string, unknown>, Record<string, unknown>];
  "host/list": [{ sshConfig?: string }, { hosts: Array<{ hostName?: string; name: string; user?: string }> }];
  "manager/add": [{ attributes?: Record<string, unknown>; commandTimeout?: string; definition?: string; directory?: string; host?: string; launcher?: string; name?: string; pollInterval?: string; replace?: boolean; settings?: Array<string>; setup?: string | Array<string>; shell?: string; sshConfig?: string }, Manager];
  "manager/list": [{ name?: string }, { managers: Array<Manager> }];
  "manager/remove": [{ name: string }, Manager];
  "manager/start": [{ name: string }, Manager];
  "manager/stop": [{ name: string }, Manager];
  "manager/queues": [{ name: string }, { queues: Array<Queue> }];
  "manager/nodes": [{ name: string }, { nodes: Array<Node> }];
  "manager/jobs": [{ name: string }, { jobs: Array<SystemJob> }];
  "manager/watch": [{ name: string }, { error?: string; jobs?: Array<SystemJob>; name: string; nodes?: Array<Node>; queues?: Array<Queue>; removed?: { jobs?: Array<string>; nodes?: Array<string>; queues?: Array<string> }; stale?: boolean }];
  "manager/unwatch": [{ name: string }, Manager];
  "manager/check": [{ attributes?: Record<string, unknown>; modules?: Array<string>; name: string; only?: Array<string>; resources?: { account?: string; exclusive?: boolean; gpus?: number; memory?: string; nodes?: number; queue?: string; ranks?: number; ranksPerNode?: number; threads?: number; walltime?: string }; skip?: Array<string>; timeout?: string }, { checks: Array<{ cause?: string; jobs?: Array<string>; name: string; status: string; title: string }>; ok: boolean }];
  "job/preview": [{ directory?: string; launch: Launch }, { command: Array<string>; files?: Record<string, string>; outline: string; script: string; stdin?: string; warnings: Array<string> }];
  "job/submit": [{ directory?: string; id?: string; launch: Launch }, Job];
  "job/run": [{ directory?: string; follow?: boolean; id?: string; launch: Launch; raw?: boolean }, { build?: string; job: Job; stderr: string; stdout: string; truncated?: boolean }];
  "job/get": [{ id: string; refresh?: boolean; task?: number }, Job];
  "job/list": [{ cursor?: string; limit?: number; live?: boolean; manager?: string; name?: string; offline?: boolean; profiled?: boolean; state?: "submitting" | "queued" | "held" | "running" | "suspended" | "completed" | "failed" | "cancelled" | "lost" }, { jobs: Array<Job>; next?: string; warnings?: Array<string> }];
  "job/tasks": [{ cursor?: string; id: string; limit?: number; state?: "submitting" | "queued" | "held" | "running" | "suspended" | "completed" | "failed" | "cancelled" | "lost" }, { next?: string; tasks: Array<{ ended?: string; exitCode?: number; nativeId?: string; nativeState?: string; nodes?: Array<string>; rank?: number; reason?: string; signal?: string; stale?: boolean; started?: string; state: "submitting" | "queued" | "held" | "running" | "suspended" | "completed" | "failed" | "cancelled" | "lost"; stderr?: string; stdout?: string; task: number }> }];
  "job/wait": [{ id: string; task?: number; timeout?: string; until?: "submitting" | "queued" | "held" | "running" | "suspended" | "completed" | "failed" | "cancelled" | "lost" }, Job];
  "job/output": [{ follow?: boolean; id: string; limit?: number; offset?: number; raw?: boolean; stream?: "stdout" | "stderr" | "build" | "scheduler"; task?: number }, { data?: string; done: boolean; next: number; offset: number; path?: string; size: number; text: string }];
  "job/follow": [{ id: string; limit?: number; offsets?: Record<string, number>; raw?: boolean; streams?: Array<"stdout" | "stderr" | "build" | "scheduler">; task?: number; written?: boolean }, Job];
  "job/unfollow": [{ id: string; stream?: "stdout" | "stderr" | "build" | "scheduler"; task?: number }, Record<string, unknown>];
  "job/cancel": [{ id: string; task?: number }, Job];
  "job/hold": [{ id: string; task?: number }, Job];
  "job/release": [{ id: string; task?: number }, Job];
  "job/suspend": [{ id: string; task?: number }, Job];
  "job/resume": [{ id: string; task?: number }, Job];
  "job/signal": [{ id: string; signal: unknown; task?: number }, Job];
  "job/input": [{ columns?: number; eof?: boolean; id: string; rows?: number; text?: string }, Job];
  "job/forget": [{ force?: boolean; id: string }, Job];
  "job/prune": [{ dryRun?: boolean; manager?: string; olderThan?: string; unrecorded?: boolean }, { kept: Array<{ advice?: { cause: string; step: "listJobs" | "listTasks" | "listSystemJobs" | "addManager" | "detectDefinition" | "replaceManager" | "forgetLive" | "forgetLater" | "forgetDamaged" | "forgetLost" | "pruneUnrecorded" | "fetchElsewhere" | "isolateOrOverwrite" }; id?: string; kind: string; manager?: string; path?: string; reason?: string }>; removed: Array<{ advice?: { cause: string; step: "listJobs" | "listTasks" | "listSystemJobs" | "addManager" | "detectDefinition" | "replaceManager" | "forgetLive" | "forgetLater" | "forgetDamaged" | "forgetLost" | "pruneUnrecorded" | "fetchElsewhere" | "isolateOrOverwrite" }; id?: string; kind: string; manager?: string; path?: string; reason?: string }>; warnings?: Array<string>; younger: number }];
  "job/fetch": [{ id: string; overwrite?: boolean; paths: Array<string>; to: string }, { files: Array<string>; warnings?: Array<string> }];
  "job/adopt": [{ manager: string; nativeId: unknown }, Job];
  "job/processes": [{ id: string; task?: number }, { missing?: string; processes: Array<{ host: string; ownRank?: number; pid: number; program?: string; rank: number }>; unfollowed?: Array<string>; unsearched?: Array<{ host: string; reason: string }>; warnings?: Array<string> }];
  "launch/list": [{ directory?: string; name?: string }, { launches: Record<string, Launch> }];
  "launch/save": [{ directory?: string; launch: Launch; name: string }, { launches: Record<string, Launch> }];
  "launch/tools": [{ directory?: string; launch: Launch }, { defaults?: Record<string, unknown>; launcher?: string; scheduler: string }];
  "launch/import": [{ directory?: string; manager?: string; path?: string; text?: string }, { definition?: string; launch: Launch; warnings?: Array<string> }];
  "launch/resolve": [{ directory?: string; launch: Launch; target?: { core?: string; job?: string; pid?: number; task?: number } }, { build: Array<{ argv: Array<string>; cwd: string; env: Record<string, string>; host?: string; input?: string; rank?: number; role: string; via?: string }>; compilers?: Record<string, { compile: Array<string>; link: Array<string> }>; data?: string; processes: Array<{ argv: Array<string>; cwd: string; env: Record<string, string>; host?: string; input?: string; rank?: number; role: string; via?: string }>; restartTogether: boolean; setup?: string; warnings: Array<string> }];
  "profile/report": [{ id?: string; metric?: string; path?: string; rank?: number; sourceMap?: Record<string, string>; task?: number; thread?: number }, { edges: Array<{ callee: string; calleeId: number; caller: string; callerId: number; calls?: number; inclusive: number }>; metric: string; metrics: Array<{ aliases?: Array<string>; name: string; unit: string }>; ranks: number; regions: Array<{ calls?: number; exclusive: number; file?: string; group?: string; id: number; imbalance: number; inclusive: number; label?: string; line?: number; maximum: number; mean: number; minimum: number; name: string; overlaps?: boolean }>; threads: Array<{ rank: number; thread: number; total: number }>; tool: string; total: number; unit: string; warnings?: Array<string> }];
  "profile/compare": [{ after: { id?: string; path?: string; sourceMap?: Record<string, string>; task?: number }; before: { id?: string; path?: string; sourceMap?: Record<string, string>; task?: number }; metric?: string; rank?: number; thread?: number }, { after: number; before: number; metric: string; regions: Array<{ after: number; before: number; callsAfter?: number; callsBefore?: number; change: number; file?: string; line?: number; name: string; overlaps?: boolean; ratio?: number; status: string }>; unit: string; warnings?: Array<string> }];
  "profile/export": [{ editor?: string; format: "html" | "pprof" | "tau"; id?: string; metric?: string; output: string; path?: string; rank?: number; sourceMap?: Record<string, string>; task?: number; thread?: number }, { output: string; warnings?: Array<string> }];
  "debug/open": [Record<string, unknown>, { address: string }];
  "debug/configurations": [{ format: "cppdbg" | "cdt" | "nvim-dap" | "gdb"; id: string; localGdb?: string; ranks?: string }, { compounds?: Array<Record<string, unknown>>; configurations: Array<Record<string, unknown>>; files: Array<{ name: string; text: string }>; format: "cppdbg" | "cdt" | "nvim-dap" | "gdb"; program: string; ranks: Array<{ address: string; rank: number }>; warnings: Array<string> }];
  "debug/stacks": [{ debug?: Record<string, unknown>; full?: boolean; id: string; ranks?: string; task?: number }, { groups: Array<{ crash?: string; frames: Array<{ file?: string; function: string; library?: string; line?: number }>; ranks: string }>; missing?: string; recorded?: string; threads?: Array<{ crash?: string; frames: Array<{ file?: string; function: string; library?: string; line?: number }>; ranks: string }>; time?: string; warnings?: Array<string> }];
  "auth/prompt": [{ echo: boolean; kind: string; manager: string; message: string }, { answer?: string }];
}

export interface Notifications {
  "job/changed": Job;
  "job/forgotten": { id: string };
  "job/outputted": { data?: string; done: boolean; error?: string; id: string; next: number; offset: number; path?: string; size: number; stream: "stdout" | "stderr" | "build" | "scheduler"; task?: number; text: string };
  "manager/changed": Manager;
  "manager/updated": { error?: string; jobs?: Array<SystemJob>; name: string; nodes?: Array<Node>; queues?: Array<Queue>; removed?: { jobs?: Array<string>; nodes?: Array<string>; queues?: Array<string> }; stale?: boolean };
  "$/progress": { token: unknown; value: { copying?: { done: number; total: number }; kind: string; message: string } };
}
