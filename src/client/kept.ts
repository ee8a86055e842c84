import type { AgentFlags } from '../agents/lineup.js';
import { liveWorker } from '../cluster/cluster.js';
import { readDate } from '../commitments/terms.js';
import { localTime } from '../commitments/wording.js';
import { installAutostart, removeAutostart, type Autostart } from '../embedded/autostart.js';
import { GRACE_MS, NAMESPACE } from '../embedded/service-state.js';
import { BadInput } from '../errors.js';
import { requireRepository } from '../git/repository.js';
import { readRegistry, type Registry } from '../oversight/capabilities.js';
import { gatherDigest } from '../oversight/digest.js';
import { Meter, type DecisionQuality } from '../oversight/meter.js';
import type { Strictness } from '../plan/plan.js';
import { endProcess } from '../processes/end.js';
import type { Digest } from '../reports/digest.js';
import type { RunView } from '../reports/run-view.js';
import { recordTrust } from '../runs/trust.js';
import { readUserSettings, userSettingsOrDefaults } from '../settings/user.js';
import { tieCheckIn } from './check-in.js';
import { cleanRuns, forgetPlan, type Cleaned } from './clean.js';
import { Commitments } from './commitments.js';
import { diagnose, type Diagnosis } from './doctor.js';
import { temporalVariables } from './exports.js';
import { Jobs } from './jobs.js';
import { listRuns, type RunSummary } from './list.js';
import { locateRun } from './locate.js';
import type { FollowOptions } from './observe.js';
import type { KeptOptions } from './options.js';
import { Run } from './run.js';
import { Session, type Connected } from './session.js';
import { startRun } from './start.js';
import { serviceStatus, type ServiceStatus } from './status.js';
import { Topics } from './topics.js';

export interface StartOptions extends AgentFlags {
  /** Lets a plan run that has no gate at all. */
  noGates?: boolean;
  /** One task at a time, or one wave at a time. */
  order?: Strictness;
  /** Ties a commitment with this date to the run. */
  checkIn?: string;
}

/** kept's client. Operations start the embedded service when they need it, and throw `BadInput` for bad input. */
export class Kept {
  private readonly session: Session;

  readonly commitments: Commitments;
  readonly topics: Topics;
  readonly jobs: Jobs;

  /** `link` is for kept's own worker, which has a connection already. */
  constructor(options: KeptOptions = {}, link?: Connected) {
    this.session = new Session(options, link);
    this.commitments = new Commitments(this.session);
    this.topics = new Topics(this.session);
    this.jobs = new Jobs(this.session);
  }

  /** The zone in which words such as "friday 5pm" are read. */
  get timezone(): string {
    return userSettingsOrDefaults(this.session.home).timezone;
  }

  /** Starts, resumes or attaches to a plan's run, and returns once it is under way. */
  async start(
    file: string,
    { noGates = false, agent, model, fallback, order, checkIn }: StartOptions = {},
  ): Promise<Run> {
    const { session } = this;
    const checkInAt =
      checkIn === undefined ? undefined : readDate(session.home, checkIn, Date.now());
    const folder = await startRun(session, {
      file,
      within: session.foldersFor(file),
      allowsNoGates: noGates,
      flags: { agent, model, fallback },
      order,
    });
    if (checkInAt) {
      const { id, topic } = await tieCheckIn(session, folder, checkInAt);
      session.notify(
        `Unless the run has succeeded by ${localTime(checkInAt, this.timezone)}, ${topic} is reminded (${id}).`,
      );
    }
    return new Run(session, folder);
  }

  /** `start`, and then follow the run to its end. */
  async run(file: string, options: StartOptions & FollowOptions = {}): Promise<RunView> {
    return (await this.start(file, options)).follow(options);
  }

  /** A plan file's newest run, or the run with this id. */
  async find(planOrId: string): Promise<Run> {
    return new Run(this.session, await locateRun(this.session, planOrId));
  }

  runs({ limit = 50 } = {}): Promise<RunSummary[]> {
    return this.session.insist(({ client }) => listRuns(client, limit));
  }

  /** Lets runs that are started from Temporal's own tools work in the repository at `cwd`. */
  async trust(): Promise<{ repository: string }> {
    const { home, env } = this.session;
    const repository = await requireRepository(this.session.resolve('.'), env);
    home.open();
    recordTrust(home, repository, env);
    return { repository: repository.root };
  }

  /** Without a plan, removes the folders of replaced runs. With one, removes all of that plan's. */
  clean(file?: string, { force = false } = {}): Promise<Cleaned> {
    return file === undefined ? cleanRuns(this.session) : forgetPlan(this.session, file, force);
  }

  /** The last day on this machine, and what is due in the next. */
  digest(): Promise<Digest> {
    return this.session.insist(({ client }) => gatherDigest(this.session.home, client, Date.now()));
  }

  /** How often kept's own judgments were right. This needs no service. */
  decisions(): DecisionQuality {
    return new Meter(this.session.home).quality();
  }

  /** Each machine's agents and tools, as last probed. This probes nothing. */
  capabilities(): Promise<Registry> {
    return this.session.insist(({ client, host }) => readRegistry(client, host));
  }

  /** Probes this machine, publishes what it finds, and checks all that kept depends on. */
  doctor(): Promise<Diagnosis> {
    return diagnose(this.session);
  }

  /** Has the service start at login. */
  installService(): Promise<Autostart> {
    return installAutostart(this.session.home, this.session.notify);
  }

  uninstallService(): Promise<Autostart> {
    return removeAutostart(this.session.home);
  }

  status(): Promise<ServiceStatus> {
    return serviceStatus(this.session);
  }

  async up(): Promise<ServiceStatus> {
    readUserSettings(this.session.home);
    await this.session.findWorker();
    return this.status();
  }

  /** What Temporal's own CLIs need in their environment, less any API key. */
  temporalEnv(): Promise<Record<string, string>> {
    return temporalVariables(this.session);
  }

  /** Open runs go on at the next start. Their agents keep working meanwhile. */
  async down(): Promise<ServiceStatus> {
    await this.session.service.down();
    await endProcess(liveWorker(this.session.home)?.worker, GRACE_MS.worker);
    return this.status();
  }

  /** Serves the Web UI until `release` is called or this process ends. `url` is a run's page, or the list of runs. */
  async serveUi(run?: Run): Promise<{ url: string; release: () => void }> {
    if (this.session.cluster)
      throw new BadInput(
        'kept serves the Web UI for its embedded server only.\nOpen that of your cluster.',
      );
    const { url, release } = await this.session.service.serveUi();
    const page = run?.uiPath ?? `/workflows?query=${encodeURIComponent('`KeptKind`="run"')}`;
    return { url: `${url}/namespaces/${NAMESPACE}${page}`, release };
  }

  /** Closes this client's connection. The service and its runs go on. */
  close(): Promise<void> {
    return this.session.close();
  }
}
