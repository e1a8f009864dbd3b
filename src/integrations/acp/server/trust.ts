// /trust. It is never asked unprompted, since an editor may be set to approve whatever is asked.
import { decideTrust } from "../../../agent/trust.ts";
import { randomName } from "../../../platform/atomic-file.ts";
import { PROJECT_CONFIG, type TrustView } from "../../../protocol/trust.ts";
import { textContent } from "./diffs.ts";
import { requestPermission, type Option } from "./permission.ts";
import { exactly } from "./tool-calls.ts";
import type { Turn } from "./turn.ts";

const STAKES =
  "A trusted folder can change br0agent's settings, and have its own programs run as you.";
const OPTIONS: Option[] = [
  { optionId: "trust", name: "Trust this folder", kind: "allow_always" },
  { optionId: "restrict", name: "Restrict it", kind: "reject_once" },
];

function describe({ config, programs }: TrustView): string {
  const settings = `From ${PROJECT_CONFIG}:\n${exactly(JSON.stringify(config, null, 2))}`;
  return [
    STAKES,
    ...(Object.keys(config).length > 0 ? [settings] : []),
    ...programs.map((program) => `Its own ${program} would be run.`),
  ].join("\n\n");
}

export async function reviewTrust({ host, view, signal }: Turn): Promise<string> {
  const { settings } = host.app.services;
  const { projects } = settings;
  const shown = projects.view(view.session.state.primary);
  if (projects.trustsAll) return "br0agent was started with --trust, so every folder is trusted.";
  const toolCallId = `trust_${randomName()}`;
  const content = [textContent(describe(shown))];
  const row = { toolCallId, title: `Trust ${shown.folder}?`, kind: "other", content };
  let status = "failed";
  try {
    const choice = await requestPermission(view, row, OPTIONS, signal);
    if (choice === undefined) return "Nothing was changed.";
    await decideTrust(settings, shown.folder, choice === "trust", shown.config);
    status = "completed";
    return `${shown.folder} is ${choice === "trust" ? "trusted" : "restricted"}.`;
  } finally {
    view.transcript.showRow({ toolCallId, status });
  }
}
