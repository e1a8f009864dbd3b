// Puts the page together.
import { wayBack } from "./agents/dock.ts";
import { askCards } from "./asks/card.ts";
import { composer } from "./composer/composer.ts";
import { PANEL_OVERLAYS } from "./composer/focus.ts";
import { runBar } from "./composer/run-bar.ts";
import { el, whenChanged } from "./dom.ts";
import { Page } from "./page.ts";
import { api } from "./server/api.ts";
import { sidebar } from "./sessions/sidebar.ts";
import { banners } from "./shell/banners.ts";
import { header, viewTabs } from "./shell/header.ts";
import { keepingFocus } from "./shell/keep-focus.ts";
import { listenForKeys } from "./shell/keyboard.ts";
import { sidePanel } from "./shell/panel.ts";
import { tabStatus } from "./shell/tab-status.ts";
import { applyTheme, followThemes } from "./shell/theme.ts";
import { toasts } from "./shell/toasts.ts";
import { startScreen } from "./start/screen.ts";
import type { PageState } from "./state/page-state.ts";
import { FindBar } from "./transcript/find-bar.ts";
import { TranscriptView } from "./transcript/view.ts";
import { startClocks } from "./widgets/clock.ts";

const page = new Page();
// First, so that the server answers while the parts are built.
page.start();

const sessions = sidebar(page);
const top = [header(page), viewTabs(page), banners(page), wayBack(page)];
const start = startScreen(page);
const find = new FindBar(page);
const transcript = new TranscriptView(page);
const dock = [runBar(page), askCards(page), composer(page)];
const panel = sidePanel(page);
const messages = toasts(page);
const showTheme = whenChanged(applyTheme);
const showTabStatus = tabStatus(page);

const footer = el("div", { class: "dock column" }, ...dock.map(({ element }) => element));
const chat = el("div", { class: "chat" }, start.element, find.element, transcript.element, footer);
const stage = el("div", { class: "stage" }, chat, panel.element);
const main = el("main", {}, ...top.map(({ element }) => element), stage);
const scrim = el("div", { class: "scrim" });
scrim.addEventListener("click", () => page.change({ isDrawerOpen: false }));
document.body.append(sessions.element, scrim, main, messages.element);

// Those that lay the page out come last, and the transcript measures the room that is left.
const parts = [sessions, ...top, start, find, panel, ...dock, messages, transcript];

function draw(state: PageState): void {
  showTheme(state.preferences.theme, state.preferences.pluginTheme);
  start.element.hidden = state.sessionId !== undefined;
  transcript.element.hidden = state.sessionId === undefined;
  chat.inert = state.panel !== undefined && PANEL_OVERLAYS.matches;
  for (const part of parts) part.update(state);
  showTabStatus(state);
}

addEventListener("resize", () => page.change());
listenForKeys(page);
startClocks();
if (page.state.preferences.pluginTheme) {
  page.attempt(async () => followThemes(page, (await api.plugins()).themes));
}
page.drawWith((state) => keepingFocus(() => draw(state)));

// oxlint-disable-next-line no-useless-empty-export -- or the bundler wraps each module as CommonJS
export {};
