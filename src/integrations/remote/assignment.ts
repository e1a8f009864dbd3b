// Which agent does a sub-agent's run. The log holds only its name, and the config says the rest.
import type { Post, SessionContext } from "../../agent/services.ts";
import { modeUnder } from "../../agent/team/charter.ts";
import { objectionTo } from "../../agent/team/remote.ts";
import type { PeerAddress, PeerCommand } from "../../config/peers.ts";
import type { Charter } from "../../protocol/agents.ts";
import { AppError } from "../../protocol/errors.ts";
import { Filter } from "./filter.ts";

export interface Assignment {
  name: string;
  peer: (PeerCommand | PeerAddress) & { timeoutMs?: number };
  context: SessionContext;
  charter: Charter;
  post: Post;
  filter: Filter;
}

/** The chat's mode and the config may have changed since the sub-agent was started. */
export function requireStillAllowed({ peer, charter, post, context }: Assignment): void {
  const config = context.services.settings.config(context.session.state.primary);
  const mode = modeUnder(post.chat.session.state, charter);
  const objection = objectionTo(peer, { ...charter, mode }, config);
  if (objection) throw new AppError("policy_violation", objection);
}

export function assignmentOf(context: SessionContext): Assignment {
  const { post, session, services } = context;
  const { charter } = session.state;
  if (!charter || !post) throw new AppError("internal", "A remote agent is run only by its team.");
  const name = charter.agentType;
  const filter = new Filter(context);
  const { peer, warning } =
    services.settings.agentTypes.find(name, filter.config.remoteAgents) ?? {};
  if (!peer || "problem" in peer) {
    throw new AppError("policy_violation", warning ?? `${name} is no longer a remote agent here.`);
  }
  return { name, peer, context, charter, post, filter };
}
