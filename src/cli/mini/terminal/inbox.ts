// Lines that have been entered and not yet acted on. It also wakes whoever waits for a change.
export class Inbox {
  readonly lines: string[] = [];
  hasEnded = false;
  private readonly sleepers: (() => void)[] = [];

  add(line: string): void {
    this.lines.push(line);
    this.wake();
  }

  end(): void {
    this.hasEnded = true;
    this.wake();
  }

  takeAt(index: number): string | undefined {
    return index < 0 ? undefined : this.lines.splice(index, 1)[0];
  }

  wake(): void {
    for (const resolve of this.sleepers.splice(0)) resolve();
  }

  /** Resolves at the next `wake`. */
  changed(): Promise<void> {
    return new Promise((resolve) => this.sleepers.push(resolve));
  }
}
