// The small projection of a log: enough to list a session, and to know what is unfinished in it.
import { boardNoteFields, charterSchema, memberSchema } from "../protocol/agents.ts";
import { artifactSlotSchema, isSamePlace } from "../protocol/artifacts.ts";
import { answeredSchema, approvalLevelSchema, askSchema } from "../protocol/asks.ts";
import {
  attachmentSchema,
  cutFields,
  cutSchema,
  learnedWindowSchema,
  modeSchema,
  runPlanSchema,
  stopReasonSchema,
  taskSchema,
  thinkingLevelSchema,
  titleSourceSchema,
  type LogRecord,
} from "../protocol/records.ts";
import {
  array,
  boolean,
  integer,
  number,
  object,
  optional,
  string,
  withDefault,
  type Infer,
} from "../protocol/schema.ts";
import { clip, oneLine } from "../protocol/text.ts";
import { addUsage, NO_USAGE, usageSchema } from "../protocol/usage.ts";
import { withAsk, withChange } from "./members.ts";

const outcomeFields = {
  problem: optional(string()),
  /** Its latest reply ended at the output limit. */
  isCutOff: optional(boolean()),
};

const openRunSchema = object({
  promptSeq: integer(),
  mode: modeSchema,
  modelKey: string(),
  turn: integer(),
  /** Where the log would end without this run. */
  cut: cutSchema,
  round: integer(),
  unanswered: array(object({ id: string(), name: string() })),
  /** While this is set the run waits for the user, and needs no process. */
  ask: optional(askSchema),
  /** Those for the calls that have no result yet. */
  answers: array(answeredSchema),
  ...outcomeFields,
});

export const stateSchema = object({
  id: string(),
  logVersion: integer(),
  title: string(),
  titleSource: optional(titleSourceSchema),
  folders: array(string()),
  primary: string(),
  mode: modeSchema,
  modelKey: string(),
  thinking: optional(thinkingLevelSchema),
  approvalLevel: optional(approvalLevelSchema),
  pinned: boolean(),
  /** Its folders came from an archive, and the user has not yet agreed to them. */
  needsConfirmation: boolean(),
  forkedFrom: optional(string()),
  createdAt: number(),
  updatedAt: number(),
  lastSeq: integer(),
  /** Prompts that were accepted and have not started. */
  queue: array(runPlanSchema),
  run: optional(openRunSchema),
  lastRun: optional(object({ promptSeq: integer(), reason: stopReasonSchema, ...outcomeFields })),
  turnCount: integer(),
  rewinds: array(object({ ...cutFields, seq: integer() })),
  usage: usageSchema,
  learnedWindow: optional(learnedWindowSchema),
  tasks: array(taskSchema),
  attachments: array(attachmentSchema),
  /** A rewind takes none of them back. */
  artifacts: withDefault(array(artifactSlotSchema), []),
  charter: optional(charterSchema),
  agents: withDefault(array(memberSchema), []),
  boardNotes: withDefault(array(object({ seq: integer(), ...boardNoteFields })), []),
  damagedLines: integer(),
  reportedDamagedLines: integer(),
});
export type SessionState = Infer<typeof stateSchema>;

export function blankState(id: string): SessionState {
  return {
    id,
    logVersion: 0,
    title: "New session",
    folders: [],
    primary: "",
    mode: "work",
    modelKey: "",
    pinned: false,
    needsConfirmation: false,
    turnCount: 0,
    rewinds: [],
    createdAt: 0,
    updatedAt: 0,
    lastSeq: 0,
    queue: [],
    usage: NO_USAGE,
    tasks: [],
    attachments: [],
    artifacts: [],
    agents: [],
    boardNotes: [],
    damagedLines: 0,
    reportedDamagedLines: 0,
  };
}

export const MAX_TITLE_LENGTH = 200;
const KEPT_BOARD_NOTES = 50;
const FIRST_WORDS_LENGTH = 60;

function firstWords(prompt: string): string {
  const text = oneLine(prompt.trimStart().slice(0, 1000));
  if (text.length <= FIRST_WORDS_LENGTH) return text;
  const lastSpace = text.lastIndexOf(" ", FIRST_WORDS_LENGTH);
  return lastSpace > 20 ? text.slice(0, lastSpace) : clip(text, FIRST_WORDS_LENGTH);
}

function afterPrompt(state: SessionState, record: LogRecord<"prompt">): Partial<SessionState> {
  const { seq: promptSeq, mode, modelKey, text } = record;
  return {
    queue: [...state.queue, { promptSeq, mode, modelKey }],
    lastRun: undefined,
    ...(state.titleSource ? {} : { title: firstWords(text), titleSource: "prompt" }),
  };
}

function afterSettings(record: LogRecord<"settings">): Partial<SessionState> {
  const { seq: _seq, at: _at, type: _type, ...changes } = record;
  return Object.fromEntries(Object.entries(changes).filter(([, value]) => value !== undefined));
}

function queueWithout({ queue }: SessionState, promptSeq: number): SessionState["queue"] {
  return queue.filter((plan) => plan.promptSeq !== promptSeq);
}

function afterStart(state: SessionState, record: LogRecord<"run_start">): Partial<SessionState> {
  const { promptSeq, mode, modelKey, seq, turn } = record;
  const queue = queueWithout(state, promptSeq);
  const isResumed = queue.length === state.queue.length;
  const cut = { fromSeq: isResumed ? seq : promptSeq, startSeq: seq };
  const run = { promptSeq, mode, modelKey, turn, cut, round: 1, unanswered: [], answers: [] };
  return {
    mode,
    modelKey,
    queue,
    run,
    lastRun: undefined,
    turnCount: Math.max(state.turnCount, turn),
  };
}

function afterResult(
  { run }: SessionState,
  record: LogRecord<"tool_result">,
): Partial<SessionState> {
  if (!run) return {};
  const unanswered = run.unanswered.filter((call) => call.id !== record.id);
  const answers = run.answers.filter(({ ask }) => ask.callId !== record.id);
  const round = unanswered.length > 0 ? record.round : record.round + 1;
  return { run: { ...run, round, unanswered, answers, ask: undefined } };
}

function afterAnswer({ run }: SessionState, record: LogRecord<"answer">): Partial<SessionState> {
  if (!run?.ask) return {};
  const { askId, answer, note, mode = run.mode } = record;
  const answers = [...run.answers, { ask: run.ask, askId, answer, note }];
  return { run: { ...run, mode, answers, ask: undefined } };
}

function afterDone(state: SessionState, record: LogRecord<"done">): Partial<SessionState> {
  const { promptSeq, reason } = record;
  const queue = queueWithout(state, promptSeq);
  const neverStarted = state.run?.promptSeq !== promptSeq;
  const { problem, isCutOff } = state.run ?? {};
  const lastRun = { promptSeq, reason, problem, isCutOff };
  return neverStarted ? { queue } : { run: undefined, lastRun };
}

function afterArtifact(
  { artifacts }: SessionState,
  { name, version, content, at }: LogRecord<"artifact">,
): Partial<SessionState> {
  const known = artifacts.find((slot) => isSamePlace(slot, { name, version }));
  if (!known) return { artifacts: [...artifacts, { name, version, content, at }] };
  return { artifacts: artifacts.map((slot) => (slot === known ? { ...slot, content } : slot)) };
}

function changesFrom(state: SessionState, record: LogRecord): Partial<SessionState> {
  const { run } = state;
  switch (record.type) {
    case "session": {
      const { version: logVersion, folders, primary, mode, modelKey, at: createdAt } = record;
      const { needsConfirmation = false, charter } = record;
      return {
        logVersion,
        folders,
        primary,
        mode,
        modelKey,
        createdAt,
        needsConfirmation,
        charter,
      };
    }
    case "settings":
      return afterSettings(record);
    case "prompt":
      return afterPrompt(state, record);
    case "prompt_withdrawn":
      return { queue: queueWithout(state, record.promptSeq) };
    case "steer":
      return {
        queue: queueWithout(state, record.promptSeq),
        run: run && { ...run, round: record.round },
      };
    case "run_start":
      return afterStart(state, record);
    case "rewind": {
      const { seq, fromSeq, startSeq, tasks } = record;
      return { rewinds: [...state.rewinds, { seq, fromSeq, startSeq }], tasks, lastRun: undefined };
    }
    case "tool_call": {
      const { round, id, name } = record;
      return { run: run && { ...run, round, unanswered: [...run.unanswered, { id, name }] } };
    }
    case "tool_result":
      return afterResult(state, record);
    case "ask": {
      const { seq: _seq, at: _at, type: _type, ...ask } = record;
      if (ask.agentId) return { agents: withAsk(state.agents, ask.agentId, ask) };
      return { run: run && { ...run, ask } };
    }
    case "answer":
      return record.agentId
        ? { agents: withAsk(state.agents, record.agentId) }
        : afterAnswer(state, record);
    case "agent":
      return {
        agents: withChange(state.agents, record),
        turnCount: Math.max(state.turnCount, record.turn ?? 0),
      };
    case "board_note": {
      const { seq, by, text } = record;
      return { boardNotes: [...state.boardNotes, { seq, by, text }].slice(-KEPT_BOARD_NOTES) };
    }
    case "error":
      return { run: run && { ...run, problem: record.message } };
    case "usage":
      return { usage: addUsage(state.usage, record), run: run && { ...run, isCutOff: undefined } };
    case "transcript_divider":
      return { usage: addUsage(state.usage, record.usage ?? NO_USAGE) };
    case "window":
      return { learnedWindow: record.learned };
    case "tasks":
      return { tasks: record.tasks };
    case "attachment": {
      const { id, name, path, bytes } = record;
      return { attachments: [...state.attachments, { id, name, path, bytes }] };
    }
    case "artifact":
      return afterArtifact(state, record);
    case "notice":
      if (record.code === "cut_off") return { run: run && { ...run, isCutOff: true } };
      return { reportedDamagedLines: record.damagedLines ?? state.reportedDamagedLines };
    case "done":
      return afterDone(state, record);
    default:
      return {};
  }
}

export function applyRecord(state: SessionState, record: LogRecord): SessionState {
  const isActivity = ["session", "prompt", "run_start", "ask", "done"].includes(record.type);
  return {
    ...state,
    ...changesFrom(state, record),
    lastSeq: Math.max(state.lastSeq, record.seq),
    updatedAt: isActivity ? record.at : state.updatedAt,
  };
}

/** The line may have held a number that a client has seen, so that number is never used again. */
export function applyDamagedLine(state: SessionState): SessionState {
  return { ...state, damagedLines: state.damagedLines + 1, lastSeq: state.lastSeq + 1 };
}

/** Prompts queued behind a run that crashed wait for the user, and so do not count. */
export function hasWork({ run, queue, lastRun }: SessionState): boolean {
  return run !== undefined || (queue.length > 0 && lastRun?.reason !== "interrupted");
}

export function isInTeam({ charter, agents }: SessionState): boolean {
  return charter !== undefined || agents.length > 0;
}
