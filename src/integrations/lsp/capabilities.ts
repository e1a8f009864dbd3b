// What br0agent tells a server that it can do.

export const ACTION_KINDS = ["quickfix", "refactor", "source"];

export const CLIENT_CAPABILITIES = {
  general: { positionEncodings: ["utf-16"] },
  workspace: {
    applyEdit: true,
    configuration: true,
    workspaceFolders: true,
    workspaceEdit: { documentChanges: true },
    didChangeWatchedFiles: { dynamicRegistration: true },
    symbol: {},
    executeCommand: {},
  },
  textDocument: {
    synchronization: { didSave: true },
    publishDiagnostics: { versionSupport: true, dataSupport: true },
    diagnostic: { dynamicRegistration: true },
    hover: { contentFormat: ["plaintext", "markdown"] },
    definition: {},
    references: {},
    implementation: {},
    callHierarchy: {},
    documentSymbol: { hierarchicalDocumentSymbolSupport: true },
    rename: {},
    formatting: {},
    codeAction: {
      codeActionLiteralSupport: { codeActionKind: { valueSet: ACTION_KINDS } },
      dataSupport: true,
      resolveSupport: { properties: ["edit"] },
    },
  },
};
