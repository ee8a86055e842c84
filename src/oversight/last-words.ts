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
const DATE = String.raw`(?:${DAY}|mon|tues?|wed|thu(?:rs?)?|fri|sat|sun|${MONTH}\.? \d{1,2}|(?:the )?\d{1,2}(?:st|nd|rd|th)?(?: of)? ${MONTH}|the \d{1,2}(?:st|nd|rd|th)\b(?! \w)|\d{4}-\d\d-\d\d|\d{1,2}(?::\d\d)? ?[ap]m|\d{1,2}:\d\d|noon|midnight|eo[dw]|(?:the )?end of (?:the |this |next )?(?:day|week|month|sprint|today))`;
const SOME_DAY =
  'tomorrow|tonight|later today|this (?:afternoon|evening|week(?:end)?)|next (?:week|month)';
const SPAN = String.raw`(?:in|within) (?:about |~)?(?:(?:\d+|(?:half )?an?|one|two|three|five|ten|a few|a couple of) (?:min(?:ute)?|hour|hr|(?:business )?day|week|month)s?|\d+ ?(?:[mhd]|mins?|hrs?))`;
const WILL =
  /\b(?:(?:i|we)(?:'ll| will| shall|(?:'m| am|'re| are) going to| promise to| plan to)|you(?:'ll| will) (?:have|hear|get(?=.{0,60} from me))|expect (?:an?|the) \w+)\b|^will(?= (?:follow|report|check|get|circle|send|update|ping|let)\b)/i;
/** A refusal, a need, or a choice in the work at hand, in which a date is only data. */
const NO_UNDERTAKING =
  /^ (?:not|never|need|have (?:to|no)|assume|leave|use|treat|filter|sort|group|limit|include|exclude)\b/i;
const CLAUSE_BREAK = /; |,? (?:so|because|since|but) |, (?:as|which) /i;
const BY_DATE = String.raw`(?:by|before|no later than) (?:${DATE}|today)`;
const DEADLINE = new RegExp(String.raw`\b${BY_DATE}\b(?!'s)`, 'i');
/** After a preposition, as in "the sales for this week", it is not when something will be done. */
const LOOSE_DAY = new RegExp(
  String.raw`(?<!\b(?:to|for|of|from|than|as) )\b(?:${SOME_DAY})\b(?!'s)`,
  'i',
);
const OPENING_DATE = new RegExp(`^(?:${BY_DATE}|${SOME_DAY}|(?:on |at )?${DATE}|${SPAN})\\b`, 'i');
/** "I'll have the cache expire in 5 minutes" is about the code, so these count only with a verb of getting back. */
const OCCASION = new RegExp(String.raw`\b(?:(?:on|at) ${DATE}|${DAY}|${SPAN})\b`, 'i');
const GETTING_BACK =
  /\b(?:report|(?:get|come|be|circle) back|follow up|check|update you|send|share|let you know|ping|remind|revisit|deliver|finish|ready|done|look|post|review)\b/i;
/** "We" may be the user and the agent, taking leave of each other, unless it is to tell the user something. */
const TELLING = /^ (?:report|(?:get|circle) back|follow up|update you|send|let you know)\b/i;
/** Words written for someone else to send, up to their sign-off. */
const DRAFT =
  /(?:^ {0,8}(?:subject:|(?:hi|hello|dear)\b[^\n.!?]{0,40},)|\bdraft\b[^\n.]{0,60}:)[^]*?(?:^ {0,8}(?:best|thanks|(?:\w+ )?regards|cheers|sincerely),|$(?![^]))/gim;
const CONDITIONAL =
  /\b(?:if you(?:'d)? (?:want|like|prefer)|unless|would|to (?:run|fire|expire|trigger))\b|\?$/i;

const ONWARD =
  '(?:continue|proceed|go on|go ahead|keep going|carry on|move on|start|begin|implement (?:it|this))';
const TASK = String.raw`(?:(?:tasks?|steps?|phase) [\w ,.–-]{1,20}|t\d+|next (?:task|step))(?:(?::| [(–—-]).{1,120})?`;
const COUNT = String.raw`(?: (?:\d+|two|three|four|five))?`;
const THE_REST = String.raw`(?:the )?(?:(?:next|remaining|other|rest of the)${COUNT} (?:tasks?|steps?|ones?|plan|phases?)|rest|plan|implementation|${TASK})`;
const ASKS_LEAVE = new RegExp(
  String.raw`^(?:(?:(?:(?:shall|should|may|can) i|(?:do you |would you )?(?:want|like) me to|(?:ok(?:ay)?|ready) to) )?${ONWARD}(?:(?: (?:with|to|on|implementing|working (?:on|through)))? ${THE_REST})?|ready for ${THE_REST})(?: now| next)?\?$`,
  'i',
);
const OR_STOP = /,? or (?:stop|pause)(?: here)?(?=\?$)/i;
/** A choice or a caveat makes a question real, however it starts. */
const CAVEAT =
  /\b(?:or|but|even|(?:al)?though|despite|anyway|instead|given|which|(?:this|it) \w+s)\b/i;
const COURTESY =
  /^(?:is there )?anything else\b|^(?:does|how does) (?:that|this) (?:look|sound|work)/i;
const NEEDS_USER =
  /\b(?:i need (?:you|your)|please (?:confirm|provide|choose|tell me)|let me know (?:which|whether|what)|(?:tell me|let me know) (?:when|once)(?! you(?:'d| would| want|(?:'re| are) ready)| to )|waiting (?:for|on) (?:you|your))\b/i;
/** What users cannot do is how the product behaves. */
const TROUBLE =
  /\b(?:(?<!\b(?:user|visitor|guest|customer|caller)s? (?:now )?)can(?:not|'t)|(?:i|we) (?:do not|don't) have|(?<!\b(?:no|0) )(?:tests?|checks?|builds?) (?:still )?fails?\b|(?:is|are)(?: not|n't) (?:running|set|installed|reachable|responding)\b|E(?:CONN[A-Z]+|NOENT|ACCES|TIMEDOUT|NOTFOUND|ADDRINUSE|NOSPC)\b|could(?: not|n't)|unable to|blocked|(?:failed|fails|failing) (?:to|with|because)|(?:is|are|keeps?|still) failing|(?:build|command|tests?|install) (?:has |have )?failed|permission denied|(?:an|the|this) error\b(?! handl| messag)|error:|rate limit|usage limit|(?:is|are) (?:missing|down|unavailable|not available)|no access)/i;
const COMPLETE =
  /\b(?:all|every)(?: (?:the|of the|\d+|remaining|planned))* (?:tasks?|steps?|items?|phases?)\b.{0,30}\b(?:done|complete|finished|implemented)|\b(?:completed|finished|implemented) (?:all|every|the (?:whole |entire |full )?plan)|\b(?:plan|implementation|everything) (?:is|has been) (?:now |fully )*(?:done|complete|finished|implemented)|^all done\b/i;
const MORE =
  /\b(?:(?<!no |all |the )remaining|remains?|next (?:up|task|step)s?|the rest|still (?:open|to do|need)|(?:stop|stopping|pause|pausing) (?:here|for now)|good (?:stopping point|place to (?:stop|pause))|(?:new|fresh|next|another) session|(?:can|could|will) (?:continue|pick (?:this|it) up)|to continue)\b/i;

function sentencesOf(prose: string): string[] {
  return prose
    .split(/(?<=[.!?？])\s+|\n+/)
    .map((text) =>
      text
        .replace(/^[\s-]+/, '')
        .trim()
        .slice(0, 600),
    )
    .filter(Boolean);
}

/** The date has to be that of the undertaking: after it, or at the very start. */
function isDatedPromise(clause: string): boolean {
  const will = WILL.exec(clause);
  if (!will) return false;
  const deed = clause.slice(will.index + will[0].length);
  if (NO_UNDERTAKING.test(deed)) return false;
  const dated = `${OPENING_DATE.exec(clause)?.[0] ?? ''}${deed}`;
  if (DEADLINE.test(dated)) return true;
  if (/^we/i.test(will[0]) && !TELLING.test(deed)) return false;
  return LOOSE_DAY.test(dated) || (OCCASION.test(dated) && GETTING_BACK.test(deed));
}

export function readLastWords(message: string): LastWords {
  const prose = message
    .slice(-MAX_READ)
    .replaceAll('’', "'")
    .replace(
      /^ *(```|~~~)[^]*?(?:^ *\1|$(?![^]))|^ *>.*|`[^`\n]{20,}`|"[^"\n]{20,}"|“[^”\n]*”/gm,
      '',
    )
    .replace(/[*_`]/g, '');
  const sentences = sentencesOf(prose);
  const ending = sentences.slice(-8);
  return {
    promise: sentencesOf(prose.replace(DRAFT, '')).find(
      (text) => !CONDITIONAL.test(text) && text.split(CLAUSE_BREAK).some(isDatedPromise),
    ),
    question: ending.findLast(
      (text) =>
        (/[?？]$/.test(text) && !onlyAsksLeave(text) && !COURTESY.test(text)) ||
        NEEDS_USER.test(text),
    ),
    hasTrouble: ending.some((text) => TROUBLE.test(text)),
    claimsCompletion: sentences.some((text) => COMPLETE.test(text)),
    admitsMore: ending.some((text) => onlyAsksLeave(text) || MORE.test(text)),
  };
}

/** Whether it is only "Shall I continue?", with nothing to decide. */
export function onlyAsksLeave(question: string): boolean {
  const words = question.trim().replace(OR_STOP, '');
  return ASKS_LEAVE.test(words) && !CAVEAT.test(words);
}
