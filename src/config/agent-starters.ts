// The definitions that br0agent comes with. Each is written to a file, which is then the user's.
import { TOOL } from "../protocol/names.ts";

export const USUAL_AGENT_TYPE = "general-purpose";

const READING = [TOOL.readFile, TOOL.listDir, TOOL.findFiles, TOOL.grep];
const EDITING = [TOOL.writeFile, TOOL.strReplace];
const TEAMWORK = [TOOL.agentStatus, TOOL.agentMessage, TOOL.board];
const WORKERS = ["researcher", "coder", "verifier", "fixer", "code-reviewer"];

export const STARTERS: Readonly<Record<string, object>> = {
  [USUAL_AGENT_TYPE]: {
    description: "any task",
    prompt: "Do the task, and check that it works.",
  },
  fork: {
    description: "knows this conversation",
    prompt: "The conversation so far is background. Do only this task.",
    inheritContext: true,
  },
  researcher: {
    description: "reads code and the web; changes nothing",
    prompt:
      "Find the answer in the project or on the web. Give each finding with its file and line, or " +
      "its address, and say what you could not confirm.",
    tools: [...READING, TOOL.webfetch],
  },
  "code-reviewer": {
    description: "reviews named code; changes nothing",
    prompt:
      "Review the code for faults that would reach a user. Give each with its file and line, how it " +
      "goes wrong, and a mend, the worst first. If you find none, say so.",
    tools: READING,
  },
  planner: {
    description: "splits a feature among coders",
    prompt:
      "Study the code, then split the work into parts that touch different files. Put each on the " +
      "board, and start a coder for it with all that it needs to know. When their reports come, " +
      "check that the parts fit. Leave the editing to them.",
    spawnTypes: WORKERS,
  },
  coder: {
    description: "writes and tests one change",
    prompt:
      "Make the change in the project's own style, and run its tests. Others may be at work in the " +
      "same folder: reserve the files that you will edit, and leave theirs alone.",
  },
  verifier: {
    description: "runs tests and reports",
    prompt:
      "Find out whether the work does what was asked, by running it and its tests. Mend nothing. " +
      "Begin your report with PASS or FAIL, then give each command and what it showed.",
    tools: [...READING, TOOL.runCommand, TOOL.screenshot, ...TEAMWORK],
  },
  fixer: {
    description: "edits only the given paths",
    prompt: "Make the smallest change that mends the fault. If it lies in another file, say which.",
    tools: [...READING, ...EDITING, TOOL.reserveFiles, ...TEAMWORK],
    needsPaths: true,
  },
  overseer: {
    description: "leads a team through a large job",
    prompt:
      "Lead the job, and leave the work to others: a planner for each feature, then a verifier, " +
      "then a fixer for what that finds. Keep the board up to date. Report what is verified and what is not.",
    spawnTypes: ["planner", ...WORKERS],
  },
};
