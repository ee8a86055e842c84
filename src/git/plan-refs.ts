import { BadInput, present } from '../errors.js';
import { digest } from '../storage/digest.js';
import { rebasedIn } from './branches.js';
import type { Git } from './git.js';
import { landedCommits, type TaskCommit } from './landed.js';

export type BranchState =
  | { kind: 'current' }
  /** It is behind, because moving it would disturb this checkout. */
  | { kind: 'checked-out'; folder: string }
  /** It has commits of the user's that conflict with what has landed. */
  | { kind: 'diverged'; files: string[] };

interface Tips {
  head: string;
  /** Where kept last saw or left the branch. */
  followed: string | undefined;
  branch: string | undefined;
  checkedOutIn: string | undefined;
}

function latestOf({ head, followed, branch }: Tips): string {
  return branch && head === followed ? branch : head;
}

/**
 * A plan's record in git. Tasks land on `refs/kept/<name>/head`, and the branch `kept/<name>` follows.
 * Every move is a compare-and-swap. `git` has to run in the repository's git folder, and `signer`
 * where the user's signing settings apply, if they sign.
 */
export class PlanRefs {
  readonly prefix: string;
  readonly branch: string;

  constructor(
    private readonly git: Git,
    readonly name: string,
    readonly plan: string,
    private readonly signer?: Git,
  ) {
    this.prefix = `refs/kept/${name}`;
    this.branch = `kept/${name}`;
  }

  get headRef(): string {
    return `${this.prefix}/head`;
  }

  /** Marks where the plan began, and by its name says which plan these refs belong to. */
  private get baseRef(): string {
    return `${this.prefix}/base-${digest(this.plan)}`;
  }

  static async find(git: Git, plan: string, signer?: Git): Promise<PlanRefs | undefined> {
    const marker = await git.run([
      'for-each-ref',
      '--count=1',
      '--format=%(refname)',
      `refs/kept/*/base-${digest(plan)}`,
    ]);
    return marker
      ? new PlanRefs(git, present(marker.split('/')[2], 'a name'), plan, signer)
      : undefined;
  }

  /** Starts the record at `base`, or from the plan's commits where they came without their refs, as in a new clone. */
  static async create(git: Git, plan: string, slug: string, base: string): Promise<PlanRefs> {
    const listing = await git.run([
      'for-each-ref',
      '--format=%(refname) %(objectname)',
      'refs/kept/*/head',
      'refs/heads/kept',
    ]);
    const taken = new Map(listing.split('\n').map((line) => line.split(' ') as [string, string]));
    if (taken.has('refs/heads/kept')) {
      throw new BadInput(
        'A branch named "kept" leaves no room for kept/<plan> branches.\nRename it with: git branch -m kept another-name',
      );
    }

    for (const name of [slug, `${slug}-${digest(plan, 6)}`]) {
      const refs = new PlanRefs(git, name, plan);
      const branch = taken.get(`refs/heads/${refs.branch}`);
      if (taken.has(refs.headRef)) continue;
      const start = await refs.startOf(branch ?? base, base);
      if (!start) continue;
      await refs.update([
        `create ${refs.baseRef} ${start}`,
        `create ${refs.headRef} ${branch ?? base}`,
        `update ${refs.prefix}/followed ${branch ?? base}`,
        ...(branch ? [] : [`create refs/heads/${refs.branch} ${base}`]),
      ]);
      return refs;
    }
    throw new BadInput(
      `The branch kept/${slug}-${digest(plan, 6)} holds other work.\nRename it, or rename the plan.`,
    );
  }

  /** Where this plan's commits on a branch begin, if it has any. */
  private async startOf(branch: string, base: string): Promise<string | undefined> {
    const search = [
      'rev-list',
      '--topo-order',
      '--fixed-strings',
      `--grep=Kept-Plan: ${this.plan}`,
      branch,
      '--',
    ];
    const oldest = (await this.git.run(search)).split('\n').at(-1);
    if (oldest) return (await this.git.run(['rev-parse', `${oldest}^@`])).split('\n')[0] || oldest;
    return branch === base ? base : undefined;
  }

  landed(): Promise<TaskCommit[]> {
    return landedCommits(this.git, this.plan, this.baseRef, this.headRef);
  }

  /** The plan's work, with whatever the user has done to the branch. `undefined` if each has what the other lacks. */
  async tip(): Promise<string | undefined> {
    const tips = await this.tips();
    const latest = latestOf(tips);
    if (!tips.branch || (await this.git.isAncestor(tips.branch, latest))) return latest;
    return (await this.git.isAncestor(latest, tips.branch)) ? tips.branch : undefined;
  }

  /** Between runs the user may rewrite the branch, or merge it and move on. Either carries the head along. */
  async reopen(checkoutHead: string): Promise<{ head: string; branch: BranchState }> {
    const tips = await this.tips();
    let head = latestOf(tips);
    if (await this.git.isAncestor(head, checkoutHead)) head = checkoutHead;
    if (head !== tips.head) await this.update([`update ${this.headRef} ${head} ${tips.head}`]);
    return this.sync({ ...tips, head }, true);
  }

  /** Moves the head from `onto` to `commit`, unless the user has committed to the branch. Gives the head. */
  async land(commit: string, onto: string): Promise<string> {
    const tips = await this.tips();
    if (tips.head === commit && commit !== onto) return commit;
    const isTouched = tips.branch !== tips.followed;
    if (isTouched) {
      const { head } = await this.sync(tips, true);
      if (head !== onto) return head;
    } else if (tips.head !== onto) {
      return tips.head;
    }
    const follows = isTouched ? [] : this.follow(tips, commit);
    await this.update([`update ${this.headRef} ${commit} ${onto}`, ...follows]);
    if (isTouched) await this.sync(await this.tips(), false);
    return commit;
  }

  /** Brings the branch up to the head, first merging in the user's commits if `takesIn`. */
  async finish(takesIn: boolean): Promise<{ head: string; branch: BranchState }> {
    return this.sync(await this.tips(), takesIn);
  }

  /** Deletes the whole record and the branch, and gives the names of their refs. */
  async remove(): Promise<string[]> {
    const { checkedOutIn } = await this.tips();
    if (checkedOutIn)
      throw new BadInput(
        `${this.branch} is checked out in ${checkedOutIn}.\nSwitch to another branch there first.`,
      );
    const listing = await this.git.run([
      'for-each-ref',
      '--format=%(refname)',
      `${this.prefix}/`,
      `refs/heads/${this.branch}`,
    ]);
    const names = listing.split('\n');
    await this.update(names.map((name) => `delete ${name}`));
    return names;
  }

  private async sync(tips: Tips, takesIn: boolean): Promise<{ head: string; branch: BranchState }> {
    const { branch } = tips;
    let { head } = tips;
    const updates: string[] = [];

    if (branch && !(await this.git.isAncestor(branch, head))) {
      if (await this.git.isAncestor(head, branch)) {
        if (!takesIn) return { head, branch: { kind: 'current' } };
        head = branch;
      } else {
        const { tree, conflicts } = await this.git.merge(head, branch);
        if (conflicts || !takesIn)
          return { head, branch: { kind: 'diverged', files: conflicts ?? [] } };
        head = await (this.signer ?? this.git).commit(
          tree,
          [head, branch],
          `Take in the commits on ${this.branch}\n`,
          this.signer !== undefined,
        );
      }
      updates.push(`update ${this.headRef} ${head} ${tips.head}`);
    }

    const follows = this.follow(tips, head);
    const notes =
      branch && branch !== tips.followed ? [`update ${this.prefix}/followed ${branch}`] : [];
    await this.update([...updates, ...(follows.length > 0 ? follows : notes)]);
    const folder = branch === head ? undefined : tips.checkedOutIn;
    return { head, branch: folder ? { kind: 'checked-out', folder } : { kind: 'current' } };
  }

  private follow({ branch, checkedOutIn }: Tips, head: string): string[] {
    if (checkedOutIn || branch === head) return [];
    const ref = `refs/heads/${this.branch}`;
    return [
      branch ? `update ${ref} ${head} ${branch}` : `create ${ref} ${head}`,
      `update ${this.prefix}/followed ${head}`,
    ];
  }

  private async tips(): Promise<Tips> {
    const names = [this.headRef, `${this.prefix}/followed`, `refs/heads/${this.branch}`];
    const listing = await this.git.run([
      'for-each-ref',
      '--format=%(refname)%00%(objectname)%00%(worktreepath)',
      ...names,
    ]);
    const rows = listing.split('\n').map((line) => line.split('\0'));
    const [head, followed, branch] = names.map((name) => rows.find((row) => row[0] === name));
    return {
      head: present(head?.[1], this.headRef),
      followed: followed?.[1],
      branch: branch?.[1],
      checkedOutIn: branch?.[2] || rebasedIn(this.git.folder, this.branch),
    };
  }

  /** Applies all of the `git update-ref` instructions, or none. */
  async update(instructions: string[]): Promise<void> {
    if (instructions.length === 0) return;
    await this.git.run(
      ['update-ref', '--create-reflog', '-m', 'kept', '--stdin'],
      `${instructions.join('\n')}\n`,
    );
  }
}
