// What an agent's last message says about why it has stopped. It knows English only.

export interface LastWords {
  /** A sentence that promises something by a date. */
  promise: string | undefined;
  /** A question that only the user can answer. */
  question: string | undefined;
  /** Something has failed, or stands in its way. */
  hasTrouble: boolean;
  claimsCompletion: boolean;
  /** It says that there is more to do, or only asks for leave to do it. */
  admitsMore: boolean;
}

const MAX_READ = 20_000;
const DAY = '(?:(?:next |this )?(?:mon|tues|wednes|thurs|fri|satur|sun)day)';
const MONTH = '(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}';
const DATE = String.raw`(?:${DAY}|${MONTH}\.? \d{1,2}|(?:the )?\d{1,2}(?:st|nd|rd|th)?(?: of)? ${MONTH}|the \d{1,2}(?:st|nd|rd|th)\b(?! \w)|\d{4}-\d\d-\d\d|\d{1,2}(?::\d\d)? ?[ap]m|\d{1,2}:\d\d|noon|midnight|eo[dw]|(?:the )?end of (?:the |this |next )?(?:day|week|month|sprint|today))`;
const SOME_DAY =
  'tomorrow|tonight|later today|this (?:afternoon|evening|week(?:end)?)|next (?:week|month)';
const SPAN = String.raw`(?:in|within) (?:about )?(?:\d+|an?|one|two|three|a few|a couple of) (?:minute|hour|(?:business )?day|week|month)s?`;
const WILL =
  /\b(?:(?:i|we)(?:'ll| will| shall|(?:'m| am|'re| are) going to| promise to| plan to)|you(?:'ll| will) (?:have|get|hear)|expect (?:an?|the) \w+)\b(?! (?:not|never|assume|leave)\b)/i;
const DEADLINE = new RegExp(
  String.raw`\b(?:(?:by|before|no later than) (?:${DATE}|today)|${SOME_DAY})\b(?!'s)`,
  'i',
);
/** "I'll have the cache expire in 5 minutes" is about the code, so these count only with a verb of getting back. */
const OCCASION = new RegExp(String.raw`\b(?:(?:on|at) ${DATE}|${DAY}|${SPAN})\b`, 'i');
const GETTING_BACK =
  /\b(?:report|(?:get|come|be|circle) back|follow up|check|update you|send|share|let you know|ping|remind|revisit|deliver|finish|ready|done|look|post|review)\b/i;
const CONDITIONAL =
  /\b(?:if you(?:'d)? (?:want|like|prefer)|unless|would|to (?:run|fire|expire|trigger))\b|\?$/i;

const ONWARD =
  '(?:continue|proceed|go on|go ahead|keep going|carry on|move on|start|begin|implement (?:it|this))';
const THE_REST = String.raw`(?: (?:with|to|on) (?:the )?(?:(?:next|remaining|other|rest of the) (?:tasks?|steps?|ones?|plan|phases?)|rest|plan|implementation|(?:tasks?|steps?|phase) [\w ,.–-]{1,20}|t\d+))?(?: now| next)?`;
const ASKS_LEAVE = new RegExp(
  String.raw`^(?:(?:(?:shall|should|may|can) i|(?:do you |would you )?(?:want|like) me to|(?:ok(?:ay)?|ready) to) )?${ONWARD}${THE_REST}(?:,? or (?:stop|pause)(?: here)?)?\?$`,
  'i',
);
const COURTESY =
  /^(?:is there )?anything else\b|^(?:does|how does) (?:that|this) (?:look|sound|work)/i;
const NEEDS_USER =
  /\b(?:i need (?:you|your)|please (?:confirm|provide|choose|tell me)|let me know (?:which|whether|what)|waiting (?:for|on) (?:you|your))\b/i;
const TROUBLE =
  /\b(?:can(?:not|'t)|could(?: not|n't)|unable to|blocked|(?:failed|fails|failing) (?:to|with|because)|(?:is|are|keeps?|still) failing|(?:build|command|tests?|install) (?:has |have )?failed|permission denied|(?:an|the|this) error\b(?! handl| messag)|error:|rate limit|usage limit|(?:is|are) (?:missing|down|unavailable|not available)|no access)/i;
const COMPLETE =
  /\b(?:all|every)(?: (?:the|of the|\d+|remaining|planned))* (?:tasks?|steps?|items?|phases?)\b.{0,30}\b(?:done|complete|finished|implemented)|\b(?:completed|finished|implemented) (?:all|every|the (?:whole |entire |full )?plan)|\b(?:plan|implementation|everything) (?:is|has been) (?:now |fully )*(?:done|complete|finished|implemented)|^all done\b/i;
const MORE =
  /\b(?:(?<!no |all |the )remaining|remains?|next (?:up|task|step)s?|the rest|still (?:open|to do|need)|(?:stop|stopping|pause|pausing) (?:here|for now)|good (?:stopping point|place to (?:stop|pause))|(?:new|fresh|next|another) session|(?:can|could|will) (?:continue|pick (?:this|it) up)|to continue)\b/i;

export function readLastWords(message: string): LastWords {
  const prose = message
    .slice(-MAX_READ)
    .replaceAll('’', "'")
    .replace(
      /^ *(```|~~~)[^]*?(?:^ *\1|$(?![^]))|^ *>.*|`[^`\n]{20,}`|"[^"\n]{20,}"|“[^”\n]*”/gm,
      '',
    )
    .replace(/[*_`]/g, '');
  const sentences = prose
    .split(/(?<=[.!?？])\s+|\n+/)
    .map((text) =>
      text
        .replace(/^[\s-]+/, '')
        .trim()
        .slice(0, 600),
    )
    .filter(Boolean);
  const ending = sentences.slice(-8);
  const isPromise = (text: string): boolean =>
    WILL.test(text) &&
    !CONDITIONAL.test(text) &&
    (DEADLINE.test(text) || (OCCASION.test(text) && GETTING_BACK.test(text)));
  const asksLeave = (text: string): boolean => ASKS_LEAVE.test(text);
  return {
    promise: sentences.find(isPromise),
    question: ending.findLast(
      (text) =>
        (/[?？]$/.test(text) && !asksLeave(text) && !COURTESY.test(text)) || NEEDS_USER.test(text),
    ),
    hasTrouble: ending.some((text) => TROUBLE.test(text)),
    claimsCompletion: sentences.some((text) => COMPLETE.test(text)),
    admitsMore: ending.some((text) => asksLeave(text) || MORE.test(text)),
  };
}

/** Whether it is only "Shall I continue?", with nothing to decide. */
export function onlyAsksLeave(question: string): boolean {
  return ASKS_LEAVE.test(question.trim());
}
