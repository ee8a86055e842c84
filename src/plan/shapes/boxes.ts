// Finding a document's outermost checkboxes, and what each one stands under.
import { isField } from '../fields.js';
import { readNumberLabel, readTaskLabel, type Label } from '../labels.js';
import { indentOf, plainText, readItem, type Line } from '../markdown.js';
import { CHECKS, PHASE, STEP, WAVE } from '../vocabulary.js';
import { enter, headingOn, type Heading } from './shape.js';

export interface Box {
  line: Line;
  text: string;
  isTicked: boolean;
  label: Label | undefined;
  /** Whether its label is "T001" or "Task 1", and not just a number. */
  isNamedTask: boolean;
  under: Heading[];
  /** The heading or caption that says that it is a check, and no work to do. */
  checkOf: Heading | undefined;
}

/** Below every real heading. */
const CAPTION_LEVEL = 7;
const CAPTION = /^(?:(\*\*|__)[^*_]{1,100}\1[:：]?|[^-*+>|\s].{0,100}[:：])$/;
const ENDS_IN_CHECKS = new RegExp(String.raw`(?:^|[^\p{Script=Latin}])${CHECKS}$`, 'iu');
const GROUP = new RegExp(String.raw`^\P{L}*?(?:(?:${PHASE}|${WAVE}|${STEP}) ?)?\d`, 'iu');

/** Whether a list under this title holds criteria or manual checks. "Phase 4: Validation" holds work. */
export function introducesChecks(title: string): boolean {
  const bare = title.replace(/\([^()]*\)/g, '').replace(/^[^\p{L}\p{N}]+|[^\p{L}\p{N}]+$/gu, '');
  if (/criteria$|definition of done$/i.test(bare)) return true;
  return (
    bare.split(' ').length <= 3 &&
    !/&|\band\b/i.test(bare) &&
    !GROUP.test(bare) &&
    ENDS_IN_CHECKS.test(bare)
  );
}

/** A heading, or a line such as `**Backend:**` that serves as one for the list under it. */
function titleOn(lines: Line[], index: number, outline: Heading[]): Heading | undefined {
  const [line, next] = [lines[index], lines[index + 1]?.text ?? ''];
  if (line?.kind === 'text' && CAPTION.test(line.text.trimEnd()))
    return { line, level: CAPTION_LEVEL, text: plainText(line.text) };
  if (line?.kind !== 'heading') return undefined;
  // A script that has no fence around it has comments that look like top headings.
  const isComment =
    line.level === 1 &&
    outline.length > 1 &&
    next.trim() &&
    !readItem(next).isItem &&
    !next.startsWith('#');
  return isComment ? undefined : headingOn(line);
}

/** `breaks` are the lines at which a list of tasks ends. */
export function findBoxes(lines: Line[]): { boxes: Box[]; breaks: Set<Line> } {
  const boxes: Box[] = [];
  const breaks = new Set<Line>();
  let outline: Heading[] = [];
  let checkOf: Heading | undefined;
  /** The indentation of the checkbox that deeper lines belong to. */
  let within: number | undefined;
  const stateOf = (titles: Heading[]): Heading | undefined =>
    // The document's own title may well be "Validation".
    titles.find(({ line, text }) => line !== first && introducesChecks(text));
  const first = lines.find((line) => line.kind === 'heading' && line.level === 1);

  lines.forEach((line, index) => {
    const title = titleOn(lines, index, outline);
    if (title && !(within !== undefined && indentOf(line.text) > within)) {
      outline = enter(outline, title);
      checkOf = stateOf(outline);
      within = undefined;
      if (title.level < CAPTION_LEVEL || !isField(line)) breaks.add(line);
    }
    if (line.kind !== 'text') return;
    // A caption covers one list.
    if (
      !line.text.trim() &&
      boxes.at(-1)?.under.at(-1) === outline.at(-1) &&
      outline.at(-1)?.level === CAPTION_LEVEL &&
      checkOf
    ) {
      outline = outline.slice(0, -1);
      checkOf = stateOf(outline);
    }

    const { isItem, box, rest } = readItem(line.text);
    if (!isItem || (within !== undefined && indentOf(line.text) > within + 1)) return;
    within = box === undefined ? undefined : indentOf(line.text);
    const text = plainText(rest.slice(0, 2000));
    if (box === undefined || !text) return;
    const named = readTaskLabel(text);
    const label = named ?? readNumberLabel(text);
    boxes.push({
      line,
      text,
      isTicked: box,
      label,
      isNamedTask: Boolean(named),
      under: outline,
      checkOf,
    });
  });
  return { boxes, breaks };
}
