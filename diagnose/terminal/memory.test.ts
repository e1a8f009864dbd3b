import assert from "node:assert/strict";
import { skillFile } from "../harness/knowledge.ts";
import { startMini, terminalTest } from "../harness/terminal.ts";
import { say } from "../model/replies.ts";

const FACT = "Packages come from pnpm";

terminalTest("proposals are decided, and a recalled fact is shown", async (t) => {
  const skills = [{ name: "release", description: "Cuts a release", content: "Tag it." }];
  const lessons = JSON.stringify({ facts: [FACT, "Dull", "Undecided"], skills });
  const { terminal, sandbox } = await startMini(t, {
    config: { learning: { enabled: true } },
    script: [say("Noted."), say(lessons), say("Installed.")],
  });
  await terminal.run("Always use pnpm", "/memory proposals goes through them.");
  terminal.enter("/memory proposals");
  const replies = {
    [FACT]: "y",
    Dull: "maybe",
    "Type a, d or l.": "d",
    Undecided: "",
    "+Tag it.": "accept",
  };
  for (const [shown, reply] of Object.entries(replies)) {
    await terminal.answer(`${shown}\n[a]ccept, [d]ismiss, or [L]ater:`, reply);
  }
  await terminal.rests();
  await terminal.run(
    "/memory",
    `- ${FACT}\n1 skill\n- release: Cuts a release\n1 proposal waiting`,
  );
  assert.match(sandbox.read(".br0agent/skills/release/SKILL.md"), /Tag it/);
  await terminal.run(
    "Add a package",
    `Recalled from the project's memory\n  - ${FACT}\nInstalled.`,
  );
});

terminalTest("a skill that has the name of one of mini's commands is offered apart", async (t) => {
  const { terminal, heard } = await startMini(t, {
    files: { ".claude/skills/login/SKILL.md": skillFile("login", "Signs in") },
    otherwise: say("Fine."),
  });
  await terminal.run("/help", /\/login +Set up a model[^]*\/skill:login .*Signs in/);
  await terminal.run("/skill:login", "Fine.");
  assert.match(heard().join(), /Steps of login/);
});
