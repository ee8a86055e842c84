import { isMap, isPair, isScalar, LineCounter, parseDocument, visit, type Document } from 'yaml';
import type { z } from 'zod';
import { BadInput, messageOf } from '../errors.js';

/** Reports each problem with its line and key. `rewrite` gets each text with the top key that it is under. */
export function parseSettings<Schema extends z.ZodObject>(
  source: string,
  file: string,
  schema: Schema,
  rewrite = (_key: string, value: string): string => value,
): z.output<Schema> {
  const lineCounter = new LineCounter();
  const text = source.replaceAll('\u00a0', ' ').replace(/\r\n?/g, '\n');
  const document = parseDocument(text, { lineCounter, prettyErrors: false });
  const refuse = (problems: [offset: number, problem: string][]): BadInput => {
    const lines = problems.map(
      ([offset, problem]) => `${file}:${lineCounter.linePos(offset).line}: ${problem}`,
    );
    return new BadInput(`${lines.slice(0, 10).join('\n')}\nFix the file and try again.`);
  };

  const [syntaxError] = document.errors;
  if (syntaxError) {
    const hint = /[{,] *\w+: *[^"' ]*\$\{/.test(text)
      ? ' Inside { }, a value with ${NAME} needs quotes.'
      : '';
    throw refuse([[syntaxError.pos[0], `This is not valid YAML: ${syntaxError.message}.${hint}`]]);
  }

  visit(document, {
    Scalar(role, node, ancestors) {
      const offset = node.range?.[0] ?? 0;
      // YAML would take the `!` of `! grep x` for a tag, and drop it.
      if (node.tag) throw refuse([[offset, 'A value that starts with "!" has to be in quotes.']]);
      if (role === 'key') return;
      const [top, inner] = ancestors.filter(isPair).map(({ key }) => String(key));
      // A variable is text as it is typed: 1.10 is not 1.1.
      if (top === 'env' && inner) node.value = node.source;
      if (typeof node.value !== 'string') return;
      if (node.type === 'PLAIN' && isCutInQuotes(node.value, node.comment))
        throw refuse([
          [
            offset,
            'To YAML, this " #" starts a comment. Put the whole value in quotes, or on the line after a "|".',
          ],
        ]);
      try {
        node.value = rewrite(top ?? '', node.value);
      } catch (error) {
        throw refuse([[offset, messageOf(error)]]);
      }
    },
  });

  let values: unknown;
  try {
    // A key with nothing after it is a key that is not set.
    const reviver = (_key: unknown, value: unknown): unknown => value ?? undefined;
    values = document.toJS({ reviver }) ?? {};
  } catch (error) {
    throw refuse([[0, messageOf(error)]]);
  }

  const result = schema.safeParse(values);
  if (result.success) return result.data;
  throw refuse(
    result.error.issues.flatMap((issue): [number, string][] => {
      if (issue.code !== 'unrecognized_keys') {
        return [
          [
            offsetOf(document, issue.path),
            `${issue.path.join('.') || 'The file'}: ${issue.message}.`,
          ],
        ];
      }
      const known =
        issue.path.length === 0 ? ` The keys are: ${Object.keys(schema.shape).join(', ')}.` : '';
      return issue.keys.map((key) => [
        offsetOf(document, [...issue.path, key]),
        `Unknown key "${[...issue.path, key].join('.')}".${known}`,
      ]);
    }),
  );
}

/** As in `echo "a #1"`. */
function isCutInQuotes(value: string, comment: string | null | undefined): boolean {
  const [, quote] = /[\s=(](["'])/.exec(value.replace(/"[^"]*"|'[^']*'/g, '')) ?? [];
  return quote !== undefined && Boolean(comment?.includes(quote));
}

function offsetOf(document: Document, keys: PropertyKey[]): number {
  if (keys.length === 0) return 0;
  const parent = document.getIn(keys.slice(0, -1), true);
  const node = isMap(parent)
    ? parent.items.find((pair) => isScalar(pair.key) && pair.key.value === keys.at(-1))?.key
    : document.getIn(keys, true);
  return isScalar(node) ? (node.range?.[0] ?? 0) : offsetOf(document, keys.slice(0, -1));
}
