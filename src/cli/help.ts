export const HELP = `br0agent: a coding agent that runs on your machine and is used from a browser tab.

br0agent                 Serve the page, with this folder on offer
  --port N               The port on 127.0.0.1 (default 18117; 0 picks a free one)
  --no-browser           Do not open the page
  --pure                 Load no plugin, and start no MCP server; also with -p
  --demo                 Play a scripted bug fix in a scratch project; needs no model

br0agent -p "PROMPT"     Run one prompt in this folder; piped input is added to it
  -c [ID or N]           Continue the latest session here, or that id, or row N of ls
  --json                 Print the events, one a line
  --model ID             A model from models.json
  --mode MODE            work, plan or chat
  --yes                  Approve what would ask; otherwise it is denied
  --trust                Use all of this folder's config, and its own programs, this once

br0agent mini            Chat in this terminal; /help lists its commands
  -c, --model, --mode, --yes and --trust, as with -p

br0agent pr N            Check a pull request out through gh, and open a session on it
  --port, --no-browser, --model and --mode, as above

br0agent acp             Serve an editor over the Agent Client Protocol; also --acp
  --model, --yes and --trust, as with -p

br0agent ls [--json]     List the sessions, latest first

br0agent agent spawn     Run one sub-agent in this folder, and print its report
  --role TYPE            A definition in ~/.br0agent/agents
  --prompt TEXT          Or --prompt-file FILE
  --max-iterations N     Fail after so many requests
  --max-context-tokens N Fail when a request would be larger
  --max-auto-turns N     Carry on unprompted so often, while it has open tasks
  --model, --mode, --json, --yes and --trust, as with -p
br0agent agent resume ID --prompt TEXT
br0agent agent list      List the sub-agents of all chats
br0agent agent hierarchy [ID]
br0agent agent kill ID   Stop one and those below it, whichever process runs it

br0agent plugin list [--json]
br0agent plugin add PATH Or the name of an installed package
br0agent plugin rm|on|off|info NAME

br0agent doctor          Check the settings, each model and the optional programs
  --model ID             Only this model

br0agent export ID       Print a session as an archive
br0agent import FILE     Take in an archive
  --yes                  Confirm the folders that it names
  --json                 Print the result as JSON

br0agent stop [PORT]     End the instance on that port, and all that it started
  --port N               The same as PORT
  --print-port           Only print the port that would be used

With any of them:
  --config FILE          Instead of ~/.br0agent/config.json
  --models FILE          Instead of ~/.br0agent/models.json
  --help, --version
`;
