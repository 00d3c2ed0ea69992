// What the extension and its pages send each other: a page is shown a state, and answers with actions.
import type {
  FormEdit,
  FormField,
  LaunchDraft,
  LaunchForm,
  LaunchMode,
  Methods,
  SchedulerDetail,
  SystemUpdate,
} from "./protocol";

export interface SystemState {
  name: string;
  system?: SystemUpdate;
  /** What the scheduler says of the job that the user has clicked. */
  opened?: { key: string; details: SchedulerDetail[] };
  staleReason?: string;
  connected: boolean;
}
export type SystemAction =
  | { type: "connect" }
  | { type: "track"; nativeId: string }
  | { type: "details"; key: string }
  | { type: "closeDetails" };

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

/** What VS Code keeps of a form while the window is reloaded. */
export interface KeptForm {
  directory: string;
  draft: LaunchDraft;
}
export interface FormState extends LaunchForm, KeptForm {
  notes: string[];
  /** The number of the last action that the form shows the effect of. */
  applied: number;
}
export type FormAction =
  | { type: "edit"; edit: FormEdit; number: number }
  | { type: "name"; name: string; number: number }
  | { type: "browse"; field: FormField }
  /** The user has left a field that they changed. */
  | { type: "settled" }
  | { type: "save" | LaunchMode };
