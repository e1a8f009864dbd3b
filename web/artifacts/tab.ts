// The panel's Artifacts tab.
import {
  isSamePlace,
  type ArtifactPlace,
  type ArtifactVersion,
} from "../../src/protocol/artifacts.ts";
import { messageOf } from "../../src/protocol/errors.ts";
import { button, el, whenChanged, type Component } from "../dom.ts";
import type { Page } from "../page.ts";
import { singleFlight } from "../server/single-flight.ts";
import { showArtifact } from "../shell/panel.ts";
import { artifactCount, type PageState } from "../state/page-state.ts";
import { calls } from "./calls.ts";
import { toolbar, type Shelved } from "./toolbar.ts";
import { drawArtifact } from "./views.ts";

const NONE = "This session has no artifacts. Ask the agent to keep a file as one.";

interface Listing {
  versions: ArtifactVersion[];
  problem?: string;
  /** What was asked for when it was fetched. A version picked since may be too new to be in it. */
  wanted?: ArtifactPlace;
}

class ArtifactsTab {
  /** Undefined while the tab is closed. */
  private sessionId: string | undefined;
  private listing: Listing | undefined;
  private comparison: ArtifactPlace | undefined;
  private isSource = false;
  private drawn = "";
  private readonly tools: Component<Shelved>;
  private readonly loadList = singleFlight(() => this.fetchList());
  private readonly refresh = whenChanged((..._causes: unknown[]) => void this.loadList());

  constructor(
    private readonly page: Page,
    private readonly body: HTMLElement,
  ) {
    this.tools = toolbar(page, {
      compareWith: (version) => {
        const name = this.shown()?.name;
        this.comparison = name && version ? { name, version } : undefined;
        page.change();
      },
      showSource: (isSource) => {
        this.isSource = isSource;
        page.change();
      },
      onDeleted: () => this.afterDeleting(),
    });
    body.before(this.tools.element);
  }

  update(state: PageState): void {
    const sessionId = state.panel && state.sessionId;
    if (sessionId !== this.sessionId) this.listing = this.comparison = undefined;
    this.sessionId = sessionId;
    const { fileVersion, connectionProblem, panel } = state;
    this.refresh(sessionId, panel?.artifact, artifactCount(state), fileVersion, connectionProblem);
    const shown = this.shown();
    this.tools.element.hidden = !shown;
    if (!sessionId || !shown) return this.showRemark();
    const { comparison, isSource } = this;
    const versions = this.listing?.versions ?? [];
    const siblings = versions.filter((one) => one.name === shown.name && one !== shown);
    const other = comparison && siblings.find((one) => isSamePlace(one, comparison));
    const showing = { sessionId, shown, other, isSource };
    this.tools.update({ ...showing, versions });
    this.draw(JSON.stringify(showing), () => drawArtifact(this.page, showing));
  }

  private shown(): ArtifactVersion | undefined {
    const wanted = this.page.state.panel?.artifact;
    return this.listing?.versions.findLast((one) => !wanted || isSamePlace(one, wanted));
  }

  /** Only when `key` changes, since a frame that is drawn again loses what the user did in it. */
  private draw(key: string, make: () => Promise<Node[]>): void {
    if (key === this.drawn) return;
    this.drawn = key;
    this.body.replaceChildren();
    const retry = button("Try again", () => {
      this.drawn = "";
      this.page.change();
    });
    void make()
      .catch((error: unknown) => [remark(messageOf(error), retry)])
      .then((nodes) => key === this.drawn && this.body.replaceChildren(...nodes));
  }

  private showRemark(): void {
    const { listing, page } = this;
    const wanted = page.state.panel?.artifact;
    if (!listing || listing.wanted !== wanted) return this.draw("nothing", async () => []);
    const isOneGone = wanted && listing.versions.length > 0;
    const gone = isOneGone && `Version ${wanted.version} of "${wanted.name}" has been deleted.`;
    const text = listing.problem ?? (gone || NONE);
    const ways = gone ? [button("Show the others", () => showArtifact(page, undefined))] : [];
    this.draw(text, async () => [remark(text, ...ways)]);
  }

  private async fetchList(): Promise<void> {
    const { sessionId, page } = this;
    if (!sessionId) return;
    const wanted = page.state.panel?.artifact;
    const fetched = await calls.list(sessionId).catch((error: unknown) => ({
      versions: this.listing?.versions ?? [],
      problem: messageOf(error),
    }));
    if (sessionId !== this.sessionId) return;
    this.listing = { ...fetched, wanted };
    page.change();
  }

  private async afterDeleting(): Promise<void> {
    const name = this.shown()?.name;
    await this.loadList();
    showArtifact(
      this.page,
      this.listing?.versions.findLast((one) => one.name === name),
    );
    await this.page.poller.refresh();
  }
}

function remark(text: string, ...ways: HTMLElement[]): HTMLElement {
  return el("div", { class: "blank" }, el("p", {}, text), ...ways);
}

/** Draws into `body`, and puts its toolbar above that. */
export function artifactsTab(page: Page, body: HTMLElement): Pick<Component<PageState>, "update"> {
  return new ArtifactsTab(page, body);
}
