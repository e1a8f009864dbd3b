/** Computes again only when an argument is not the very same as at the call before. */
export function rememberingLast<Args extends unknown[], Result>(
  compute: (...args: Args) => Result,
): (...args: Args) => Result {
  let last: { args: Args; result: Result } | undefined;
  return (...args) => {
    if (!last || last.args.some((argument, index) => argument !== args[index])) {
      last = { args, result: compute(...args) };
    }
    return last.result;
  };
}
