// Browses the folder that a job has run in, and opens or downloads its files.
import { readFile, rm } from "node:fs/promises";
import * as vscode from "vscode";
import type { FetchedFiles, FolderEntry, FolderPage, Job, JobFetchParams } from "./protocol";
import { detailsOf, type Service } from "./service";
import * as tell from "./tell";
import { count, nameOf } from "./words";

/** An opened file's address has the path on the host, and the job and the file's version as its query. */
const scheme = "slipway-job";

/** The editor holds all of an opened file in memory. */
const maxOpenedBytes = 50 * 1024 * 1024;

const clock = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

function sizeOf(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 4);
  const unit = ["KiB", "MiB", "GiB", "TiB"][power - 1];
  return unit === undefined ? count(bytes, "byte") : `${(bytes / 1024 ** power).toFixed(1)} ${unit}`;
}

function describe(entry: FolderEntry): string {
  const words = [
    entry.size !== undefined && sizeOf(entry.size),
    entry.link && "link",
    clock.format(new Date(entry.modified)),
  ];
  return words.filter(Boolean).join(" · ");
}

function refuseChange(uri: vscode.Uri): never {
  throw vscode.FileSystemError.NoPermissions(uri);
}

/** Shows files of jobs read-only, so that no edit is lost in a copy. */
class OpenedFiles implements vscode.FileSystemProvider {
  readonly onDidChangeFile = new vscode.EventEmitter<vscode.FileChangeEvent[]>().event;
  /** Files pass through one folder, in turn. */
  private lastRead: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly service: Service,
    private readonly folder: string,
  ) {}

  stat(uri: vscode.Uri): vscode.FileStat {
    const query = new URLSearchParams(uri.query);
    const mtime = Number(query.get("modified"));
    return { type: vscode.FileType.File, ctime: mtime, mtime, size: Number(query.get("size")) };
  }

  readFile(uri: vscode.Uri): Promise<Uint8Array> {
    const read = this.lastRead.then(() => this.fetch(uri));
    this.lastRead = read.catch(() => undefined);
    return read;
  }

  private async fetch(uri: vscode.Uri): Promise<Uint8Array> {
    const id = new URLSearchParams(uri.query).get("job") ?? "";
    try {
      const request = { id, paths: [uri.path], to: this.folder, strict: true, overwrite: true };
      const [file] = (await this.service.call("job/fetch", request)).files;
      if (file === undefined) throw vscode.FileSystemError.FileNotFound(uri);
      return await readFile(file);
    } finally {
      await rm(this.folder, { recursive: true, force: true });
    }
  }

  watch = (): vscode.Disposable => vscode.Disposable.from();
  readDirectory = (): [] => [];
  createDirectory = refuseChange;
  writeFile = refuseChange;
  delete = refuseChange;
  rename = refuseChange;
}

export function registerOpenedFiles(context: vscode.ExtensionContext, service: Service): vscode.Disposable {
  const folder = vscode.Uri.joinPath(context.storageUri ?? context.globalStorageUri, "opened").fsPath;
  const options = { isCaseSensitive: true, isReadonly: true };
  return vscode.workspace.registerFileSystemProvider(scheme, new OpenedFiles(service, folder), options);
}

/** What follows a choice in a folder's list: another list, or nothing. */
type Step = () => Promise<FolderPage | undefined>;

export async function browseFiles(service: Service, job: Job): Promise<void> {
  const list = (path?: string, cursor?: string): Promise<FolderPage> =>
    service.callWithProgress(`Listing the files of ${nameOf(job)}`, "host/files", { job: job.id, path, cursor });

  const choicesIn = (folder: FolderPage): tell.Choice<Step>[] => {
    const { path, parent, entries, next } = folder;
    const choices: tell.Choice<Step>[] = [];
    if (parent !== undefined) choices.push({ label: "..", description: parent, value: () => list(parent) });
    for (const entry of entries) {
      const isFolder = entry.kind === "folder";
      const value: Step = async () => {
        if (isFolder && entry.path !== undefined) return list(entry.path);
        return (await openOrDownload(service, job, entry)) ? undefined : folder;
      };
      choices.push({ label: isFolder ? `${entry.name}/` : entry.name, description: describe(entry), value });
    }
    if (next !== undefined) {
      const value: Step = async () => {
        const more = await list(path, next);
        return { ...more, entries: [...entries, ...more.entries] };
      };
      choices.push({ label: "Show More…", description: `${entries.length.toLocaleString("en")} so far`, value });
    }
    const downloadAll: Step = async () => ((await download(service, job, path)) ? undefined : folder);
    return [...choices, { label: "Download This Folder…", value: downloadAll }];
  };

  let folder: FolderPage | undefined = await list();
  while (folder) {
    const shown: FolderPage = folder;
    const step = await tell.pick(`${job.manager}: ${shown.path}`, choicesIn(shown));
    if (!step) return;
    // After a failure, such as a folder that may not be read, the user is where they were.
    const outcome = await tell.attempt(async () => ({ next: await step() }));
    folder = outcome ? outcome.next : shown;
  }
}

/** Returns false if the user has turned back. */
async function openOrDownload(service: Service, job: Job, entry: FolderEntry): Promise<boolean> {
  const { name, path, kind, size = 0, modified } = entry;
  if (path === undefined) throw new Error(`No path can name ${name}. Rename it, or download the folder that holds it.`);
  if (kind !== "file") throw new Error(`${name} is neither a file nor a folder, and does not link to one.`);
  const ways: tell.Choice<"open" | "download">[] = [{ label: "Download…", value: "download" }];
  if (size <= maxOpenedBytes) ways.unshift({ label: "Open", description: "read-only", value: "open" });
  const way = await tell.pick(`${name}, ${sizeOf(size)}`, ways);
  if (way !== "open") return way !== undefined && download(service, job, path);
  const query = new URLSearchParams({ job: job.id, modified: `${Date.parse(modified)}`, size: `${size}` }).toString();
  await vscode.commands.executeCommand("vscode.open", vscode.Uri.from({ scheme, path, query }));
  return true;
}

/** Returns false if the user has turned back. */
async function download(service: Service, job: Job, path: string): Promise<boolean> {
  const [to] =
    (await vscode.window.showOpenDialog({
      title: "Download to",
      openLabel: "Download Here",
      canSelectFiles: false,
      canSelectFolders: true,
      defaultUri: vscode.workspace.workspaceFolders?.[0]?.uri,
    })) ?? [];
  if (!to) return false;
  const fetched = await fetchOrAsk(service, { id: job.id, paths: [path], to: to.fsPath, strict: true });
  if (!fetched) return false;
  for (const warning of fetched.warnings ?? []) tell.warning(warning);
  const [only, another] = fetched.files;
  if (only === undefined || another !== undefined) {
    tell.info(`Downloaded ${count(fetched.files.length, "file")} to ${to.fsPath}.`);
  } else {
    const open = (): unknown => vscode.commands.executeCommand("vscode.open", vscode.Uri.file(only));
    tell.info(`Downloaded ${only}.`, { Open: open });
  }
  return true;
}

/** Fetches, and asks before any local file is replaced. */
async function fetchOrAsk(service: Service, request: JobFetchParams): Promise<FetchedFiles | undefined> {
  try {
    return await service.callWithProgress("Downloading", "job/fetch", request);
  } catch (failure) {
    const files = detailsOf(failure)?.conflict?.files;
    if (!files || request.overwrite) throw failure;
    const question = `Replace ${count(files.length, "file")} in ${request.to}?`;
    const names = files.slice(0, 10).join("\n") + (files.length > 10 ? "\n…" : "");
    const agreed = await tell.confirm(question, `These differ from the job's, and would be lost:\n${names}`, "Replace");
    return agreed ? fetchOrAsk(service, { ...request, overwrite: true }) : undefined;
  }
}
