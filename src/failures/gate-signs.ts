// What the lines of a gate's output can mean. Every pattern is matched against one trimmed line.
import type { Doubt } from './diagnosis.js';

function anyOf(...patterns: RegExp[]): RegExp {
  return new RegExp(patterns.map((pattern) => `(?:${pattern.source})`).join('|'));
}

export const DECLARES_INFRA = /local-gate: parse-config timed out|^FAILCLASS=infra$/;

/** Names a test that failed. What follows belongs to that test. */
export const TEST_FAILED = anyOf(
  /^[✖✗✘×✕] /,
  /^● (?!Console)/,
  /^(?:not ok \d|--- FAIL: |FAIL[:\s]|FAILED |ERROR: test\w* \()/,
  /^(?:_{3,} .+ _{3,}|---- .+ stdout ----|Failure:|\d+\) \S.*)$/,
  /(?:\.\.\.|::\S+) (?:FAILED|FAIL)\b/,
  /<<< (?:FAILURE|ERROR)!$/,
);

/** `node --test` names a failed test twice: as it fails, and with its error under this heading. */
export const NODE_RECAP = /^✖ failing tests:$/;
export const NODE_TEST_FAILED = /^✖ .* \([\d.]+ms\)$/;
/** Follows an error that nothing caught. */
export const NODE_CRASHED = /^Node\.js v\d/;

/** Says that a test passed or was skipped, or that all passed. What came before says nothing about the failure. */
export const TEST_PASSED = anyOf(
  /^(?:[✔✓√﹣] |ok \d|--- PASS: |PASS\b|PASSED\b)/,
  /(?:\.\.\. ok|\sPASSED\b.*)$/,
  /^Tests:\s+\d+ passed|Tests run: \d+, Failures: 0, Errors: 0/,
);

/** What opens something that a test printed, or was allowed to raise, and what untrimmed line ends it. */
export const TEST_LOGS = [
  { start: /^(?:console\.\w+$|● Console)/, end: /^\S/ },
  { start: /^std(?:out|err) \| /, end: /^\s*$/ },
  { start: /^-+ Captured \w+ /, end: /^[=_]{3}/ },
  { start: /^⚠ .*ms\) # /, end: /^\S/ },
];

/** A broken assertion: there is work for a fixer, whatever else went wrong. */
export const ASSERTION = anyOf(
  /\bAssertion(?:Failed)?Error\b|\bERR_ASSERTION\b|^assertion .*failed|\bComparisonFailure\b/,
  /^(?:Error: )?expect\(.*\)\.|^E\s+assert | - assert |^Failure\/Error: expect|Snapshot .* mismatched/,
  /^(?:Expected|Received|expected|actual)(?: [\w ]{1,24})?:\s|^(?:left|right): /,
  /^\S+_test\.go:\d+: .*(?:[,;] (?:want|got|expected)\b|\bgot\b.*\bwant\b)|^Error:\s+Not equal/,
);

/** The same, unless the compiler is reporting trouble of its own, such as a failed download. */
export const COMPILE_ERROR = anyOf(
  /\berror TS\d+:|^error\[E\d+\]|^\d+:\d+\s+error\s/,
  /^\S+:\d+(?::\d+)?: (?:fatal )?error\b|^\S+\.go:\d+:\d+: /,
);

/** The same, unless it follows from a broken environment, as in closing a connection that never opened. */
export const PROGRAM_ERROR =
  /^(?:E\s+)?(?:SyntaxError|ReferenceError|RangeError|TypeError(?!(?: \[Error\])?: fetch failed)|NameError|AttributeError|IndentationError|KeyError)\b/;

/** Source code, a diff, a warning or trouble that has passed. It proves nothing by what it mentions. */
export const QUOTATION = anyOf(
  /^(?:[-+] |>?\s*\d+\s*\||# |=== RUN|npm (?:WARN|warn)\b|[○↓▶ℹ] )/,
  /^(?:it|test|describe|expect|assert|raise|throw|def|with|mock)\b/,
  /^(?:\[?[\d:.TZ, -]{8,}\]?\s*)?\[?(?:INFO|DEBUG|WARN|WARNING)\]?\s+(?!Retrying)/,
  /tries remaining|trying another|Retrying\.\.\.$/,
);

const NETWORK = anyOf(
  /^(?:npm (?:ERR!|error) (?:code|errno)|.*ERR_PNPM_\w+.*) (?:EAI_AGAIN|ENOTFOUND|ECONN\w+|ETIMEDOUT|ENETUNREACH|EHOSTUNREACH|ERR_SOCKET_TIMEOUT|E50[0234]|E429)\b/,
  /^npm (?:ERR!|error) network |\bERR_PNPM_(?:META_FETCH_FAIL|FETCH_5\d\d)|\bESOCKETTIMEDOUT\b|\bConnectTimeoutError\b/,
  /\bgetaddrinfo (?:EAI_AGAIN|ENOTFOUND)\b(?! (?:undefined|null|\S+\.(?:test|invalid))(?!\S))|\bconnect (?:ETIMEDOUT|ENETUNREACH|EHOSTUNREACH)\b/,
  /Temporary failure (?:in name resolution|resolving)|[Cc]ould(?:n't| not) resolve host|Name or service not known|[Nn]etwork is unreachable/,
  /\bdial tcp.*(?:i\/o timeout|no such host|server misbehaving)|TLS handshake timeout/,
  /^curl: \((?:6|28|35|56)\)|^fatal: unable to access .*(?:Failed to connect|timed out|error: 5\d\d)/,
  /^ssh: connect to host |failed to lookup address information|nodename nor servname provided/,
  /\bUnknownHostException\b|\bNet::OpenTimeout\b|^Caused by: operation timed out|^error: RPC failed; curl/,
  /\bread tcp \S+:443: .*connection reset|Client\.Timeout exceeded while awaiting headers/,
  /https:\/\/\S+ 50[234] (?:Bad Gateway|Service Unavailable|Gateway Time)/,
  /ReadTimeoutError: HTTPSConnectionPool|Could not transfer artifact .*(?:timed out|reset|Unknown host|50[234])/,
  /\btoomanyrequests: |(?:npm (?:ERR!|error)|^error) .*\b50[234] (?:Bad Gateway|Service|Gateway)/,
);

const MACHINE = anyOf(
  /No space left on device|no space left on device|\bENOSPC\b[:,]|\bcode ENOSPC\b|Disk quota exceeded/,
  /\bEMFILE: |[Tt]oo many open files|fork: (?:retry: )?Resource temporarily unavailable|Read-only file system/,
  /\blisten EADDRINUSE\b|[Aa]ddress already in use|[Pp]ort \d+ is (?:already )?in use|port is already allocated/,
  /Unable to create '.*\.lock': File exists|Could not get lock |Timeout waiting to lock /,
);

const SERVICE = anyOf(
  /Cannot connect to the Docker daemon|connect to the [Dd]ocker (?:daemon socket|API)/,
  /Could not find a (?:working container runtime|valid Docker environment)|Error while fetching server API version/,
  /connection to server (?:at|on socket) .* failed: (?:Connection refused|No such file)|could not connect to server: /,
  /Can't connect to (?:local )?MySQL server|Can't reach database server at|connecting to \S+:6379\. Connection refused/,
  // Only the ports of databases and brokers: on any other, the server may be the project's own.
  /\b(?:connect ECONNREFUSED|dial tcp) \S+:(?:5432|3306|6379|27017|5672|9092|9200|11211|1433)\b/,
  /Connect call failed \('\S+', (?:5432|3306|6379)\)|Connection to \S+:5432 refused|\bServerSelectionTimeoutError\b/,
  /Executable doesn't exist at .*ms-playwright|^The JAVA_HOME environment variable is not defined/,
);

export const BROKEN_ENVIRONMENT = anyOf(NETWORK, MACHINE, SERVICE);

export const OUT_OF_MEMORY = anyOf(
  /^Killed(?:: 9)?$|^\S+: line \d+:\s+\d+ Killed\b|Killed signal terminated program|signal: (?:killed|9, SIGKILL)/,
  /JavaScript heap out of memory|Cannot allocate memory|runtime: out of memory|\bOutOfMemoryError\b|\bOOMKilled\b/,
  /^make.*\*\*\* .* (?:Killed|Error 137)$|terminated by another process: signal=SIGKILL|^Gradle build daemon disappeared/,
);

/** The one group that matches is the name of a program that could not be started. */
export const NOT_FOUND = anyOf(
  /^(?:\S*sh: (?:line \d+: |\d+: )?|\S+: (?:line )?\d+: )(\S+): (?:command )?not found$/,
  /^\S*python[\d.]*: No module named (\w+)$|^error: (?:linker|Failed to spawn:) `(\S+)`(?: not found)?$/,
  /^zsh(?::\d+)?: command not found: (\S+)$/,
  /^g?make(?:\[\d+\])?: (\S+): (?:No such file or directory|Command not found)$/,
  /^\S*env: .?([\w.-]+).?: No such file or directory$/,
  /exec: "(\S+)": executable file not found/,
);

export const MISSING_SCRIPT =
  /^\S*sh: (?:line \d+: |\d+: )?(?:(\S+): No such file or directory|(?:cannot|Can't) open (\S+?)(?:: .*)?)$/;

export const DOUBTS_BY_EXIT_CODE: Record<number, Doubt> = {
  124: 'timeout',
  127: 'missing-command',
  137: 'killed',
  143: 'killed',
};

/** A cheap test that every line of evidence above passes. It lets a huge log be skimmed. */
export const MAY_BE_EVIDENCE =
  /err|fail|fatal|assert|expect|receiv|actual|want|left|right|not ok|not found|not known|no such|open|kill|memory|time|in use|alloc|connect|resol|reach|network|docker|container|lock|quota|read-only|unavail|curl|dial |toomany|playwright|no module|mismatch|java_home|daemon|nodename|gateway|\.go:|___|----|\d\) |[✖✗✘×✕●]/i;
