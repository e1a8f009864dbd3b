export async function runMini(_args: unknown): Promise<number> {
  return 1;
}
