// Commands that run on while the model does other things.
import { withinTime } from "../platform/async.ts";
import { describeJob } from "../protocol/jobs.ts";
import { TOOL } from "../protocol/names.ts";
import { nonBlank, object, optional, string } from "../protocol/schema.ts";
import { clip, oneLine } from "../protocol/text.ts";
import { Job } from "./commands/jobs.ts";
import { prepareLaunch, withUndo } from "./commands/launch.ts";
import { defineTool, ToolError, type ToolContext } from "./tool.ts";

/** Long enough for a mistyped command to fail in its own result. */
const FIRST_LOOK_MS = 500;
const MAX_RUNNING = 16;
const MAX_LISTED_LENGTH = 200;
/** Leaves room for the status line, in a result that the window caps. */
const OUTPUT_SHARE = 0.8;

function listing({ jobs }: ToolContext): string {
  const rows = jobs.all.map((job) => {
    const view = job.view();
    return `${job.id} [${describeJob(view)}] ${clip(oneLine(view.command), MAX_LISTED_LENGTH)}`;
  });
  return rows.join("\n") || "This session has no background jobs.";
}

function findJob(id: string, context: ToolContext): Job {
  const job = context.jobs.find(id.trim());
  if (job) return job;
  const problem = `There is no job "${clip(id, 40)}". Jobs end when br0agent does.`;
  throw new ToolError(`${problem}\n${listing(context)}`);
}

function report(job: Job, { config, maxResultBytes }: ToolContext): string {
  const limit = Math.min(config.shell.maxOutputBytes, Math.floor(maxResultBytes * OUTPUT_SHARE));
  const output = job.output.takeUnread(limit).trimEnd() || "(No new output.)";
  return `${output}\n[Job ${job.id}: ${describeJob(job.view())}]`;
}

export const backgroundStart = defineTool({
  name: TOOL.backgroundStart,
  description: "Start a command that keeps running, such as a dev server, and get its job id.",
  effect: "command",
  input: object({ command: nonBlank(), cwd: optional(string()) }),
  async run(input, context) {
    const { jobs, signal } = context;
    if (jobs.running.length >= MAX_RUNNING) {
      throw new ToolError(`Too many jobs are running; end one first.\n${listing(context)}`);
    }
    const launch = await prepareLaunch(input, context);
    const { startShellCommand } = await import("../platform/command.ts");
    const { OutputTail } = await import("./commands/output.ts");
    const tail = new OutputTail(context.secrets());
    const facts = { command: launch.command, cwd: launch.cwd, kind: "background" } as const;
    const { job } = await withUndo(context, async () => {
      const group = await startShellCommand({ ...launch, onOutput: (bytes) => tail.push(bytes) });
      const started = jobs.add(new Job(facts, group, tail));
      await withinTime(Promise.all([group.exited, group.drained]), FIRST_LOOK_MS);
      if (signal.aborted) await started.stop();
      return { job: started, hasLeftovers: started.isRunning };
    });
    const { state, exitCode } = job.view();
    return {
      ok: state === "running" || exitCode === 0,
      text: report(job, context),
      details: { jobId: job.id, exitCode },
    };
  },
});

export const backgroundStatus = defineTool({
  name: TOOL.backgroundStatus,
  description: "Get a job's state and new output, or with no id list the jobs.",
  effect: "session",
  input: object({ id: optional(string()) }),
  run: ({ id }, context) => ({
    text: id ? report(findJob(id, context), context) : listing(context),
  }),
});

export const backgroundKill = defineTool({
  name: TOOL.backgroundKill,
  description: "End a job and all that it started.",
  effect: "session",
  input: object({ id: nonBlank() }),
  async run({ id }, context) {
    const job = findJob(id, context);
    await job.stop();
    return { ok: !job.isRunning, text: report(job, context) };
  },
});
