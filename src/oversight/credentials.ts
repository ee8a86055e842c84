// Finding credentials in text: by the shapes that their issuers give them, and by the values that kept knows.

const MASK = '[masked]';
const MIN_KNOWN = 8;
const SECRET_NAME = /KEY|TOKEN|SECRET|PASS(?:WORD|WD|PHRASE)?(?:$|_)|CREDENTIAL|WEBHOOK/i;
/** A value has a digit and a letter, which words, types and placeholders do not. */
const value = (least: number): string =>
  String.raw`(?=[^\s"'\x60]{0,200}\d)(?=[^\s"'\x60]{0,200}[a-z])(?![$<{*[/]|\w+[.(]\w+[.(])[^\s"'\x60,;]{${least},500}`;

/** Where a shape has a group, that is the context to keep. */
const SHAPES = [
  /-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----[^]*?(?:-----END [A-Z ]{0,40}-----|$)/g,
  /\b(?:AKIA|ASIA)[A-Z0-9]{16}\b/g,
  /\b(?:gh[pousr]_|github_pat_|glpat-|npm_|hf_|pypi-|dop_v1_|whsec_|kept_|tk_)(?=[\w+/=-]{0,100}[A-Z\d])[\w+/=-]{28,}/g,
  /\bglpat-[\w-]{20,}/g,
  /\b(?:sk-(?=[\w-]{0,100}[A-Z\d])[\w-]{20,}|[sr]k_(?:live|test)_\w{16,}|AIza[\w-]{35}|ya29\.[\w.-]{20,}|SG\.[\w-]{16,}\.[\w-]{16,})/g,
  /\b(?:xox[abeprs]|xapp)-[\w-]{10,}/g,
  /(?<!\d)\d{6,12}:[\w-]{35}(?![\w-])/g,
  /\beyJ[\w-]{8,2000}\.[\w-]{8,8000}\.[\w-]{8,}/g,
  /(hooks\.slack\.com\/\w{1,20}\/|discord(?:app)?\.com\/api\/webhooks\/)[\w/-]{20,}/g,
  /(:\/\/[^\s:/@]{0,200}:)(?![$<{*[])[^\s/@]{3,200}(?=@)/g,
  new RegExp(String.raw`(\b(?:bearer|authorization:? (?:basic|token)) )${value(12)}`, 'gi'),
  new RegExp(
    String.raw`((?:password|passwd|passphrase)["']?(?: is| ?[:=]) ?["'\x60]?)${value(6)}`,
    'gi',
  ),
  new RegExp(
    String.raw`((?:secret|token|(?:api|access|private|secret)[_ -]?key)["']?(?: is| ?[:=]) ?["'\x60]?)${value(16)}`,
    'gi',
  ),
];

export function maskCredentials(text: string, known: string[] = []): string {
  const values = known
    .filter((secret) => secret.length >= MIN_KNOWN)
    .sort((a, b) => b.length - a.length);
  const plain = values.reduce((rest, secret) => rest.replaceAll(secret, MASK), text);
  return SHAPES.reduce(
    (rest, shape) =>
      rest.replace(
        shape,
        (_, context: unknown) => (typeof context === 'string' ? context : '') + MASK,
      ),
    plain,
  );
}

export function hasCredential(text: string, known: string[] = []): boolean {
  return maskCredentials(text, known) !== text;
}

/** The values of the variables whose names say that they are secret. */
export function secretValues(env: NodeJS.ProcessEnv): string[] {
  return Object.entries(env).flatMap(([name, secret]) =>
    secret && SECRET_NAME.test(name) && !/^[/~]/.test(secret) ? secret : [],
  );
}
