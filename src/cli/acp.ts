export async function serveAcp(_args: unknown): Promise<number> {
  return 1;
}
