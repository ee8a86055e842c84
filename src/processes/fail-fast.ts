const NEGATION_OR_CHAIN = /^\s*! |&&/;
const NOT_A_WHOLE_STATEMENT = /^\s*(?:if|elif|while|until|for|case)\b|#|[\\&|({;]\s*$/;

/**
 * Makes a script of several lines fail with its first line that does, as a list of checks should.
 * `set -e` overlooks `a && b` and `! a`, so those lines get an exit of their own.
 */
export function failFast(script: string): string {
  if (!script.includes('\n')) return script;
  let isLiteral = false;
  let quoted = '';
  const lines = script.split('\n').map((line) => {
    isLiteral ||= line.includes('<<');
    quoted = `${quoted}${line}`.replace(/\\.|'[^']*'|"(?:\\.|[^"\\])*"/g, '');
    const code = quoted;
    if (!/['"]/.test(quoted)) quoted = '';
    const needsExit =
      !isLiteral && !quoted && NEGATION_OR_CHAIN.test(code) && !NOT_A_WHOLE_STATEMENT.test(code);
    return needsExit ? `${line} || exit` : line;
  });
  return ['set -e', ...lines].join('\n');
}
