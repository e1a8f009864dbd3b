/** A file in a legacy encoding is still used, with U+FFFD for the letters that were not read. */
export function encodingWarnings(file: string, texts: readonly string[]): string[] {
  const isGarbled = texts.some((text) => text.includes("\ufffd"));
  return isGarbled ? [`Some letters in ${file} cannot be read; save it as UTF-8.`] : [];
}
