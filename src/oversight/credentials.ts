// Finding credentials in text: by the shapes that their issuers give them, and by the values that kept knows.

const MASK = '[masked]';
const MIN_KNOWN = 8;
const SECRET_NAME = /KEY|TOKEN|SECRET|PASS(?:WORD|WD|PHRASE)?(?:$|_)|CREDENTIAL|WEBHOOK/i;
const CONTEXT_SHOWN = 30;

/** What stands in for a secret or speaks of one. */
const STAND_INS = [
  /^[$<{*[%]|^(?:x+|\W*|your\D*|changeme|redacted|(?:en|dis)abled|required|undefined)$/i,
  /^(?:(?:my|the|db|new)[_-]?)?(?:pass(?:word|wd)?|pwd|secret|token)$|^[a-z]+_(?:password|pass)$/i,
  // Code, a link, a path, a place in a file and a date.
  /^[a-z_]\w{0,20}\.[a-z_]\w{0,30}[.[(]|^[a-z_]+\d{0,3}\(/i,
  /^\w+:\/\/|^(?:~|\.\.?|\/[a-z]{2,}|\/Users)\/|\.[a-z]{1,4}:\d+(?::\d+)?$|^\d{4}-\d\d-\d\d/,
  // How it is made or stored.
  /^(?:base(?:32|64)|(?:sha|aes|utf)-?\d|argon2|pbkdf2|\d+-(?:bit|byte|char|digit))|\d-[a-z]+ed$/i,
];
const WORD =
  /^(?:[A-Z]{1,16}|[A-Z]{0,2}[a-z]{1,16}(?:[A-Z][a-z]{2,16})*)?\d{0,8}$|^\d{1,4}[a-z]{1,2}$/;

const isReal = (value: string): boolean => !STAND_INS.some((shape) => shape.test(value));
const isMixed = (value: string): boolean => /\d/.test(value) && /[a-z]/i.test(value);

/** Joined words, such as a branch's name. There is room for a short hash among them. */
function isName(value: string): boolean {
  const parts = value.split(/[-_./:]/);
  return parts.length > 1 && parts.filter((part) => !WORD.test(part)).join('').length < 12;
}

const isToken = (least: number) => (value: string) =>
  value.length >= least && isMixed(value) && isReal(value) && !isName(value);
/** For where nothing but a password can stand. */
const isAnyPassword = (value: string): boolean => value.length >= 6 && isReal(value);
/** For where a word or a type can stand too. */
const isOddPassword = (value: string): boolean =>
  isAnyPassword(value) &&
  (/\d/.test(value) || (/[a-z][A-Z]/.test(value) && /[!@#$%^&]/.test(value)));

const PASSWORD = '(?:password|passwd|passphrase)';
const TOKEN = '(?:secret|token|(?:api|access|account|private|secret)[_ -]?key)';
const VARIANT = String.raw`(?:_(?:base|value|prod|production|staging|live|test|dev|\d))?`;
/** With the quotes, emphasis and alignment around it. `::` and `==` assign nothing. */
const IS = String.raw`${VARIANT}["'*\x60]{0,3}(?: is:? |[ \t]{0,40}(?:=>|:=|[:=])(?![:=]))[ \t*]{0,40}["'\x60]?`;
const OPEN_KEY = '(?:PUBLIC|PUBLISHABLE|GPG|CACHE|IDEMPOTENCY|PRIMARY|PARTITION|SORT|OBJECT)';

interface Rule {
  /** Its group, if it has one, is the secret. */
  shape: RegExp;
  isSecret?: (value: string) => boolean;
}

/** The value is only looked ahead at, since one that is harmless may hold another label. */
function after(label: string, isSecret: Rule['isSecret'], flags = 'i'): Rule {
  const value = String.raw`(?=([^\s"'\x60,;]{2,499}[^\s"'\x60,;.:*)]))`;
  return { shape: new RegExp(label + value, `dg${flags}`), isSecret };
}

const RULES: Rule[] = [
  ...[
    /-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----[^]*?(?:-----END [A-Z ]{0,40}-----|$)/dg,
    /\b(?:AKIA|ASIA)[A-Z0-9]{16}\b/dg,
    /\b(?:glpat-[\w-]{20,}|[sr]k_(?:live|test)_\w{16,}|AIza[\w-]{35}|ya29\.[\w.-]{20,}|SG\.[\w-]{16,200}\.[\w-]{16,})/dg,
    /\b(?:dapi(?=[a-zA-Z]{0,31}\d)[a-zA-Z\d]{32,}|AGE-SECRET-KEY-1\w{40,})/dg,
    /\b(?:xox[abeprs]|xapp)-[\w-]{10,}/dg,
    // The tokens of Telegram's bots, and of Discord's.
    /(?<!\d)\d{6,12}:[\w-]{35}(?![\w-])/dg,
    /\b[MNO](?=[\w.-]{0,70}\d)[a-zA-Z\d]{22,27}\.[\w-]{6}\.[\w-]{27,}/dg,
    /\beyJ[\w-]{8,2000}\.[\w-]{8,8000}\.[\w-]{8,}/dg,
    /(?:hooks\.slack\.com\/\w{1,20}\/|discord(?:app)?\.com\/api\/webhooks\/)([\w/-]{20,})/dg,
    /[?&;]sig=([\w%+/=-]{20,})/dg,
  ].map((shape) => ({ shape })),
  // Names can start as these do.
  ...[
    /\b(?:gh[pousr]|github_pat|npm|hf|dop_v1|kept|tk|gsk|r8|shp(?:at|ca|pa|ss)|lin_api|ntn|dckr_pat|sbp|glsa)_[\w-]{20,}/dg,
    /\b(?:(?:sk|pypi|xai|pplx|GOCSPX|tskey)-|hv[sb]\.)[\w-]{20,}/dg,
    /\b(?:whsec_|sntry[su]_|ATATT3)[\w+/=-]{28,}/dg,
  ].map((shape) => ({
    shape,
    isSecret: (value: string) => /[A-Z\d]/.test(value) && !isName(value),
  })),
  { shape: /:\/\/[^\s:/@]{0,200}:(?!\d+[?#,])([^\s/]{3,200})@/dg, isSecret: isReal },
  after(
    String.raw`\bcurl\b(?:[^\n]|(?<=\\)\n){0,200}?\s(?:-u ?|--user[ =])["']?[^\s:]{1,100}:`,
    isReal,
  ),
  after(String.raw`\b(?:bearer|authorization:? (?:basic|token)) `, isToken(12)),
  after(`(?:PASSWORD|PASSWD|PASSPHRASE|_PASS|--password)${VARIANT}=["']?`, isAnyPassword, ''),
  after(`(?:${PASSWORD}${IS}|--${PASSWORD} ["']?)`, isOddPassword),
  after(`(?:_PASS|_PWD)${IS}`, isOddPassword, ''),
  after(TOKEN + IS, isToken(16)),
  after(`--(?:[a-z]{1,12}-)?${TOKEN}[ =]["']?`, isToken(8)),
  after(`(?<!${OPEN_KEY})_KEY${IS}`, isToken(16), ''),
  // In such a variable, even joined words are the secret itself.
  after(
    `(?:SECRET|TOKEN|(?:API|SECRET)_KEY)=["']?`,
    (value) => value.length >= 16 && isMixed(value) && isReal(value) && !value.includes('/'),
    '',
  ),
];

/** Where each credential starts and ends, in order. They may overlap. */
function findCredentials(text: string, known: string[]): [number, number][] {
  const spans: [number, number][] = [];
  for (const secret of known.filter(({ length }) => length >= MIN_KNOWN)) {
    for (let at = text.indexOf(secret); at >= 0; at = text.indexOf(secret, at + secret.length))
      spans.push([at, at + secret.length]);
  }
  for (const { shape, isSecret } of RULES) {
    for (const match of text.matchAll(shape)) {
      const span = match.indices?.at(-1);
      if (span && (isSecret?.(text.slice(...span)) ?? true)) spans.push(span);
    }
  }
  return spans.sort(([a], [b]) => a - b);
}

export function maskCredentials(text: string, known: string[] = []): string {
  let [masked, done] = ['', 0];
  for (const [start, end] of findCredentials(text, known)) {
    if (start >= done) masked += text.slice(done, start) + MASK;
    done = Math.max(done, end);
  }
  return masked + text.slice(done);
}

/** Where the first one is. What follows it is not quoted, since that may be more of the secret. */
export function locateCredential(
  text: string,
  known: string[] = [],
): { line: number; excerpt: string } | undefined {
  const [first] = findCredentials(text, known);
  if (!first) return undefined;
  const lines = text.slice(0, first[0]).split('\n');
  return { line: lines.length, excerpt: (lines.at(-1) ?? '').slice(-CONTEXT_SHOWN) + MASK };
}

/** The values of the variables whose names say that they are secret. */
export function secretValues(env: NodeJS.ProcessEnv): string[] {
  return Object.entries(env).flatMap(([name, secret]) =>
    secret && SECRET_NAME.test(name) && !/^[/~]/.test(secret) ? secret : [],
  );
}
