// /login: finds a model, tests it, saves it, and changes to it.
import { AppError } from "../../../protocol/errors.ts";
import { MODE } from "../../../protocol/names.ts";
import type {
  Connection,
  ConnectionRequest,
  Endpoint,
  FoundModel,
} from "../../../protocol/setup.ts";
import { formatCount } from "../../../protocol/text.ts";
import { ModelSetup } from "../../../providers/setup/setup.ts";
import { ask, Cancelled, confirm, pick, type Command, type Context } from "./command.ts";
import { choosePlace, completeEndpoint } from "./login-place.ts";

const MAX_LISTED = 40;

function hasCause(error: unknown, cause: string): error is AppError {
  return error instanceof AppError && "cause" in error.details && error.details.cause === cause;
}

/** Some servers answer well, and have no list. */
async function modelsAt(setup: ModelSetup, endpoint: Endpoint): Promise<FoundModel[]> {
  try {
    return (await setup.list(endpoint)).models;
  } catch (error) {
    if (hasCause(error, "wrong_address")) return [];
    throw error;
  }
}

/** A name that is not on the list is tried as typed. Part of several names narrows the list. */
async function chooseModel(context: Context, ids: string[]): Promise<string> {
  const { terminal } = context;
  for (const [index, id] of ids.slice(0, MAX_LISTED).entries()) {
    terminal.print(`${String(index + 1).padStart(3)}. ${id}`);
  }
  if (ids.length > MAX_LISTED) {
    terminal.print(`Part of a name searches all ${ids.length}.`, "faint");
  }
  const label = ids.length > 0 ? "The model's number or name: " : "The model's name: ";
  const typed = await ask(context, { label, kind: "next" });
  if (typed === "") throw new Cancelled();
  if (/^\d{1,4}$/.test(typed) && ids.length > 0) return pick(typed, ids, (id) => [id], "model");
  const matches = ids.filter((id) => id.toLowerCase().includes(typed.toLowerCase()));
  return matches.length === 0 || ids.includes(typed) ? typed : chooseModel(context, matches);
}

async function connect(
  context: Context,
  setup: ModelSetup,
  request: ConnectionRequest,
): Promise<Connection> {
  context.terminal.print(`Testing ${request.modelId} with one small request.`, "faint");
  try {
    return await setup.connect(request);
  } catch (error) {
    if (!hasCause(error, "no_tools")) throw error;
    context.terminal.print(error.message, "warning");
    await confirm(context, "Add it for Chat mode?");
    return setup.connect({ ...request, withoutTools: true });
  }
}

async function use({ chat, terminal }: Context, connection: Connection): Promise<void> {
  const { modelKey, label, contextLength, isWindowKnown, callsTools } = connection;
  await chat.choose({ model: modelKey, mode: callsTools ? undefined : MODE.chat });
  terminal.print(`Connected to ${label}, with a window of ${formatCount(contextLength)} tokens.`);
  if (isWindowKnown) return;
  const advice = "That window is not from the server; /settings models has its contextLength.";
  terminal.print(advice, "faint");
}

async function setUp(context: Context): Promise<void> {
  const { app, signal } = context;
  const setup = new ModelSetup(app.settings, app.services.client, signal);
  const survey = await setup.survey();
  const place = await choosePlace(context, setup, survey);
  const endpoint = await completeEndpoint(context, place);
  const listed = place.modelId ? [] : await modelsAt(setup, endpoint);
  const ids = listed.map(({ id }) => id);
  const modelId = place.modelId ?? (await chooseModel(context, ids));
  const request = { ...endpoint, modelId, isFirst: survey.isNeeded };
  await use(context, await connect(context, setup, request));
}

export const login: Command = {
  summary: "Set up a model or a key",
  async run(context) {
    try {
      await setUp(context);
    } catch (error) {
      // The lines that follow were answers, perhaps a key, and must not go to a model as messages.
      if (context.terminal.hasScreen) context.terminal.takeBackQueue();
      else context.leave();
      throw error;
    }
  },
};
