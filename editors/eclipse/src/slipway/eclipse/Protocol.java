package slipway.eclipse;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import java.util.List;
import java.util.Map;

/**
 * The methods, notifications and types of docs/protocol.md. An absent key is null, except that in the types that only
 * the service sends, it is an empty list or map, or false. An enum is a String, with constants for today's values.
 */
public final class Protocol {
  private Protocol() {}

  // Generated from the method table: go test ./rpc -update
  public static final Method<InitializeParams, ServiceInfo> INITIALIZE =
      new Method<>("initialize", InitializeParams::new, ServiceInfo.class);
  public static final Method<ShutdownParams, Empty> SHUTDOWN =
      new Method<>("shutdown", ShutdownParams::new, Empty.class);
  public static final Method<RpcDiscoverParams, JsonObject> RPC_DISCOVER =
      new Method<>("rpc.discover", RpcDiscoverParams::new, JsonObject.class);
  public static final Method<DefinitionListParams, DefinitionList> DEFINITION_LIST =
      new Method<>("definition/list", DefinitionListParams::new, DefinitionList.class);
  public static final Method<DefinitionDescribeParams, Definition> DEFINITION_DESCRIBE =
      new Method<>("definition/describe", DefinitionDescribeParams::new, Definition.class);
  public static final Method<DefinitionChoicesParams, DefinitionChoices> DEFINITION_CHOICES =
      new Method<>("definition/choices", DefinitionChoicesParams::new, DefinitionChoices.class);
  public static final Method<DefinitionValidateParams, Validation> DEFINITION_VALIDATE =
      new Method<>("definition/validate", DefinitionValidateParams::new, Validation.class);
  public static final Method<DefinitionParseParams, ParsedOutput> DEFINITION_PARSE =
      new Method<>("definition/parse", DefinitionParseParams::new, ParsedOutput.class);
  public static final Method<DefinitionSchemaParams, JsonObject> DEFINITION_SCHEMA =
      new Method<>("definition/schema", DefinitionSchemaParams::new, JsonObject.class);
  public static final Method<HostListParams, HostList> HOST_LIST =
      new Method<>("host/list", HostListParams::new, HostList.class);
  public static final Method<HostFilesParams, FolderPage> HOST_FILES =
      new Method<>("host/files", HostFilesParams::new, FolderPage.class);
  public static final Method<HostModulesParams, ModuleList> HOST_MODULES =
      new Method<>("host/modules", HostModulesParams::new, ModuleList.class);
  public static final Method<ManagerAddParams, Manager> MANAGER_ADD =
      new Method<>("manager/add", ManagerAddParams::new, Manager.class);
  public static final Method<ManagerListParams, ManagerList> MANAGER_LIST =
      new Method<>("manager/list", ManagerListParams::new, ManagerList.class);
  public static final Method<ManagerRemoveParams, Manager> MANAGER_REMOVE =
      new Method<>("manager/remove", ManagerRemoveParams::new, Manager.class);
  public static final Method<ManagerStartParams, Manager> MANAGER_START =
      new Method<>("manager/start", ManagerStartParams::new, Manager.class);
  public static final Method<ManagerStopParams, Manager> MANAGER_STOP =
      new Method<>("manager/stop", ManagerStopParams::new, Manager.class);
  public static final Method<ManagerLogoutParams, Manager> MANAGER_LOGOUT =
      new Method<>("manager/logout", ManagerLogoutParams::new, Manager.class);
  public static final Method<ManagerQueuesParams, QueueList> MANAGER_QUEUES =
      new Method<>("manager/queues", ManagerQueuesParams::new, QueueList.class);
  public static final Method<ManagerNodesParams, NodeList> MANAGER_NODES =
      new Method<>("manager/nodes", ManagerNodesParams::new, NodeList.class);
  public static final Method<ManagerJobsParams, SystemJobList> MANAGER_JOBS =
      new Method<>("manager/jobs", ManagerJobsParams::new, SystemJobList.class);
  public static final Method<ManagerJobDetailsParams, SystemJobDetails> MANAGER_JOB_DETAILS =
      new Method<>("manager/jobDetails", ManagerJobDetailsParams::new, SystemJobDetails.class);
  public static final Method<ManagerWatchParams, SystemUpdate> MANAGER_WATCH =
      new Method<>("manager/watch", ManagerWatchParams::new, SystemUpdate.class);
  public static final Method<ManagerUnwatchParams, Manager> MANAGER_UNWATCH =
      new Method<>("manager/unwatch", ManagerUnwatchParams::new, Manager.class);
  public static final Method<ManagerCheckParams, ConformanceReport> MANAGER_CHECK =
      new Method<>("manager/check", ManagerCheckParams::new, ConformanceReport.class);
  public static final Method<JobPreviewParams, JobPreview> JOB_PREVIEW =
      new Method<>("job/preview", JobPreviewParams::new, JobPreview.class);
  public static final Method<JobSubmitParams, Job> JOB_SUBMIT =
      new Method<>("job/submit", JobSubmitParams::new, Job.class);
  public static final Method<JobRunParams, RunResult> JOB_RUN =
      new Method<>("job/run", JobRunParams::new, RunResult.class);
  public static final Method<JobRerunParams, Job> JOB_RERUN =
      new Method<>("job/rerun", JobRerunParams::new, Job.class);
  public static final Method<JobGetParams, Job> JOB_GET =
      new Method<>("job/get", JobGetParams::new, Job.class);
  public static final Method<JobListParams, JobList> JOB_LIST =
      new Method<>("job/list", JobListParams::new, JobList.class);
  public static final Method<JobTasksParams, TaskList> JOB_TASKS =
      new Method<>("job/tasks", JobTasksParams::new, TaskList.class);
  public static final Method<JobWaitParams, Job> JOB_WAIT =
      new Method<>("job/wait", JobWaitParams::new, Job.class);
  public static final Method<JobOutputParams, OutputPage> JOB_OUTPUT =
      new Method<>("job/output", JobOutputParams::new, OutputPage.class);
  public static final Method<JobFollowParams, Job> JOB_FOLLOW =
      new Method<>("job/follow", JobFollowParams::new, Job.class);
  public static final Method<JobUnfollowParams, Empty> JOB_UNFOLLOW =
      new Method<>("job/unfollow", JobUnfollowParams::new, Empty.class);
  public static final Method<JobCancelParams, Job> JOB_CANCEL =
      new Method<>("job/cancel", JobCancelParams::new, Job.class);
  public static final Method<JobHoldParams, Job> JOB_HOLD =
      new Method<>("job/hold", JobHoldParams::new, Job.class);
  public static final Method<JobReleaseParams, Job> JOB_RELEASE =
      new Method<>("job/release", JobReleaseParams::new, Job.class);
  public static final Method<JobSuspendParams, Job> JOB_SUSPEND =
      new Method<>("job/suspend", JobSuspendParams::new, Job.class);
  public static final Method<JobResumeParams, Job> JOB_RESUME =
      new Method<>("job/resume", JobResumeParams::new, Job.class);
  public static final Method<JobSignalParams, Job> JOB_SIGNAL =
      new Method<>("job/signal", JobSignalParams::new, Job.class);
  public static final Method<JobInputParams, Job> JOB_INPUT =
      new Method<>("job/input", JobInputParams::new, Job.class);
  public static final Method<JobForgetParams, Job> JOB_FORGET =
      new Method<>("job/forget", JobForgetParams::new, Job.class);
  public static final Method<JobPruneParams, PruneResult> JOB_PRUNE =
      new Method<>("job/prune", JobPruneParams::new, PruneResult.class);
  public static final Method<JobFetchParams, FetchedFiles> JOB_FETCH =
      new Method<>("job/fetch", JobFetchParams::new, FetchedFiles.class);
  public static final Method<JobAdoptParams, Job> JOB_ADOPT =
      new Method<>("job/adopt", JobAdoptParams::new, Job.class);
  public static final Method<JobProcessesParams, ProcessList> JOB_PROCESSES =
      new Method<>("job/processes", JobProcessesParams::new, ProcessList.class);
  public static final Method<JobForwardParams, Forward> JOB_FORWARD =
      new Method<>("job/forward", JobForwardParams::new, Forward.class);
  public static final Method<JobUnforwardParams, EndedForward> JOB_UNFORWARD =
      new Method<>("job/unforward", JobUnforwardParams::new, EndedForward.class);
  public static final Method<AllocationFindParams, FoundAllocation> ALLOCATION_FIND =
      new Method<>("allocation/find", AllocationFindParams::new, FoundAllocation.class);
  public static final Method<LaunchListParams, LaunchList> LAUNCH_LIST =
      new Method<>("launch/list", LaunchListParams::new, LaunchList.class);
  public static final Method<LaunchSaveParams, LaunchList> LAUNCH_SAVE =
      new Method<>("launch/save", LaunchSaveParams::new, LaunchList.class);
  public static final Method<LaunchRenameParams, LaunchList> LAUNCH_RENAME =
      new Method<>("launch/rename", LaunchRenameParams::new, LaunchList.class);
  public static final Method<LaunchRemoveParams, LaunchList> LAUNCH_REMOVE =
      new Method<>("launch/remove", LaunchRemoveParams::new, LaunchList.class);
  public static final Method<LaunchGetParams, SelectedLaunch> LAUNCH_GET =
      new Method<>("launch/get", LaunchGetParams::new, SelectedLaunch.class);
  public static final Method<LaunchFormParams, LaunchForm> LAUNCH_FORM =
      new Method<>("launch/form", LaunchFormParams::new, LaunchForm.class);
  public static final Method<LaunchToolsParams, LaunchTools> LAUNCH_TOOLS =
      new Method<>("launch/tools", LaunchToolsParams::new, LaunchTools.class);
  public static final Method<LaunchImportParams, ImportedLaunch> LAUNCH_IMPORT =
      new Method<>("launch/import", LaunchImportParams::new, ImportedLaunch.class);
  public static final Method<LaunchResolveParams, ResolvedLaunch> LAUNCH_RESOLVE =
      new Method<>("launch/resolve", LaunchResolveParams::new, ResolvedLaunch.class);
  public static final Method<LaunchScaleParams, StudyPlan> LAUNCH_SCALE =
      new Method<>("launch/scale", LaunchScaleParams::new, StudyPlan.class);
  public static final Method<ProfileReportParams, ProfileReport> PROFILE_REPORT =
      new Method<>("profile/report", ProfileReportParams::new, ProfileReport.class);
  public static final Method<ProfileLinesParams, LinesReport> PROFILE_LINES =
      new Method<>("profile/lines", ProfileLinesParams::new, LinesReport.class);
  public static final Method<ProfileCompareParams, ProfileComparison> PROFILE_COMPARE =
      new Method<>("profile/compare", ProfileCompareParams::new, ProfileComparison.class);
  public static final Method<ProfileScalingParams, ScalingReport> PROFILE_SCALING =
      new Method<>("profile/scaling", ProfileScalingParams::new, ScalingReport.class);
  public static final Method<ProfileExportParams, ExportedProfile> PROFILE_EXPORT =
      new Method<>("profile/export", ProfileExportParams::new, ExportedProfile.class);
  public static final Method<DebugOpenParams, DebugAddress> DEBUG_OPEN =
      new Method<>("debug/open", DebugOpenParams::new, DebugAddress.class);
  public static final Method<DebugConfigurationsParams, DebugConfigurations> DEBUG_CONFIGURATIONS =
      new Method<>("debug/configurations", DebugConfigurationsParams::new, DebugConfigurations.class);
  public static final Method<DebugStacksParams, Stacks> DEBUG_STACKS =
      new Method<>("debug/stacks", DebugStacksParams::new, Stacks.class);
  public static final Notification<Job> JOB_CHANGED =
      new Notification<>("job/changed", Job.class);
  public static final Notification<JobReference> JOB_FORGOTTEN =
      new Notification<>("job/forgotten", JobReference.class);
  public static final Notification<FollowedPage> JOB_OUTPUTTED =
      new Notification<>("job/outputted", FollowedPage.class);
  public static final Notification<Job> ALLOCATION_EXPIRING =
      new Notification<>("allocation/expiring", Job.class);
  public static final Notification<Forward> FORWARD_CHANGED =
      new Notification<>("forward/changed", Forward.class);
  public static final Notification<Manager> MANAGER_CHANGED =
      new Notification<>("manager/changed", Manager.class);
  public static final Notification<ManagerReference> MANAGER_REMOVED =
      new Notification<>("manager/removed", ManagerReference.class);
  public static final Notification<SystemUpdate> MANAGER_UPDATED =
      new Notification<>("manager/updated", SystemUpdate.class);
  public static final Notification<Progress> PROGRESS =
      new Notification<>("$/progress", Progress.class);

  public static final class Advice {
    public String step;
    public String cause;
  }

  public static final class AdviceStep {
    public static final String LIST_JOBS = "listJobs";
    public static final String LIST_TASKS = "listTasks";
    public static final String LIST_SYSTEM_JOBS = "listSystemJobs";
    public static final String ADD_MANAGER = "addManager";
    public static final String DETECT_DEFINITION = "detectDefinition";
    public static final String REPLACE_MANAGER = "replaceManager";
    public static final String REMOVE_LIVE = "removeLive";
    public static final String FORGET_LIVE = "forgetLive";
    public static final String FORGET_LATER = "forgetLater";
    public static final String FORGET_DAMAGED = "forgetDamaged";
    public static final String FORGET_LOST = "forgetLost";
    public static final String PRUNE_UNRECORDED = "pruneUnrecorded";
    public static final String FETCH_ELSEWHERE = "fetchElsewhere";
    public static final String ISOLATE_OR_OVERWRITE = "isolateOrOverwrite";
  }

  public static final class Allocation {
    public String idle;
    public String walltime;
    public String ends;
    public long ranks;
    public Long nodes;
    public Long cores;
    public Long gpus;
    public String queue;
    public String account;
    public boolean exclusive;
  }

  public static final class AllocationFindParams {
    public JsonObject launch;
    public String directory;
    public String saved;
    public String mode;
  }

  public static final class AuthPrompt {
    public String manager;
    public String kind;
    public String message;
    public boolean echo;
  }

  public static final class BrowseKind {
    public static final String FILE = "file";
    public static final String FOLDER = "folder";
    public static final String MODULE = "module";
  }

  public static final class ChangeStatus {
    public static final String FASTER = "faster";
    public static final String SLOWER = "slower";
    public static final String SAME = "same";
    public static final String APPEARED = "appeared";
    public static final String VANISHED = "vanished";
  }

  public static final class CheckState {
    public static final String PENDING = "pending";
    public static final String CLEAN = "clean";
    public static final String ERRORS = "errors";
    public static final String INCOMPLETE = "incomplete";
  }

  public static final class ClientCapabilities {
    public Boolean prompts;
  }

  public static final class CompilerCommands {
    public List<String> compile = List.of();
    public List<String> link = List.of();
  }

  public static final class Conflict {
    public List<String> files = List.of();
    public List<String> jobs = List.of();
    public List<Remedy> remedies = List.of();
  }

  public static final class ConformanceCheck {
    public String name;
    public String title;
    public String status;
    public String cause;
    public List<String> jobs = List.of();
  }

  public static final class ConformanceReport {
    public boolean ok;
    public List<ConformanceCheck> checks = List.of();
  }

  public static final class ConformanceStatus {
    public static final String OK = "ok";
    public static final String FAILED = "failed";
    public static final String UNSUPPORTED = "unsupported";
    public static final String SKIPPED = "skipped";
  }

  public static final class Copying {
    public long done;
    public long total;
  }

  public static final class DebugAddress {
    public String address;
  }

  public static final class DebugConfigurations {
    public String format;
    public List<JsonObject> configurations = List.of();
    public List<JsonObject> compounds = List.of();
    public List<DebugFile> files = List.of();
    public List<RankAddress> ranks = List.of();
    public String program;
    public List<String> warnings = List.of();
  }

  public static final class DebugConfigurationsParams {
    public String id;
    public String format;
    public String ranks;
    public String localGdb;
  }

  public static final class DebugFile {
    public String name;
    public String text;
  }

  public static final class DebugFormat {
    public static final String CPPDBG = "cppdbg";
    public static final String CDT = "cdt";
    public static final String NVIM_DAP = "nvim-dap";
    public static final String GDB = "gdb";
  }

  public static final class DebugMode {
    public static final String SESSION = "session";
    public static final String SERVER = "server";
    public static final String UNATTENDED = "unattended";
  }

  public static final class DebugOpenParams {
  }

  public static final class DebugStacksParams {
    public String id;
    public Long task;
    public String ranks;
    public Boolean full;
    public Boolean variables;
    public JsonObject debug;
  }

  public static final class DebugTarget {
    public String job;
    public Long task;
    public Long pid;
    public String core;
  }

  public static final class Definition {
    public String name;
    public String source;
    public String kind;
    public String title;
    public JsonObject form;
    public JsonObject resourcesForm;
  }

  public static final class DefinitionChoices {
    public Map<String, List<String>> choices = Map.of();
  }

  public static final class DefinitionChoicesParams {
    public String name;
    public String manager;
    public List<String> modules;
    public JsonElement setup;
  }

  public static final class DefinitionDescribeParams {
    public String name;
  }

  public static final class DefinitionEntry {
    public String name;
    public String kind;
    public String title;
    public String source;
    public String error;
  }

  public static final class DefinitionKind {
    public static final String SCHEDULER = "scheduler";
    public static final String LAUNCHER = "launcher";
    public static final String PROFILER = "profiler";
    public static final String DEBUGGER = "debugger";
  }

  public static final class DefinitionList {
    public List<DefinitionEntry> definitions = List.of();
  }

  public static final class DefinitionListParams {
    public String kind;
  }

  public static final class DefinitionParseParams {
    public String name;
    public String command;
    public String stdout;
    public String stderr;
    public Long exitCode;
  }

  public static final class DefinitionSchemaParams {
  }

  public static final class DefinitionValidateParams {
    public String path;
    public String text;
  }

  public static final class EdgeReport {
    public String caller;
    public String callee;
    public long callerId;
    public long calleeId;
    public Double calls;
    public double inclusive;
  }

  public static final class Empty {
  }

  public static final class EndedForward {
    public String address;
  }

  public static final class ErrorData {
    public String kind;
    public List<Problem> problems = List.of();
    public String job;
    public Conflict conflict;
    public Advice advice;
  }

  public static final class ErrorKind {
    public static final String INVALID = "invalid";
    public static final String NOT_FOUND = "notFound";
    public static final String CONFLICT = "conflict";
    public static final String UNREACHABLE = "unreachable";
    public static final String AUTH = "auth";
    public static final String REJECTED = "rejected";
    public static final String UNSUPPORTED = "unsupported";
    public static final String LIMIT = "limit";
    public static final String CANCELLED = "cancelled";
    public static final String INTERNAL = "internal";
  }

  public static final class ExportFormat {
    public static final String HTML = "html";
    public static final String PPROF = "pprof";
    public static final String TAU = "tau";
  }

  public static final class ExportedProfile {
    public String output;
    public List<String> warnings = List.of();
  }

  public static final class FetchedFiles {
    public List<String> files = List.of();
    public List<String> warnings = List.of();
  }

  public static final class FileKind {
    public static final String FILE = "file";
    public static final String FOLDER = "folder";
    public static final String OTHER = "other";
  }

  public static final class FileLine {
    public String file;
    public long line;
    public double exclusive;
    public double inclusive;
    public double mpi;
  }

  public static final class FileReport {
    public String file;
    public double exclusive;
  }

  public static final class FolderEntry {
    public String name;
    public String path;
    public String kind;
    public boolean link;
    public Long size;
    public String modified;
  }

  public static final class FolderPage {
    public String path;
    public String parent;
    public List<FolderEntry> entries = List.of();
    public String next;
  }

  public static final class FollowedPage {
    public String id;
    public Long task;
    public String stream;
    public String followId;
    public long offset;
    public String text;
    public String data;
    public long next;
    public long size;
    public String path;
    public boolean done;
    public String error;
  }

  public static final class FormBrowse {
    public String kind;
    public String manager;
    public String start;
  }

  public static final class FormEdit {
    public String key;
    public String text;
    public String picked;
    public String start;
  }

  public static final class FormField {
    public String key;
    public String title;
    public String description;
    public String widget;
    public String text;
    public String placeholder;
    public List<String> choices = List.of();
    public FormBrowse browse;
  }

  public static final class FormLookup {
    public String name;
    public String manager;
    public List<String> modules = List.of();
    public String setup;
  }

  public static final class FormProblem {
    public String key;
    public String message;
    public String field;
    public boolean removable;
  }

  public static final class FormSection {
    public String id;
    public String title;
    public boolean open;
    public List<FormField> fields = List.of();
  }

  public static final class FormWidget {
    public static final String TEXT = "text";
    public static final String LINES = "lines";
    public static final String CHECKBOX = "checkbox";
    public static final String CHOICE = "choice";
  }

  public static final class Forward {
    public String id;
    public Long task;
    public long port;
    public Long rank;
    public String node;
    public String address;
    public String state;
    public String message;
  }

  public static final class ForwardState {
    public static final String WAITING = "waiting";
    public static final String OPEN = "open";
    public static final String RECONNECTING = "reconnecting";
    public static final String CLOSED = "closed";
  }

  public static final class FoundAllocation {
    public Job allocation;
    public JsonObject launch;
    public String reason;
  }

  public static final class HostAlias {
    public String name;
    public String hostName;
    public String user;
  }

  public static final class HostFilesParams {
    public String manager;
    public String job;
    public String path;
    public String cursor;
  }

  public static final class HostList {
    public List<HostAlias> hosts = List.of();
  }

  public static final class HostListParams {
    public String sshConfig;
  }

  public static final class HostModulesParams {
    public String manager;
    public List<String> modules;
    public JsonElement setup;
  }

  public static final class HotLine {
    public String file;
    public long line;
    public double exclusive;
    public double inclusive;
    public double mpi;
    public String text;
    public boolean changed;
  }

  public static final class Imbalance {
    public String summary;
    public String region;
    public long regionId;
    public String file;
    public Long line;
    public String slowRanks;
    public double slow;
    public double others;
    public ImbalanceWait wait;
  }

  public static final class ImbalanceWait {
    public String call;
    public String file;
    public Long line;
    public double extra;
  }

  public static final class ImportedLaunch {
    public JsonObject launch;
    public String definition;
    public List<String> warnings = List.of();
  }

  public static final class InitializeParams {
    public ClientCapabilities capabilities;
  }

  public static final class Job {
    public String id;
    public long revision;
    public String manager;
    public String name;
    public Long task;
    public String nativeId;
    public String state;
    public String nativeState;
    public String reason;
    public Long exitCode;
    public String signal;
    public Long rank;
    public boolean stale;
    public List<String> nodes = List.of();
    public String started;
    public String ended;
    public String stdout;
    public String stderr;
    @com.google.gson.annotations.SerializedName("final") public boolean final_;
    public String summary;
    public List<String> actions = List.of();
    public Long exitStatus;
    public String explanation;
    public String submitted;
    public String directory;
    public String cwd;
    public String origin;
    public boolean interactive;
    public String profiler;
    public JobCheck check;
    public String debug;
    public Map<String, Long> tasks = Map.of();
    public Allocation allocation;
    public String within;
    public Usage usage;
    public String rerunOf;
    public List<String> warnings = List.of();
    public List<JobMessage> messages = List.of();
    public JsonObject launch;
  }

  public static final class JobAction {
    public static final String CANCEL = "cancel";
    public static final String DEALLOCATE = "deallocate";
    public static final String HOLD = "hold";
    public static final String RELEASE = "release";
    public static final String SUSPEND = "suspend";
    public static final String RESUME = "resume";
    public static final String SIGNAL = "signal";
    public static final String STACKS = "stacks";
    public static final String ATTACH = "attach";
    public static final String FORWARD = "forward";
    public static final String PROFILE = "profile";
    public static final String RERUN = "rerun";
    public static final String RERUN_FAILED = "rerunFailed";
    public static final String FORGET = "forget";
  }

  public static final class JobAdoptParams {
    public String manager;
    public JsonElement nativeId;
  }

  public static final class JobCancelParams {
    public String id;
    public Long task;
  }

  public static final class JobCheck {
    public String tool;
    public String state;
    public String summary;
    public List<String> notes = List.of();
  }

  public static final class JobFetchParams {
    public String id;
    public List<String> paths;
    public String to;
    public Boolean overwrite;
    public Boolean strict;
  }

  public static final class JobFollowParams {
    public String id;
    public Long task;
    public Boolean raw;
    public Map<String, Long> offsets;
    public Long limit;
    public List<String> streams;
    public Boolean written;
    public String followId;
  }

  public static final class JobForgetParams {
    public String id;
    public Boolean force;
  }

  public static final class JobForwardParams {
    public String id;
    public Long task;
    public long port;
    public Long rank;
    public Long localPort;
    public JsonObject debug;
  }

  public static final class JobGetParams {
    public String id;
    public Long task;
    public Boolean refresh;
    public Boolean usage;
  }

  public static final class JobHoldParams {
    public String id;
    public Long task;
  }

  public static final class JobInputParams {
    public String id;
    public String text;
    public Boolean eof;
    public Long rows;
    public Long columns;
  }

  public static final class JobList {
    public List<Job> jobs = List.of();
    public String next;
    public List<String> warnings = List.of();
  }

  public static final class JobListParams {
    public String manager;
    public String state;
    public Boolean live;
    public String name;
    public Boolean profiled;
    public Boolean allocations;
    public String within;
    public Boolean offline;
    public Long limit;
    public String cursor;
  }

  public static final class JobMessage {
    public String file;
    public Long line;
    public Long column;
    public String severity;
    public String message;
    public String ranks;
    public List<MessageFrame> stack = List.of();
    public List<RelatedMessage> related = List.of();
  }

  public static final class JobOutputParams {
    public String id;
    public Long task;
    public String stream;
    public Long offset;
    public Long limit;
    public Boolean raw;
    public Boolean follow;
    public String followId;
  }

  public static final class JobPreview {
    public String script;
    public String outline;
    public List<String> command = List.of();
    public String stdin;
    public Map<String, String> files = Map.of();
    public List<String> warnings = List.of();
  }

  public static final class JobPreviewParams {
    public JsonObject launch;
    public String directory;
    public String saved;
    public String mode;
  }

  public static final class JobProcessesParams {
    public String id;
    public Long task;
  }

  public static final class JobPruneParams {
    public String manager;
    public String olderThan;
    public Boolean unrecorded;
    public Boolean dryRun;
  }

  public static final class JobReference {
    public String id;
  }

  public static final class JobReleaseParams {
    public String id;
    public Long task;
  }

  public static final class JobRerunParams {
    public String id;
    public String newId;
    public String tasks;
    public String within;
    public Boolean isolate;
    public Boolean overwrite;
  }

  public static final class JobResumeParams {
    public String id;
    public Long task;
  }

  public static final class JobRunParams {
    public String id;
    public JsonObject launch;
    public String directory;
    public String saved;
    public String mode;
    public Boolean follow;
    public Boolean raw;
    public String followId;
  }

  public static final class JobSignalParams {
    public String id;
    public Long task;
    public JsonElement signal;
  }

  public static final class JobState {
    public static final String SUBMITTING = "submitting";
    public static final String QUEUED = "queued";
    public static final String HELD = "held";
    public static final String RUNNING = "running";
    public static final String SUSPENDED = "suspended";
    public static final String COMPLETED = "completed";
    public static final String FAILED = "failed";
    public static final String CANCELLED = "cancelled";
    public static final String LOST = "lost";
  }

  public static final class JobSubmitParams {
    public String id;
    public JsonObject launch;
    public String directory;
    public String saved;
    public String mode;
  }

  public static final class JobSuspendParams {
    public String id;
    public Long task;
  }

  public static final class JobTasksParams {
    public String id;
    public String state;
    public Long limit;
    public String cursor;
  }

  public static final class JobUnfollowParams {
    public String followId;
    public String id;
    public Long task;
    public String stream;
  }

  public static final class JobUnforwardParams {
    public String id;
    public Long task;
    public long port;
    public Long rank;
    public Long localPort;
  }

  public static final class JobWaitParams {
    public String id;
    public Long task;
    public String until;
    public String timeout;
  }

  public static final class LaunchBase {
    public String name;
    public JsonObject launch;
  }

  public static final class LaunchDraft {
    public String name;
    public JsonObject launch;
    public LaunchBase base;
  }

  public static final class LaunchForm {
    public LaunchDraft draft;
    public boolean unsaved;
    public List<String> modes = List.of();
    public List<FormSection> sections = List.of();
    public List<FormProblem> problems = List.of();
    public JobPreview preview;
    public List<FormLookup> choices = List.of();
    public String debugMode;
  }

  public static final class LaunchFormParams {
    public String directory;
    public LaunchDraft draft;
    public String saved;
    public List<FormEdit> edits;
    public String mode;
  }

  public static final class LaunchGetParams {
    public JsonObject launch;
    public String directory;
    public String saved;
    public String mode;
  }

  public static final class LaunchImportParams {
    public String path;
    public String text;
    public String manager;
    public String directory;
  }

  public static final class LaunchList {
    public Map<String, JsonObject> launches = Map.of();
  }

  public static final class LaunchListParams {
    public String directory;
    public String name;
  }

  public static final class LaunchMode {
    public static final String RUN = "run";
    public static final String DEBUG = "debug";
    public static final String PROFILE = "profile";
  }

  public static final class LaunchRemoveParams {
    public String directory;
    public String name;
  }

  public static final class LaunchRenameParams {
    public String directory;
    public String name;
    public String newName;
  }

  public static final class LaunchResolveParams {
    public JsonObject launch;
    public String directory;
    public String saved;
    public String mode;
    public DebugTarget target;
  }

  public static final class LaunchSaveParams {
    public String directory;
    public String name;
    public JsonObject launch;
    public LaunchBase base;
    public Boolean overwrite;
  }

  public static final class LaunchScaleParams {
    public JsonObject launch;
    public String directory;
    public List<Long> sizes;
    public String study;
    public String saved;
    public String mode;
  }

  public static final class LaunchTools {
    public String manager;
    public String scheduler;
    public String launcher;
    public JsonObject defaults;
  }

  public static final class LaunchToolsParams {
    public JsonObject launch;
    public String directory;
  }

  public static final class LineReport {
    public long line;
    public double exclusive;
    public double inclusive;
    public double mpi;
  }

  public static final class LinesReport {
    public String tool;
    public String metric;
    public String unit;
    public double total;
    public String file;
    public SourceText source;
    public List<LineReport> lines = List.of();
    public List<FileReport> files = List.of();
    public List<FileLine> hottest = List.of();
    public List<String> warnings = List.of();
  }

  public static final class Login {
    public String since;
    public long processes;
    public String until;
    public long holder;
  }

  public static final class Manager {
    public String name;
    public String definition;
    public String host;
    public String sshConfig;
    public String directory;
    public String shell;
    public JsonElement setup;
    public String launcher;
    public JsonObject attributes;
    public String pollInterval;
    public String commandTimeout;
    public String keepLogin;
    public String state;
    public String error;
    public String errorKind;
    public List<String> capabilities = List.of();
    public Login login;
  }

  public static final class ManagerAddParams {
    public String name;
    public String definition;
    public String host;
    public String sshConfig;
    public String directory;
    public String shell;
    public JsonElement setup;
    public String launcher;
    public JsonObject attributes;
    public String pollInterval;
    public String commandTimeout;
    public String keepLogin;
    public Boolean replace;
    public List<String> settings;
  }

  public static final class ManagerCheckParams {
    public String name;
    public Resources resources;
    public JsonObject attributes;
    public List<String> modules;
    public List<String> only;
    public List<String> skip;
    public String timeout;
  }

  public static final class ManagerJobDetailsParams {
    public String name;
    public String job;
  }

  public static final class ManagerJobsParams {
    public String name;
  }

  public static final class ManagerList {
    public List<Manager> managers = List.of();
  }

  public static final class ManagerListParams {
    public String name;
  }

  public static final class ManagerLogoutParams {
    public String name;
  }

  public static final class ManagerNodesParams {
    public String name;
  }

  public static final class ManagerQueuesParams {
    public String name;
  }

  public static final class ManagerReference {
    public String name;
  }

  public static final class ManagerRemoveParams {
    public String name;
    public Boolean force;
  }

  public static final class ManagerStartParams {
    public String name;
  }

  public static final class ManagerState {
    public static final String STOPPED = "stopped";
    public static final String STARTING = "starting";
    public static final String RUNNING = "running";
    public static final String ERROR = "error";
  }

  public static final class ManagerStopParams {
    public String name;
  }

  public static final class ManagerUnwatchParams {
    public String name;
  }

  public static final class ManagerWatchParams {
    public String name;
    public Boolean whole;
  }

  public static final class MergedValue {
    public String ranks;
    public String value;
    public String error;
  }

  public static final class MergedVariable {
    public String name;
    public String type;
    public List<MergedValue> values = List.of();
  }

  public static final class MessageFrame {
    public String function;
    public String file;
    public Long line;
    public String object;
  }

  public static final class Metric {
    public String name;
    public String unit;
    public List<String> aliases = List.of();
  }

  public static final class MetricUnit {
    public static final String SECONDS = "seconds";
    public static final String COUNT = "count";
  }

  public static final class ModuleList {
    public List<String> modules = List.of();
  }

  public static final class Node {
    public String name;
    public String state;
    public String nativeState;
    public String reason;
    public Long cores;
    public Long coresUsed;
    public Long gpus;
    public Long gpusUsed;
    public Long memory;
    public Long memoryUsed;
    public Long memoryFree;
    public Double load;
    public List<String> jobs = List.of();
    public List<NodeShare> shares = List.of();
    public List<String> queues = List.of();
    public boolean own;
    public Double usedFraction;
    public String description;
  }

  public static final class NodeCount {
    public String state;
    public long nodes;
  }

  public static final class NodeList {
    public List<Node> nodes = List.of();
  }

  public static final class NodeShare {
    public String job;
    public Long cores;
    public String user;
    public boolean own;
  }

  public static final class NodeState {
    public static final String IDLE = "idle";
    public static final String MIXED = "mixed";
    public static final String BUSY = "busy";
    public static final String OFFLINE = "offline";
    public static final String DOWN = "down";
    public static final String UNKNOWN = "unknown";
  }

  public static final class OutputKind {
    public static final String STDOUT = "stdout";
    public static final String STDERR = "stderr";
    public static final String BUILD = "build";
    public static final String SCHEDULER = "scheduler";
  }

  public static final class OutputPage {
    public long offset;
    public String text;
    public String data;
    public long next;
    public long size;
    public String path;
    public boolean done;
  }

  public static final class ParsedOutput {
    public List<ParsedRecord> records = List.of();
  }

  public static final class ParsedRecord {
    public String nativeId;
    public String arrayId;
    public String task;
    public String tag;
    public boolean foreign;
    public String stamp;
    public Long submitted;
    public String submitTime;
    public String startTime;
    public boolean requeued;
    public String alias;
    public String cluster;
    public String name;
    public String user;
    public String queue;
    public String nativeState;
    public String state;
    public String reason;
    public Long exitCode;
    public String exitCodes;
    public String signal;
    public List<String> nodes = List.of();
    public String stdout;
    public String stderr;
    public Long cores;
    public Long coresUsed;
    public Long gpus;
    public Long gpusUsed;
    public Long memoryUsed;
    public Long memoryFree;
    public Double load;
    public List<String> jobs = List.of();
    public List<String> queues = List.of();
    @com.google.gson.annotations.SerializedName("default") public boolean default_;
    public Long running;
    public Long queued;
    public Long maxWalltime;
    public Double elapsed;
    public Double walltime;
    public Double cpuTime;
    public Long memory;
    public Long peakMemory;
    public String peakOf;
    public Long rank;
    public Long size;
    public String host;
    public Long pid;
    public String started;
    public String program;
    public String run;
    public boolean outside;
    public String value;
    public List<String> features = List.of();
    public Map<String, Long> shares = Map.of();
  }

  public static final class Problem {
    public String file;
    public Long line;
    public String key;
    public String message;
  }

  public static final class ProcessList {
    public List<RankProcess> processes = List.of();
    public String missing;
    public List<UnsearchedNode> unsearched = List.of();
    public List<String> unfollowed = List.of();
    public List<String> warnings = List.of();
  }

  public static final class ProfileCompareParams {
    public ProfileSource before;
    public ProfileSource after;
    public String metric;
    public Long rank;
    public Long thread;
  }

  public static final class ProfileComparison {
    public String metric;
    public String unit;
    public double before;
    public double after;
    public List<RegionChange> regions = List.of();
    public List<String> warnings = List.of();
  }

  public static final class ProfileExportParams {
    public String id;
    public Long task;
    public String path;
    public Map<String, String> sourceMap;
    public String metric;
    public Long rank;
    public Long thread;
    public String format;
    public String output;
    public String editor;
    public Boolean noSource;
  }

  public static final class ProfileLinesParams {
    public String id;
    public Long task;
    public String path;
    public Map<String, String> sourceMap;
    public String metric;
    public Long rank;
    public Long thread;
    public String file;
  }

  public static final class ProfileReport {
    public String tool;
    public String metric;
    public String unit;
    public List<Metric> metrics = List.of();
    public long ranks;
    public double total;
    public TimeSplit split;
    public List<RankSplit> rankSplits = List.of();
    public List<RankGroup> rankGroups = List.of();
    public List<Imbalance> imbalances = List.of();
    public boolean hasLines;
    public List<HotLine> hottest = List.of();
    public List<RegionReport> regions = List.of();
    public List<EdgeReport> edges = List.of();
    public List<ThreadReport> threads = List.of();
    public List<String> warnings = List.of();
  }

  public static final class ProfileReportParams {
    public String id;
    public Long task;
    public String path;
    public Map<String, String> sourceMap;
    public String metric;
    public Long rank;
    public Long thread;
  }

  public static final class ProfileScalingParams {
    public List<String> ids;
    public String output;
  }

  public static final class ProfileSource {
    public String id;
    public Long task;
    public String path;
    public Map<String, String> sourceMap;
  }

  public static final class Progress {
    public JsonElement token;
    public ProgressValue value;
  }

  public static final class ProgressKind {
    public static final String BEGIN = "begin";
    public static final String REPORT = "report";
    public static final String END = "end";
  }

  public static final class ProgressValue {
    public String kind;
    public String title;
    public String message;
    public Copying copying;
    public boolean blocked;
  }

  public static final class PromptKind {
    public static final String PASSWORD = "password";
    public static final String PASSPHRASE = "passphrase";
    public static final String CHALLENGE = "challenge";
    public static final String HOST_KEY = "hostKey";
  }

  public static final class PruneItem {
    public String kind;
    public String id;
    public String manager;
    public String path;
    public String reason;
    public Advice advice;
  }

  public static final class PruneResult {
    public List<PruneItem> removed = List.of();
    public List<PruneItem> kept = List.of();
    public long younger;
    public List<String> warnings = List.of();
  }

  public static final class Queue {
    public String name;
    public String state;
    public String nativeState;
    @com.google.gson.annotations.SerializedName("default") public boolean default_;
    public Long running;
    public Long queued;
    public String maxWalltime;
  }

  public static final class QueueList {
    public List<Queue> queues = List.of();
  }

  public static final class RankAddress {
    public long rank;
    public String address;
  }

  public static final class RankGroup {
    public String ranks;
    public long count;
    public String label;
    public double computing;
    public double mpi;
    public double io;
    public Double unseen;
  }

  public static final class RankProcess {
    public long rank;
    public String host;
    public long pid;
    public String program;
    public Long ownRank;
  }

  public static final class RankSplit {
    public long rank;
    public double computing;
    public double mpi;
    public double io;
    public Double unseen;
  }

  public static final class RegionChange {
    public String name;
    public String file;
    public Long line;
    public String status;
    public double before;
    public double after;
    public double change;
    public Double ratio;
    public Double callsBefore;
    public Double callsAfter;
    public boolean overlaps;
  }

  public static final class RegionReport {
    public long id;
    public String name;
    public String label;
    public String group;
    public String file;
    public Long line;
    public Double calls;
    public double exclusive;
    public double inclusive;
    public double minimum;
    public double mean;
    public double maximum;
    public double imbalance;
    public double inclusiveImbalance;
    public String kind;
    public boolean overlaps;
  }

  public static final class RegionScaling {
    public String name;
    public String file;
    public Long line;
    public String kind;
    public boolean overlaps;
    public List<ScalingPoint> points = List.of();
    public double lost;
    public String trend;
  }

  public static final class RelatedMessage {
    public String message;
    public List<MessageFrame> stack = List.of();
  }

  public static final class Remedy {
    public String name;
    public JsonObject sync;
  }

  public static final class RepeatedRun {
    public String id;
    public double time;
  }

  public static final class ResolvedLaunch {
    public String setup;
    public List<ResolvedStep> build = List.of();
    public Map<String, CompilerCommands> compilers = Map.of();
    public List<ResolvedStep> processes = List.of();
    public boolean restartTogether;
    public String data;
    public List<String> warnings = List.of();
  }

  public static final class ResolvedStep {
    public String role;
    public Long rank;
    public String host;
    public String via;
    public List<String> argv = List.of();
    public Map<String, String> env = Map.of();
    public String cwd;
    public String input;
  }

  public static final class Resources {
    public Long ranks;
    public Long nodes;
    public Long ranksPerNode;
    public Long threads;
    public Long gpus;
    public String memory;
    public String walltime;
    public String queue;
    public String account;
    public Boolean exclusive;
  }

  public static final class RpcDiscoverParams {
  }

  public static final class RunResult {
    public Job job;
    public String stdout;
    public String stderr;
    public String build;
    public boolean truncated;
  }

  public static final class ScaledRun {
    public String id;
    public long ranks;
    public double time;
    public Double speedup;
    public Double efficiency;
    public double ideal;
    public Double mpi;
    public List<RepeatedRun> repeats = List.of();
  }

  public static final class ScalingPoint {
    public long ranks;
    public double time;
    public Double speedup;
    public Double efficiency;
  }

  public static final class ScalingReport {
    public String tool;
    public String measure;
    public String unit;
    public String metric;
    public String metricUnit;
    public List<ScaledRun> runs = List.of();
    public List<RegionScaling> regions = List.of();
    public List<String> warnings = List.of();
  }

  public static final class ScalingTrend {
    public static final String SCALES = "scales";
    public static final String LAGS = "lags";
    public static final String SERIAL = "serial";
    public static final String GROWS = "grows";
    public static final String MINOR = "minor";
  }

  public static final class SchedulerDetail {
    public String name;
    public String value;
  }

  public static final class SelectedLaunch {
    public JsonObject launch;
    public String directory;
  }

  public static final class ServiceInfo {
    public String name;
    public String version;
    public long protocol;
  }

  public static final class Severity {
    public static final String ERROR = "error";
    public static final String WARNING = "warning";
    public static final String NOTE = "note";
  }

  public static final class ShutdownParams {
  }

  public static final class SourceText {
    public List<String> text = List.of();
    public boolean changed;
    public String problem;
  }

  public static final class StackFrame {
    public String function;
    public String file;
    public Long line;
    public String library;
  }

  public static final class StackGroup {
    public String ranks;
    public String crash;
    public String message;
    public List<StackFrame> frames = List.of();
    public boolean inMpi;
    public String variablesOf;
    public List<MergedVariable> variables = List.of();
  }

  public static final class Stacks {
    public List<StackGroup> groups = List.of();
    public List<StackGroup> threads = List.of();
    public String missing;
    public String recorded;
    public String time;
    public List<String> warnings = List.of();
  }

  public static final class StudyJob {
    public String id;
    public JsonObject launch;
    public String directory;
  }

  public static final class StudyPlan {
    public String study;
    public List<StudyJob> jobs = List.of();
    public boolean chained;
    public List<String> warnings = List.of();
  }

  public static final class SystemJob {
    public String key;
    public String nativeId;
    public String task;
    public String id;
    public String name;
    public String user;
    public boolean own;
    public String queue;
    public String state;
    public String nativeState;
    public String reason;
    public List<String> nodes = List.of();
    public Long cores;
    public String submitted;
    public String started;
    public String expectedStart;
    public String walltime;
  }

  public static final class SystemJobDetails {
    public List<SchedulerDetail> details = List.of();
  }

  public static final class SystemJobList {
    public List<SystemJob> jobs = List.of();
  }

  public static final class SystemRemovals {
    public List<String> queues = List.of();
    public List<String> nodes = List.of();
    public List<String> jobs = List.of();
  }

  public static final class SystemSummary {
    public long nodes;
    public List<NodeCount> states = List.of();
    public long ownNodes;
    public Long cores;
    public Long coresUsed;
    public Long gpus;
    public Long gpusUsed;
    public String text;
  }

  public static final class SystemUpdate {
    public String name;
    public List<Queue> queues = List.of();
    public List<Node> nodes = List.of();
    public List<SystemJob> jobs = List.of();
    public SystemSummary summary;
    public SystemRemovals removed;
    public boolean stale;
    public String error;
  }

  public static final class TaskList {
    public List<TaskStatus> tasks = List.of();
    public String next;
  }

  public static final class TaskStatus {
    public long task;
    public String nativeId;
    public String state;
    public String nativeState;
    public String reason;
    public Long exitCode;
    public String signal;
    public Long rank;
    public boolean stale;
    public List<String> nodes = List.of();
    public String started;
    public String ended;
    public String stdout;
    public String stderr;
    public Usage usage;
  }

  public static final class ThreadReport {
    public long rank;
    public long thread;
    public double total;
  }

  public static final class TimeSplit {
    public double computing;
    public double mpi;
    public double io;
    public Double unseen;
  }

  public static final class UnsearchedNode {
    public String host;
    public String reason;
  }

  public static final class Usage {
    public Double elapsed;
    public Double walltime;
    public Double cpuTime;
    public Long cores;
    public Long peakMemory;
    public String peakOf;
    public Long memory;
    public String memoryOf;
    public Double cpuEfficiency;
    public Long cpuTasks;
    public List<UsageLine> lines = List.of();
  }

  public static final class UsageLine {
    public String name;
    public String text;
  }

  public static final class UsageScope {
    public static final String PROCESS = "process";
    public static final String TASK = "task";
    public static final String NODE = "node";
    public static final String JOB = "job";
  }

  public static final class Validation {
    public List<Problem> problems = List.of();
  }
}
