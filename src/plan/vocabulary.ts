// The words that plans use, as alternatives for case-insensitive regular expressions.

function anyOf(...groups: string[]): string {
  return `(?:${groups.join('|')})`;
}

export const TASK = anyOf(
  'tasks?|tareas?|tarefas?|t[âa]ches?|aufgaben?|attivit[àa]|compito|taak|zadani[ea]|úkol|görev',
  'uppgift|opp?gave|tehtävä|tugas|nhiệm vụ|задач[аи]|задани[ея]|завдання|εργασία|משימה|(?:ال)?مهمة',
  '任[务務]|タスク|작업|태스크|งาน',
);

/** What a plan may call its tasks if it has none by that name. */
export const STEP = anyOf(
  'iteration|step|paso|passo|[ée]tape|etapa|schritt|stap|krok|шаг|步[骤驟]|ステップ|단계',
);

/** A group of tasks, and a task only where it holds none. */
export const PHASE = anyOf('phase|stage|milestone|fase|этап|фаза|[阶階]段|フェーズ');

export const WAVE = anyOf('wave|oleada|onda|vague|welle|волна|波次|ウェーブ|웨이브');

export const AND = String.raw`(?:(?:and|y|e|et|und|и)(?!\p{L})|[和与及と])`;

export const NONE = anyOf(
  String.raw`(?:none|nothing|no|n/?a|ningun[ao]|nenhuma?|nada|aucune?|keine|nessun[ao]|geen|brak|нет|yok)(?!\p{L})`,
  '[无無]|なし|없음',
);

export const DONE = anyOf(
  'done|completed?|hecho|completad[ao]|conclu[íi]d[ao]|terminée?|erledigt|готово|выполнено|已完成|完了|완료',
);

export const FIELD_LABELS = {
  wave: anyOf(WAVE, 'parallel group'),
  blocks: anyOf('blocks|blocking|unblocks|bloquea|bloqueia|bloque|blockiert|блокирует|阻塞'),
  blockedBy: anyOf(
    'blocked[ -]{0,3}by|blockers?|depends(?:[ _-]{0,3}(?:up)?on)?|dependent on|waits for',
    'd[eé]pende? d[eo]|dipende da|bloquead[ao] por|bloquée? par|abhängig von|hängt ab von|blockiert durch',
    'зависит от|依[赖賴]于|前置任[务務]|依存タスク|선행 작업',
  ),
  // These list packages and tools as often as tasks.
  needs: anyOf(
    'dependenc(?:y|ies)|deps|pre-?requisites?|prereqs?|preconditions|before starting|requires|needs|after',
    'depend[eê]ncias?|dépendances?|abhängigkeit(?:en)?|dipendenze|зависимости',
    '(?:前置)?依[赖賴](?:关系)?|依存(?:関係)?|의존성?',
  ),
  agent: 'agent',
  model: 'model',
  fallback: 'fallback(?: agent)?',
  status: anyOf('status|estado|statut|статус|状[态態]|ステータス|상태'),
  files: anyOf(
    String.raw`(?:(?:affected|target|key|owned) )?file(?:s|\(s\))?(?: (?:touched|changed|modified|created|affected|to [a-z/ ]{3,24}))?|touches`,
    'archivos?|arquivos?|ficheiros?|fichiers?|datei(?:en)?|bestanden|pliki|файлы?',
    '(?:涉及)?文件|檔案|(?:対象)?ファイル|파일',
  ),
  acceptance: anyOf(
    'acceptance(?: (?:criteria|checks?|tests?|commands?|gates?))?',
    '(?:crit[eé]rios de )?ace(?:ptación|itação)|(?:critères d.)?acceptation|(?:akzeptanz|abnahme)(?:kriterien)?',
    '(?:критерии )?при[её]мк[аи]|[验驗]收(?:[标標][准準])?|受け?入れ?(?:条件|基準)|(?:수용|인수) ?(?:기준|조건)',
  ),
};

/** How the title of a list ends whose checkboxes say when work is good, or are for a person. */
export const CHECKS = anyOf(
  FIELD_LABELS.acceptance,
  'criteria|definition of done|done when|dod|verification|validation|test plan|sign-?off|post-completion',
  '(?:final|review|verification|validation|qa|testing|quality|completion|acceptance|pre-?merge) checklist',
  String.raw`manual(?: \p{L}+){0,2}|pre-?requisites|out of scope|non-goals|open questions|完了条件|完成标准`,
);
