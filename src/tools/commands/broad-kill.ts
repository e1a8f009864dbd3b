// A model that wants its dev server gone tends to end every Node process, br0agent's included.
// This is a guard against that habit, and no barrier: a command can be written to get past it.

const QUOTED = /"[^"]*"|'[^']*'/g;
const STATEMENT_END = /;(?!\s*do\b)|&&|\|\||\n/;
const COMMAND_START = /[|&`(){};]|\b(?:sudo|xargs|do|then)\s+(?:-\S+\s+){0,100}/;
/** Alone, as a path's end, or as one choice of a pattern. With a script after it, it names one program. */
const NODE = /^["']?(\S*[/,])?(node|nodejs|\[n\]ode|br0agent)(\.exe)?(,\S*)?["']?$/i;
const KILLS_BY_NAME = ["pkill", "killall", "taskkill", "stop-process"];
const LISTS_BY_NAME = ["pgrep", "pidof", "get-process"];
const KILLS = ["kill", "stop-process"];

function beforeHereDocument(command: string): string {
  const start = command.indexOf("<<");
  return start >= 0 && command.includes("\n", start) ? command.slice(0, start) : command;
}

/** In quotes, no sign starts a command, and a space does not end an argument. */
function withQuotesClosed(command: string): string {
  return command.replace(QUOTED, (text) => text.replaceAll("|", ",").replace(/[\s;&`(){}]/g, "_"));
}

function killsIn(statement: string): boolean {
  const commands = statement.split(COMMAND_START).map((command) => {
    const [path = "", ...args] = command.trim().split(/\s+/);
    const program = path.replace(/^.*[\\/]|\.exe$/gi, "").toLowerCase();
    // With -P, only the children of one process are meant.
    return { program, namesNode: args.some((arg) => NODE.test(arg)) && !args.includes("-P") };
  });
  const runs = (programs: string[]): boolean =>
    commands.some(({ program }) => programs.includes(program));
  const picksNode = (programs: string[]): boolean =>
    commands.some(({ program, namesNode }) => namesNode && programs.includes(program));
  const listsNode = picksNode(LISTS_BY_NAME) || (runs(["ps"]) && picksNode(["grep"]));
  return picksNode(KILLS_BY_NAME) || (listsNode && runs(KILLS));
}

export function killsEveryNode(command: string): boolean {
  return withQuotesClosed(beforeHereDocument(command)).split(STATEMENT_END).some(killsIn);
}
