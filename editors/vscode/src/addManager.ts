// Asks the user what it takes to add a cluster.
import * as vscode from "vscode";
import type { Managers } from "./managers";
import { detailsOf, type Params, type Service } from "./service";
import * as tell from "./tell";

/** Returns the name of the manager, once it runs. */
export async function addManager(service: Service, managers: Managers): Promise<string | undefined> {
  const sshConfig = vscode.workspace.getConfiguration("slipway").get<string>("sshConfig") || undefined;
  const host = await askForHost(service, sshConfig);
  if (host === undefined) return undefined;
  const hostName = /([^@,:]*)(:\d+)?$/.exec(host)?.[1];
  const name = await register(service, host ? { host, sshConfig, name: hostName } : { name: "cluster" });
  if (name === undefined) return undefined;
  await managers.load();
  await managers.start(name);
  return name;
}

/** Returns "" for this machine. */
async function askForHost(service: Service, sshConfig?: string): Promise<string | undefined> {
  const { hosts } = await service.call("host/list", { sshConfig });
  const other = Symbol();
  const chosen = await tell.pick<string | typeof other>("Add a cluster: where is its login node?", [
    ...hosts.map((host) => ({
      label: host.name,
      description: [host.user, host.hostName].filter(Boolean).join("@"),
      value: host.name,
    })),
    { label: "Another host…", description: "user@host", value: other },
    { label: "This machine", description: "if it is a login node", value: "" },
  ]);
  if (chosen !== other) return chosen;
  return tell.ask({ title: "Add a cluster", prompt: "Its login node, as you would give it to ssh: user@host" });
}

/** Adds a manager, and asks for whatever the service cannot take or find out. */
async function register(service: Service, params: Params<"manager/add">): Promise<string | undefined> {
  try {
    return (await service.callWithProgress(`Adding ${params.name ?? ""}`, "manager/add", params)).name;
  } catch (failure) {
    const details = detailsOf(failure);
    const key = details?.kind === "conflict" ? "name" : details?.problems?.[0]?.key;
    let value;
    if (key === "name") {
      value = await tell.ask({ title: "Name the cluster", prompt: tell.messageOf(failure), value: params.name });
    } else if (key === "definition") {
      value = await askForScheduler(service);
    } else {
      throw failure;
    }
    return value === undefined ? undefined : register(service, { ...params, [key]: value });
  }
}

async function askForScheduler(service: Service): Promise<string | undefined> {
  const { definitions } = await service.call("definition/list", { kind: "scheduler" });
  const choices = definitions.map(({ name, title }) => ({ label: title ?? name, description: name, value: name }));
  return tell.pick("No scheduler was recognised. Which is it?", choices);
}
