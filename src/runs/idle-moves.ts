/** Moves of worktrees that go on between two steps. One that fails, or that a crash forgets, is made again. */
export class IdleMoves {
  private readonly moves = new Map<string, Promise<string | undefined>>();

  begin(folder: string, commit: string, move: Promise<void>): void {
    this.moves.set(
      folder,
      move.then(
        () => commit,
        () => undefined,
      ),
    );
  }

  /** Waits for a worktree's move, and gives the commit that it has reached. */
  async reached(folder: string): Promise<string | undefined> {
    return this.moves.get(folder);
  }

  /** `reached`, for the one step that goes on from there. */
  async take(folder: string): Promise<string | undefined> {
    const reached = await this.reached(folder);
    this.moves.delete(folder);
    return reached;
  }

  async finish(): Promise<void> {
    await Promise.all(this.moves.values());
  }
}
