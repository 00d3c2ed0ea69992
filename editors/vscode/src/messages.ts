// What the extension and its pages send each other: a page is shown a state, and answers with actions.
import type { Launch, Methods, Node, Queue, SystemJob } from "./protocol";

export interface SystemState {
  name: string;
  queues: Queue[];
  nodes: Node[];
  /** The user's own. */
  jobs: SystemJob[];
  staleReason?: string;
  connected: boolean;
}
export type SystemAction = { type: "connect" } | { type: "track"; nativeId: string };

export interface OpenSource {
  type: "open";
  file: string;
  line?: number;
}

export type Stacks = Methods["debug/stacks"][1];
export interface StacksDetail {
  full: boolean;
  variables: boolean;
}
export interface StacksState {
  title: string;
  stacks: Stacks;
  detail: StacksDetail;
}
export type StacksAction = OpenSource | { type: "refresh"; detail: StacksDetail };

export type Report = Methods["profile/report"][1];
export interface ProfileState {
  title: string;
  report: Report;
  rank?: number;
}
export type ProfileAction =
  | OpenSource
  | { type: "narrow"; metric: string; rank?: number }
  | { type: "flame" }
  | { type: "export" };

export type Cell = string | { text: string; file: string; line?: number };
export interface TableState {
  title: string;
  summary: string;
  notes?: string[];
  heads: string[];
  rows: Cell[][];
}

export interface Field {
  /** The keys that lead to it in a launch. */
  path: string[];
  title: string;
  description?: string;
  /** A table is there or not. A tool's name starts its table anew. */
  kind: "text" | "number" | "boolean" | "lines" | "list" | "map" | "table" | "tool";
  choices?: (string | number)[];
  default?: unknown;
}
export interface Section {
  title: string;
  open: boolean;
  fields: Field[];
}
export interface Problem {
  /** Dotted, within the launch. */
  key: string;
  message: string;
}
export interface FormState {
  name: string;
  launch: Launch;
  sections: Section[];
  problems: Problem[];
  /** Absent while there are problems. */
  preview?: Methods["job/preview"][1];
  notes: string[];
  saved: boolean;
}
export interface FormAction {
  type: "change" | "save" | "run" | "debug" | "profile";
  name: string;
  launch: Launch;
}
