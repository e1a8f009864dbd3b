// The servers that are built in, and the user's settings laid over them.
import { basename, extname } from "node:path";
import type { BUILT_IN_SERVERS, ServerSettings } from "../../config/code-config.ts";
import type { Config } from "../../config/config.ts";
import type { JsonObject } from "../../protocol/schema.ts";

export interface ServerProgram {
  command: string;
  args: string[];
  env?: Record<string, string>;
  initializationOptions?: JsonObject;
  /** The answer to each item of `workspace/configuration`. */
  settings?: JsonObject;
  /** It watches the disk for itself, and takes this long to notice a change. */
  watchLagMs?: number;
  /** The npm package that it comes from, and that package's first major version with a server. */
  packageName?: string;
  since?: number;
  /** It runs the project's code, whatever it is told. */
  needsTrust?: boolean;
  /** It runs the project's TypeScript, unless it is given another. */
  loadsTypeScript?: boolean;
  /** Trust would let it use this path of the project. */
  wouldUse?: string;
  untrustedEnv?: Record<string, string>;
  isConfigured?: boolean;
}

export interface Language {
  extensions: string[];
  /** The first of these that is found at or above a file marks its project's root. */
  rootMarkers: string[];
  /** The first that is installed, and works, is used. */
  programs: ServerProgram[];
}

export const LOCK_FILES = ["package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock"];

/** Without these settings, opening a JavaScript file would download type packages. */
const NATIVE_TYPESCRIPT = {
  args: ["--lsp", "--stdio"],
  settings: {
    disableAutomaticTypeAcquisition: true,
    tsserver: { automaticTypeAcquisition: { enabled: false } },
  },
};

const BUILT_IN: Record<(typeof BUILT_IN_SERVERS)[number], Language> = {
  typescript: {
    extensions: [".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs"],
    rootMarkers: LOCK_FILES,
    programs: [
      { command: "tsc", packageName: "typescript", since: 7, ...NATIVE_TYPESCRIPT },
      { command: "tsgo", packageName: "@typescript/native-preview", ...NATIVE_TYPESCRIPT },
      {
        command: "typescript-language-server",
        args: ["--stdio"],
        loadsTypeScript: true,
        watchLagMs: 1500,
        wouldUse: "node_modules/typescript/lib/tsserver.js",
        initializationOptions: {
          disableAutomaticTypingAcquisition: true,
          // While the project loads, the syntax server would answer from one file alone.
          tsserver: { useSyntaxServer: "never" },
        },
      },
    ],
  },
  python: {
    extensions: [".py", ".pyi"],
    rootMarkers: ["pyrightconfig.json", "pyproject.toml", "setup.py", "setup.cfg"],
    programs: [
      {
        command: "pyright-langserver",
        args: ["--stdio"],
        packageName: "pyright",
        wouldUse: ".venv",
      },
      { command: "basedpyright-langserver", args: ["--stdio"], needsTrust: true },
      { command: "pylsp", args: [], needsTrust: true },
    ],
  },
  go: {
    extensions: [".go"],
    rootMarkers: ["go.work", "go.mod"],
    programs: [
      {
        command: "gopls",
        args: [],
        // It pushes in two rounds, a second apart. A pull has both.
        initializationOptions: { pullDiagnostics: true },
        untrustedEnv: { GOTOOLCHAIN: "local", GOPROXY: "off" },
      },
    ],
  },
  rust: {
    extensions: [".rs"],
    rootMarkers: ["Cargo.lock", "Cargo.toml"],
    programs: [
      {
        command: "rust-analyzer",
        args: [],
        needsTrust: true,
        initializationOptions: { checkOnSave: false },
      },
    ],
  },
  cpp: {
    extensions: [".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx"],
    rootMarkers: ["compile_commands.json", "compile_flags.txt", ".clangd"],
    programs: [{ command: "clangd", args: ["--log=error"] }],
  },
};

const LANGUAGE_IDS = Object.entries({
  typescript: /^[cm]?ts$/,
  typescriptreact: /^tsx$/,
  javascript: /^[cm]?js$/,
  javascriptreact: /^jsx$/,
  python: /^pyi?$/,
  rust: /^rs$/,
  cpp: /^(cc|cxx|h|hh|hpp|hxx)$/,
  csharp: /^cs$/,
  ruby: /^rb$/,
  kotlin: /^kts?$/,
  shellscript: /^(ba)?sh$/,
  markdown: /^md$/,
  yaml: /^yml$/,
});

export function extensionOf(file: string): string {
  return extname(file).toLowerCase();
}

export function languageIdOf(file: string): string {
  const ending = extensionOf(file).slice(1);
  return LANGUAGE_IDS.find(([, endings]) => endings.test(ending))?.[0] ?? ending;
}

/** A built-in program that is named by its path keeps its arguments, and its need for trust. */
function programsFor(command: string | undefined, builtIn: ServerProgram[]): ServerProgram[] {
  if (command === undefined) return builtIn;
  const name = basename(command).replace(/\.(exe|cmd)$/, "");
  const known = builtIn.find((program) => program.command === name);
  return [{ args: [], ...known, command, since: undefined, isConfigured: true }];
}

function configured(settings: ServerSettings, builtIn: Language | undefined): Language {
  return {
    extensions: settings.extensions ?? builtIn?.extensions ?? [],
    rootMarkers: settings.rootMarkers ?? builtIn?.rootMarkers ?? [],
    programs: programsFor(settings.command, builtIn?.programs ?? []).map((program) => ({
      ...program,
      args: settings.args ?? program.args,
      env: settings.env,
      initializationOptions: {
        ...program.initializationOptions,
        ...settings.initializationOptions,
      },
    })),
  };
}

/** The user's own come first. */
export function languagesFor(file: string, { lsp }: Config): Language[] {
  const builtIn = new Map(Object.entries(BUILT_IN));
  const own = Object.entries(lsp).flatMap(([name, settings]) =>
    settings ? [configured(settings, builtIn.get(name))] : [],
  );
  const others = [...builtIn].flatMap(([name, language]) => (name in lsp ? [] : [language]));
  const extension = extensionOf(file);
  return [...own, ...others].filter(({ extensions }) => extensions.includes(extension));
}
